"""Finding the facts that follow from a row's cells and on which the texts depend, such as which is larger.

A cue is a word, a word or field that follows some field, or the form of a date. It belongs to a derived
fact if it keeps to one of that fact's values far more than any value of the record itself explains.
Shapes: C cues, P pairs, and V values of one fact.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, count, islice
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nlgtool.grounding.arithmetic import Cells
from nlgtool.grounding.lexicon import Derived, Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, is_number, normalise, phrase_of
from nlgtool.thresholds import EVIDENCE, FEW_VALUES, HALF, RECURS, SLIPS, USUAL
from nlgtool.values.numbers import quantity_of

Array = NDArray[Any]
Sides = dict[str, Array]  # For each value of a fact, the pairs that have it.


def cues_in(reading: Reading) -> Iterator[tuple[str, str, int]]:
    """Each derived field that the wording implies, with its value and the place."""
    if derived := reading.reader.auditor.lexicon.derived:
        for cue, place in _cues(reading):
            yield from ((name, one.cues[cue], place) for name, one in derived.items() if cue in one.cues)


def _cues(reading: Reading) -> Iterator[tuple[str, int]]:
    fields = {one.start: f"<{reading.reader.slots[one.slot].field}>" for one in reading.mentions}
    allowed = (range(one.start, one.end) for one in reading.matches if not one.own and not one.meaning)
    last, loose = "<>", set(reading.loose).union(*allowed)
    for place, word in enumerate(reading.words):
        if place in fields:
            yield f"{last} {fields[place]}", place
            last = fields[place]
        elif place in loose and word != BREAK:
            yield from ((word, place), (f"{last} {word}", place))
    for start, end, slot, _ in reading.mentions:
        if reading.reader.fields[slot].kinds == ["date"]:
            own = (
                form
                for form in reading.reader.forms[slot]
                if phrase_of(form.text) == reading.words[start:end]
            )
            yield from ((f"{fields[start]} ~{form.rendering}", start) for form in islice(own, 1))


def _commonest(lexicon: Lexicon, fits: Callable[[Field], bool]) -> list[str]:
    names = [name for name, field in lexicon.fields.items() if fits(field) and name not in lexicon.derived]
    return sorted(names, key=lambda name: -lexicon.fields[name].held)[:FEW_VALUES]


def _units(reading: Reading) -> set[tuple[str, str]]:
    quantities = ((slot.field, quantity_of(slot.value)) for slot in reading.reader.slots)
    return {(name, quantity.unit) for name, quantity in quantities if quantity}


def _like_pairs(rows: Sequence[Reading], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Of fields whose cells have the same units, or none."""
    units: dict[str, set[str]] = defaultdict(set)
    for (name, unit), n in Counter(entry for one in rows for entry in _units(one)).items():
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
    if not proposed or not (cues := _Cues(rows, lexicon)).names:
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
        scored = [(cues.news(sides), derived, sides) for derived, sides in candidates]
        if not (scored := [entry for entry in scored if entry[0].any()]):
            return
        news_VC, best, sides = max(scored, key=lambda entry: entry[0].sum())
        lexicon.derived[best.name] = replace(best, cues=cues.accept(sides, news_VC))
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


class _Cues:
    """Which pairs use each cue, and how much of that is explained so far."""

    def __init__(self, rows: Sequence[Reading], lexicon: Lexicon):
        self.names, self.uses_CP = _cue_uses(rows, lexicon)
        self.explained_C = _explained_by_values(rows, self.uses_CP)
        # The pairs in which the facts found so far let each cue stand: "mild" needs two limits.
        self.possible_CP = np.ones_like(self.uses_CP)

    def news(self, sides: Sides) -> Array:
        """For each value, what it explains of the cues that keep to it and nothing did before, if enough."""
        # Only among the pairs that have the numbers, or merely having them would count.
        held = max(1, sum(side_P.sum() for side_P in sides.values()))
        all_C = self.uses_CP.sum(1)
        sides_VP = np.array(list(sides.values()), np.float32).reshape(len(sides), self.uses_CP.shape[1])
        inside_VC = sides_VP @ self.uses_CP.T
        leaning_VC = _surprise(inside_VC, inside_VC.sum(0), sides_VP @ self.possible_CP.T / held)
        news_VC = leaning_VC * (inside_VC >= (1 - SLIPS * HALF) * all_C) - self.explained_C
        return np.where(news_VC >= EVIDENCE, news_VC, 0)

    def accept(self, sides: Sides, news_VC: Array) -> dict[str, str]:
        """Take a fact as explaining its cues, and give the value that each goes with."""
        leanings = (_leaning(self.uses_CP, side_P) for side_P in sides.values())
        self.explained_C = np.max([self.explained_C + news_VC.max(0), *leanings], 0)
        values: dict[str, str] = {}
        for (value, side_P), news_C in zip(sides.items(), news_VC, strict=True):
            self.possible_CP[news_C > 0] *= side_P
            values |= {self.names[at]: value for at in np.flatnonzero(news_C)}
        return dict(sorted(values.items()))


def _cue_uses(rows: Sequence[Reading], lexicon: Lexicon) -> tuple[list[str], Array]:
    agreeing = {word for field in lexicon.fields.values() for one in field.agreements for word in one.words}
    agreeing = set(map(normalise, agreeing))
    found = [{cue for cue, at in _cues(one) if one.words[at] not in agreeing} for one in rows]
    counts = Counter(cue for own in found for cue in own)
    cues = sorted(cue for cue, n in counts.items() if n >= max(USUAL, SLIPS / 5 * len(rows)))
    uses_CP = np.array([[cue in own for own in found] for cue in cues], np.float32)
    return cues, uses_CP.reshape(len(cues), len(rows))


def _leaning(uses_CP: Array, side_P: Array) -> Array:
    return _surprise(uses_CP @ side_P.astype(np.float32), uses_CP.sum(1), side_P.mean())


def _surprise(inside: Array, total: Array, share: Array) -> Array:
    """How unlikely, in nats, it is that uses lean so far to or from a side with this share of the pairs."""
    parts = ((inside, share), (total - inside, 1 - share))
    return np.sum([n * np.log(n.clip(1) / (total * chance).clip(1e-9)) for n, chance in parts], 0)


def _sides(derived: Derived, cells: Sequence[Cells]) -> Sides:
    values_P = np.array([own.derive(derived) or "" for own in cells])
    return {value: values_P == value for value in sorted(set(values_P.tolist()) - {""})}


def _explained_by_values(rows: Sequence[Reading], uses_CP: Array) -> Array:
    """By a record's having or lacking one field, value or unit."""
    held = [
        {*one.reader.categories, *((slot.field, "") for slot in one.reader.slots), *_units(one)}
        for one in rows
    ]
    explained_C = np.zeros(len(uses_CP))
    for thing, n in Counter(thing for own in held for thing in own).most_common(FEW_VALUES**2):
        if n >= USUAL:
            side_P = np.array([thing in own for own in held])
            explained_C = np.max([explained_C, _leaning(uses_CP, side_P)], 0)
    return explained_C


def _limits(kind: Derived, sizes_P: Array, cues: _Cues) -> Iterator[Derived]:
    """The few that bound some cue most tellingly, from below or from above."""
    ranks_P = sizes_P.argsort()[: np.count_nonzero(~np.isnan(sizes_P))]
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
