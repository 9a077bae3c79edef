"""Lists, typed in one cell or given as several values. People name their items in any order, and not all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from nlgtool.text.scripts import LETTERS
from nlgtool.text.words import Span
from nlgtool.thresholds import RECURS
from nlgtool.values.numbers import quantity_of
from nlgtool.values.rendering import CASES, ITEM_MARK, Case, Rendering, ValueExamples, in_case

_CELL_MARKS = (",", ";", "|", "/", "、", "，", "；", "،", "・", "\n")
_SUREST_MARKS = ("\n", ";", "|", "；", "、", "，", "،", ",")
_LONGEST_GAP = 24  # Room for a conjunction, or for the tags between two items.
_SOME_LISTS = 0.05
_MOST_ITEMS = 24
_EXAMPLES_FOR_A_LIST = 3  # In a tiny table, one list among so many examples is enough.
_LEAST_LISTED = 0.2  # Of the cells with several items, the share whose texts must name two together.
_INSIDE_A_WORD = regex.compile(rf"(?<={LETTERS})(?={LETTERS})|(?<=\d)(?=\d)", regex.V1)
_MOST_STYLES = 6  # A table in several languages may have two in each.


def items_of(value: str, mark: str | None) -> list[str]:
    """With None, the cell shows its mark. A backslash makes one part of an item, as shop exports have it."""
    if mark is None:
        mark = "" if quantity_of(value) else next((one for one in _SUREST_MARKS if one in value), "")
    if ITEM_MARK in value or not mark:
        return value.split(ITEM_MARK)
    # Where other marks have a space, one between digits belongs to a number.
    not_in_number = r"(?!(?<=\d.)\d)" if f"{mark} " in value else ""
    items = regex.split(rf"(?<!\\){regex.escape(mark)}{not_in_number}", value)
    return [item.strip().replace(f"\\{mark}", mark) for item in items if item.strip()] or [value]


def cell_mark_of(values: Sequence[str]) -> str | None:
    """What parts the items of a column's lists, if it holds any. One comma may be a part of a name."""
    texts = [value for value in values if not quantity_of(value)]
    for mark in (ITEM_MARK, *_SUREST_MARKS):
        counts = {value.count(mark) for value in texts}
        is_varied = len(counts) > 2 or max(counts, default=0) > 1 or mark != ","
        if is_varied and sum(mark in value for value in texts) > _SOME_LISTS * len(values):
            return mark.strip(ITEM_MARK)
    return None


class Listing(Rendering, frozen=True):
    cell_mark: str | None = ","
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
        if sum(map(bool, found)) < max(
            min(2, len(examples) / _EXAMPLES_FOR_A_LIST), _LEAST_LISTED * len(found)
        ):
            continue
        pairs = Counter(gaps[0] for gaps in found if len(gaps) == 1)
        longer = Counter((gaps[0], gaps[-1]) for gaps in found if len(gaps) > 1)
        ranked = enumerate(longer.most_common(_MOST_STYLES))
        styles = [style for at, (style, uses) in ranked if at < 2 or uses >= RECURS]
        usual = _LEAST_LISTED * pairs.total()
        for between, last in styles or [(", ", gap) for gap in pairs][:2]:
            # "ash, elm" is more often the start of a longer list than a pair without its conjunction.
            attested = [
                gap for gap, n in pairs.most_common(3) if n >= usual and (gap != between or last == between)
            ]
            for pair in dict.fromkeys([*attested[:2], regex.sub(r"^,(?= \w)", "", last), last]):
                yield from (Listing(mark, between, last, pair, case) for case in CASES)


def item_spans(items: Sequence[str], text: str) -> list[Span]:
    """Where the text has any of them as whole words, in any case."""
    if len(items) > _MOST_ITEMS or len(lowered := text.lower()) != len(text):
        return []
    spans: list[Span] = []
    for item in sorted({item.lower() for item in items}, key=lambda item: (-len(item), item)):
        start = lowered.find(item)
        while start >= 0:
            end = start + len(item)
            is_whole = not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, end))
            if is_whole and all(last <= start or end <= first for first, last in spans):
                spans.append((start, end))
            start = lowered.find(item, end)
    return sorted(spans)


def _gaps(items: list[str], text: str) -> list[str]:
    """What stands between the items, if the text has them all close together."""
    spans = item_spans(items, text) if len(items) > 1 else []
    for run in (spans[start : start + len(items)] for start in range(len(spans) - len(items) + 1)):
        gaps = [text[first[1] : second[0]] for first, second in pairwise(run)]
        is_close = all(0 < len(gap) <= _LONGEST_GAP and not regex.search(r"[\d\p{Lu}]", gap) for gap in gaps)
        is_each_once = len({text[start:end].lower() for start, end in run}) == len(run)
        if is_close and is_each_once and len(set(gaps[:-1])) <= 1:
            return gaps
    return []
