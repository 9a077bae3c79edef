"""Cues: wording that gives away a derived fact, as "fell" does that one number is below another.

A cue is a word, a word or field that follows some field, or the form of a date. It belongs to a derived
fact if it keeps to one of that fact's values far more than any value of the record itself explains.
Shapes: C cues, P pairs, and V values of one fact.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlgtool.grounding.lexicon import Derived, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, phrase_of
from nlgtool.thresholds import EVIDENCE, FEW_VALUES, HALF, SLIPS, USUAL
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


class CueUses:
    """Which pairs use each cue, and how much of that is explained so far."""

    def __init__(self, rows: Sequence[Reading], lexicon: Lexicon):
        self.names, self.uses_CP = _cue_uses(rows, lexicon)
        self.explained_C = explained_by_values(rows, self.uses_CP)
        # The pairs in which the facts found so far let each cue stand: "mild" needs two limits.
        self.possible_CP = np.ones_like(self.uses_CP)

    def news(self, derived: Derived, sides: Sides) -> Array:
        """For each value, what it explains of the cues that keep to it and nothing did before, if enough."""
        # Only among the pairs that have the numbers, or merely having them would count.
        held = max(1, sum(side_P.sum() for side_P in sides.values()))
        all_C = self.uses_CP.sum(1)
        sides_VP = np.array(list(sides.values()), np.float32).reshape(len(sides), self.uses_CP.shape[1])
        inside_VC = sides_VP @ self.uses_CP.T
        leaning_VC = _surprise(inside_VC, inside_VC.sum(0), sides_VP @ self.possible_CP.T / held)
        news_VC = leaning_VC * (inside_VC >= (1 - SLIPS * HALF) * all_C) - self.explained_C
        if derived.measure == "text":  # Equal values cannot be told apart, so their places prove nothing.
            places = tuple(f" <{name}>" for name in derived.operands)
            news_VC[:, [cue.endswith(places) for cue in self.names]] = 0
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
    agreeing = lexicon.agreeing_words()
    found = [{cue for cue, at in _cues(one) if one.words[at] not in agreeing} for one in rows]
    counts = Counter(cue for own in found for cue in own)
    cues = sorted(cue for cue, n in counts.items() if n >= max(USUAL, SLIPS / 5 * len(rows)))
    uses_CP = np.array([[cue in own for own in found] for cue in cues], np.float32)
    return cues, uses_CP.reshape(len(cues), len(rows))


def _leaning(uses_CP: Array, side_P: Array) -> Array:
    return _surprise(uses_CP @ side_P.astype(np.float32), uses_CP.sum(1), side_P.mean())


def _surprise(inside: Array, total: Array, share: Array | np.float64) -> Array:
    """How unlikely, in nats, it is that uses lean so far to or from a side with this share of the pairs."""
    parts = ((inside, share), (total - inside, 1 - share))
    return np.sum([n * np.log(n.clip(1) / (total * chance).clip(1e-9)) for n, chance in parts], 0)


def explained_by_values(rows: Sequence[Reading], uses_CP: Array) -> Array:
    """By a record's having or lacking one field, value or unit."""
    held = [
        {*one.reader.categories, *((slot.field, "") for slot in one.reader.slots), *units_in(one)}
        for one in rows
    ]
    explained_C = np.zeros(len(uses_CP))
    for thing, n in Counter(thing for own in held for thing in own).most_common(FEW_VALUES**2):
        if n >= USUAL:
            side_P = np.array([thing in own for own in held])
            explained_C = np.max([explained_C, _leaning(uses_CP, side_P)], 0)
    return explained_C


def units_in(reading: Reading) -> set[tuple[str, str]]:
    quantities = ((slot.field, quantity_of(slot.value)) for slot in reading.reader.slots)
    return {(name, quantity.unit) for name, quantity in quantities if quantity}
