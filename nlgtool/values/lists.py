"""Lists, typed in one cell or given as several values."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from nlgtool.thresholds import RECURS
from nlgtool.values.numbers import quantity_of
from nlgtool.values.rendering import CASES, ITEM_MARK, Case, Rendering, ValueExamples, in_case

_CELL_MARKS = (",", ";", "|", "/", "、", "，", "；", "،", "・", "\n")
_LONGEST_GAP = 24  # Room for a conjunction, or for the tags between two items.


def items_of(value: str, mark: str) -> list[str]:
    """A backslash before a mark makes it part of an item, as shop exports have it."""
    if ITEM_MARK in value or not mark:
        return value.split(ITEM_MARK)
    # Where other marks have a space, one between digits belongs to a number.
    not_in_number = r"(?!(?<=\d.)\d)" if f"{mark} " in value else ""
    items = regex.split(rf"(?<!\\){regex.escape(mark)}{not_in_number}", value)
    return [item.strip().replace(f"\\{mark}", mark) for item in items if item.strip()] or [value]


class Listing(Rendering, frozen=True):
    cell_mark: str = ","
    between: str = ", "
    last: str = ", "
    pair: str = ", "  # Between the items of a list of two.
    case: Case = "typed"

    def write(self, value: str) -> str:
        return self.joined(items_of(value, self.cell_mark))

    def joined(self, items: list[str]) -> str:
        *leading, final = items if self.case == "capital" else [in_case(item, self.case) for item in items]
        text = self.between.join(leading) + ("", self.pair, self.last)[min(2, len(leading))] + final
        return in_case(text, "capital") if self.case == "capital" else text


def list_renderings(examples: ValueExamples) -> Iterator[Listing]:
    """One for each way in which the texts join the last two items."""
    for mark in _CELL_MARKS:
        holders = (e for e in examples if mark in e.value or (mark == "," and ITEM_MARK in e.value))
        found = [_gaps(items_of(value, mark), text) for value, text in holders if not quantity_of(value)]
        if sum(map(bool, found)) < max(2, len(found) / RECURS):
            continue
        pairs = Counter(gaps[0] for gaps in found if len(gaps) == 1)
        longer = Counter((gaps[0], gaps[-1]) for gaps in found if len(gaps) > 1)
        styles = [style for style, _ in longer.most_common(2)] or [(", ", gap) for gap in pairs]
        for between, last in styles[:2]:
            for pair in dict.fromkeys([*(gap for gap, _ in pairs.most_common(2)), last]):
                yield from (Listing(mark, between, last, pair, case) for case in CASES)


def _gaps(items: list[str], text: str) -> list[str]:
    """What stands between the items, if the text has them all in order and close together."""
    if not 1 < len(items) <= _LONGEST_GAP:
        return []
    pattern = rf"(\D{{1,{_LONGEST_GAP}}}?)".join(map(regex.escape, items))
    match = regex.search(pattern, text, regex.IGNORECASE)
    gaps = list(match.groups()) if match else []
    return gaps if all(first == second for first, second in pairwise(gaps[:-1])) else []
