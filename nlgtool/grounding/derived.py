"""Finding the facts that follow from a row's cells and on which the texts depend, such as which is larger.

Shapes: C cues, P pairs, and V values of one fact.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, count

import numpy as np
from msgspec.structs import replace

from nlgtool.grounding.arithmetic import Cells
from nlgtool.grounding.cues import Array, CueUses, Sides, units_in
from nlgtool.grounding.lexicon import Derived, Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, is_number, normalise
from nlgtool.thresholds import EVIDENCE, FEW_VALUES, RECURS, SLIPS, USUAL


def _commonest(lexicon: Lexicon, fits: Callable[[Field], bool]) -> list[str]:
    names = [name for name, field in lexicon.fields.items() if fits(field) and name not in lexicon.derived]
    return sorted(names, key=lambda name: -lexicon.fields[name].held)[:FEW_VALUES]


def _like_pairs(rows: Sequence[Reading], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Of fields whose cells have the same units, or none."""
    units: dict[str, set[str]] = defaultdict(set)
    for (name, unit), n in Counter(entry for one in rows for entry in units_in(one)).items():
        if n >= RECURS:
            units[name].add(unit)
    pairs = combinations(_commonest(lexicon, lambda field: field.is_numeric), 2)
    return [(one, other) for one, other in pairs if units[one] == units[other]]


def learn_differences(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    """Those that explain most of the numbers which their texts have and their records lack."""
    rows = [one for one in readings if one.reader.is_row]
    cells = [Cells(one.reader.record.facts, lexicon) for one in rows]
    strays = [{one.words[c.start] for c in one.claims if is_number(one.words[c.start])} for one in rows]
    for operands in _like_pairs(rows, lexicon):
        derived = Derived("difference", operands)
        values = [normalise(own.derive(derived) or BREAK) for own in cells]
        hits = sum(value in own for value, own in zip(values, strays, strict=True))
        by_chance = sum(value in own for value, own in zip(values[1:], strays, strict=False))
        if hits >= max(USUAL, SLIPS * len(rows), RECURS * by_chance):
            lexicon.derived[derived.name] = derived
            lexicon.fields[derived.name] = Field(kinds=["number"])


def learn_comparisons(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    """Each round adds the fact that explains most, so one number may get several limits."""
    rows = [one for one in readings if one.reader.is_row]
    cells = [Cells(one.reader.record.facts, lexicon) for one in rows]
    proposed = list(_proposals(rows, cells, lexicon))
    if not proposed or not (cues := CueUses(rows, lexicon)).names:
        return
    bounded = [one for one in proposed if one.kind.endswith("at least")]
    sizes = [np.array([own.size(one) for own in cells], float) for one in bounded]
    settled = [(one, _sides(one, cells)) for one in proposed if one not in bounded]
    while True:
        # The gap between two numbers matters only if the texts compare them at all.
        compared = {derived.operands for derived in lexicon.derived.values()}
        limits = (
            (limit, _sides(limit, cells))
            for kind, sizes_P in zip(bounded, sizes, strict=True)
            if len(kind.operands) == 1 or kind.operands in compared
            for limit in _limits(kind, sizes_P, cues)
        )
        # Among equals an order beats a limit near zero, and a limit serves for new counts too.
        candidates = sorted([*settled, *limits], key=lambda entry: entry[0].kind == "count")
        scored = [(cues.news(derived, sides), derived, sides) for derived, sides in candidates]
        if not (scored := [entry for entry in scored if entry[0].any()]):
            return
        news_VC, best, sides = max(scored, key=lambda entry: entry[0].sum())
        # A fact may win again, for a cue that a later fact has bounded on its other side.
        earlier = lexicon.derived.get(best.name, best).cues
        lexicon.derived[best.name] = replace(best, cues=earlier | cues.accept(sides, news_VC))
        lexicon.fields[best.name] = Field(closed=True, flag=True, phrases={value: [] for value in sides})


def _proposals(rows: Sequence[Reading], cells: Sequence[Cells], lexicon: Lexicon) -> Iterator[Derived]:
    """Limits are yet to be found."""
    for pair in _like_pairs(rows, lexicon):
        yield from (Derived("order", pair), Derived("gap at least", pair))
    yield from (Derived("at least", (name,)) for name in _commonest(lexicon, lambda field: field.is_numeric))
    for name in _commonest(lexicon, lambda field: field.is_list):
        yield from (Derived("at least", (name,), measure="items"), Derived("count", (name,), measure="items"))
    for pair in combinations(_commonest(lexicon, lambda field: field.kinds == ["date"]), 2):
        yield Derived("order", pair, measure="day")
        yield from (Derived("same", pair, measure="month"), Derived("same", pair, measure="year"))
    for pair in combinations(_commonest(lexicon, lambda field: not (field.is_typed or field.flag)), 2):
        same = Derived("same", pair, measure="text")
        if sum(own.derive(same) == "yes" for own in cells) >= USUAL:
            yield same


def _sides(derived: Derived, cells: Sequence[Cells]) -> Sides:
    values_P = np.array([own.derive(derived) or "" for own in cells])
    return {value: values_P == value for value in sorted(set(values_P.tolist()) - {""})}


def _limits(kind: Derived, sizes_P: Array, cues: CueUses) -> Iterator[Derived]:
    """The few that bound some cue most tellingly, from below or from above."""
    held = np.flatnonzero(np.isfinite(sizes_P))
    ranks_P = held[sizes_P[held].argsort()]
    ordered, uses_CP, all_C = sizes_P[ranks_P], cues.uses_CP[:, ranks_P], cues.uses_CP.sum(1)
    if len(ordered) < USUAL:
        return
    lowest_C, highest_C = ordered[uses_CP.argmax(1)], ordered[::-1][uses_CP[:, ::-1].argmax(1)]
    below_2C = np.stack([ordered.searchsorted(lowest_C), ordered.searchsorted(highest_C, "right")])
    before_CP = np.pad(cues.possible_CP[:, ranks_P].cumsum(1), ((0, 0), (1, 0)))
    possible_2C = before_CP[np.arange(len(all_C)), below_2C]
    shares_2C = np.stack([before_CP[:, -1] - possible_2C[0], possible_2C[1]]).clip(1) / len(ordered)
    news_2C = -all_C * np.log(shares_2C) - cues.explained_C
    news_2C[(below_2C == 0) | (below_2C == len(ordered)) | (uses_CP.sum(1) < all_C)] = 0
    telling = news_2C >= EVIDENCE
    for below in list(dict.fromkeys(below_2C[telling][np.argsort(-news_2C[telling])]))[:USUAL]:
        untried = float(ordered[below - 1]), float(ordered[below])
        yield replace(kind, limit=_roundest(*untried), untried=untried)


def _roundest(low: float, high: float) -> float:
    """Above `low` and at most `high`. People set a limit at 100, though the nearest price is 100.80."""
    powers = count(math.ceil(math.log10(max(abs(low), abs(high)))), -1)
    steps = (Decimal(digit).scaleb(power) for power in powers for digit in (5, 1))
    return next(
        limit for step in steps if (limit := float(math.floor(Decimal(str(high)) / step) * step)) > low
    )
