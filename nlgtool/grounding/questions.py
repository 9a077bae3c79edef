"""The terms that are worth asking about a table's rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, groupby

import regex

from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.terms import ACT, EDGES, Cells, Term, cell
from nlgtool.text.words import BREAK, is_number, normalise
from nlgtool.thresholds import FEW_VALUES, HALF, RECURS, SLIPS, USUAL
from nlgtool.values.edges import PLURAL_SYSTEMS

_ABOVE_CHANCE = 3
_MOST_FIELDS = 60  # The commonest. Infoboxes have thousands.


def category_terms(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[Term]:
    """The plainest first, since among equals the first is taken."""
    rows = list({id(one.indexed): one.indexed.cells for one in readings}.values())
    names = _commonest(lexicon, lambda _: True, _MOST_FIELDS)
    values = {name: len({row.values[name] for row in rows if name in row.values}) for name in names}
    yield cell(ACT)
    fields = {name: lexicon.fields[name] for name in names}
    yield from (
        cell(name)
        for name, one in fields.items()
        if values[name] <= FEW_VALUES or not (one.is_typed or one.is_list)
    )
    yield from (Term("presence", (name,)) for name in names)
    yield from _comparisons(rows, lexicon)
    yield from _equalities(readings, lexicon)
    for name in _commonest(lexicon, lambda field: field.is_numeric):
        yield Term("unit", (name,))
        yield from (Term(f"{language} plural", (name,)) for language in PLURAL_SYSTEMS)
    yield from (Term("count", (name,)) for name in _commonest(lexicon, lambda field: field.is_list))
    for name in _commonest(lexicon, lambda field: not (field.is_typed or field.flag or field.is_list)):
        own = [row.values[name] for row in rows if name in row.values]
        yield from (Term(kind, (name,)) for kind in _edges_of(set(own), len(own)))


def _edges_of(values: set[str], cells: int) -> Sequence[str]:
    """A few nouns may part by their endings where it is their gender that counts. Korean has no gender."""
    if len(values) > max(FEW_VALUES, HALF * cells):
        return (*EDGES, "first word")
    is_korean = any(regex.search(r"\p{Hangul}$", value) for value in values)
    return (*EDGES[: 1 + is_korean], "first word") if len(values) > RECURS else ()


def amount_terms(rows: Sequence[Cells], lexicon: Lexicon) -> Iterator[Term]:
    yield from map(cell, _commonest(lexicon, lambda field: field.is_numeric))
    yield from (Term("count", (name,)) for name in _commonest(lexicon, lambda field: field.is_list))
    yield from (Term("difference", pair) for pair in _like_pairs(rows, lexicon))


def written_differences(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[Term]:
    """Those that explain most of the numbers which the texts have and their records lack."""
    readings = [one for one in readings if one.indexed.is_row]
    rows = [one.indexed.cells for one in readings]
    strays = [
        {one.words[c.start] for c in one.unsupported if is_number(one.words[c.start])} for one in readings
    ]
    for term in (Term("difference", pair) for pair in _like_pairs(rows, lexicon)):
        values = [normalise(row.text(term) or BREAK) for row in rows]
        hits = sum(value in own for value, own in zip(values, strays, strict=True))
        by_chance = sum(value in own for value, own in zip(values[1:], strays, strict=False))
        if hits >= max(USUAL, SLIPS * len(rows), _ABOVE_CHANCE * by_chance):
            yield term


def _comparisons(rows: Sequence[Cells], lexicon: Lexicon) -> Iterator[Term]:
    yield from (Term("order", pair) for pair in _like_pairs(rows, lexicon))
    for pair in combinations(_commonest(lexicon, lambda field: field.kinds == ["date"]), 2):
        yield from (Term(kind, pair) for kind in ("order", "same month", "same year"))


def _equalities(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[Term]:
    """Only where texts name the value once. If they name it twice, nothing shows which is which."""
    by_row = [list(own) for _, own in groupby(readings, key=lambda one: one.indexed)]
    for pair in combinations(_commonest(lexicon, lambda field: not (field.is_typed or field.flag)), 2):
        term = Term("order", pair)
        equal = [one for rows in by_row if rows[0].indexed.cells.text(term) == "equal" for one in rows]
        mentions = (sum(one.indexed.slots[m.slot].field in pair for m in one.mentions) for one in equal)
        if sum(count == 1 for count in mentions) >= max(RECURS, HALF * len(equal)):
            yield term


def _commonest(lexicon: Lexicon, fits: Callable[[Field], bool], most: int = FEW_VALUES) -> list[str]:
    names = [name for name, field in lexicon.fields.items() if fits(field) and name not in lexicon.derived]
    return sorted(names, key=lambda name: -lexicon.fields[name].held)[:most]


def _like_pairs(rows: Sequence[Cells], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Of numeric fields whose cells have the same units, or none."""
    names, units = _commonest(lexicon, lambda field: field.is_numeric), defaultdict[str, set[str]](set)
    for name in names:
        counts = Counter(row.text(Term("unit", (name,))) for row in rows)
        units[name] = {unit for unit, count in counts.items() if unit and count >= RECURS}
    return [(one, other) for one, other in combinations(names, 2) if units[one] == units[other]]
