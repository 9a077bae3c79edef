"""The numbers that a record holds, each with its unit and the words that tell its role."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import regex

from nlgtool.auditing.english import ORDINAL_ENDINGS, UNIT_COLUMNS
from nlgtool.auditing.fields import FieldNames, forms_of_key_word, plain_words
from nlgtool.auditing.parsed import ParsedText
from nlgtool.text.words import Words, words_of
from nlgtool.values.amounts import Amount, amounts_in, is_also_a_word
from nlgtool.values.kinds import kind_of
from nlgtool.values.number_words import Bound
from nlgtool.values.numbers import quantity_of
from nlgtool.values.numerals import Value
from nlgtool.values.units import (
    NO_UNITS,
    PERCENT,
    RATIO,
    Units,
    converted,
    dimension_of,
    units_named,
    unknown_unit,
)

_ROUNDING = 0.05  # The most by which a text may round a number.
# "Over 100" is said of up to this many times 100, or more if a unit ties the two.
_LOOSEST_BOUND, _LOOSEST_WITH_UNIT = 2, 20
_LONGEST_UNIT = 3  # In words, at the end of a key.
_SYMBOL = 3  # Letters. A key that is no longer, such as `m`, is not taken for a unit.
_OWNERS = 40  # The most text columns that are tried as a number's owner.
_DIRECTIONS: dict[Bound, int] = {"over": 1, "at least": 1, "under": -1, "at most": -1}


class Figure(NamedTuple):
    amount: float
    units: Units = NO_UNITS
    slot: int = -1  # If it is worked out, it has none.
    labels: frozenset[str] = frozenset()  # The stems that would stand next to it and name its role.
    is_whole_cell: bool = False
    is_unit_sure: bool = True  # The min of `salary_min` may be no unit.
    bound: Bound = "exactly"

    def in_units(self, units: Units) -> list[float]:
        """What it comes to. Nothing, if it measures something else."""
        if not units or units & self.units:
            return [self.amount]
        if not self.units:  # A bare number may be a share, or a percentage.
            is_a_share = PERCENT in units and abs(self.amount) <= 1
            return [self.amount, self.amount * (100 if is_a_share else 0.01 if RATIO in units else 1)]
        amounts = (converted(self.amount, *two) for two in product(sorted(self.units), sorted(units)))
        return [one for one in amounts if one is not None] or (
            [] if self.is_unit_meant(units) else [self.amount]
        )

    def is_unit_meant(self, units: Units) -> bool:
        """A unit in doubt is one if the text's is of its dimension."""
        return self.is_unit_sure or self.is_measured_like(units)

    def is_in_another_unit(self, units: Units) -> bool:
        return bool(units and self.units) and units.isdisjoint(self.units) and self.is_unit_meant(units)

    def is_measured_like(self, units: Units) -> bool:
        return not set(map(dimension_of, self.units)).isdisjoint(map(dimension_of, units))

    def fits(self, said: Amount) -> bool:
        """Whether the text's number is this one: perhaps rounded, in another unit, or as a bound."""
        return any(self._fits(said, *two) for two in product(said.values, self.in_units(said.units)))

    def _fits(self, said: Amount, value: Value, amount: float) -> bool:
        is_equal = _rounds_to(amount, value, is_hedged=said.bound == "about")
        direction = _DIRECTIONS.get(said.bound)
        if not direction or self.bound in _DIRECTIONS:
            return is_equal and direction in (None, _DIRECTIONS.get(self.bound))
        smaller, larger = sorted((abs(value.amount), abs(amount)))
        is_tied = self.is_measured_like(said.units)
        is_near = larger <= smaller * (_LOOSEST_WITH_UNIT if is_tied else _LOOSEST_BOUND) or (
            is_tied and not smaller
        )
        is_its_limit = said.bound.startswith("at") and ("max" if direction > 0 else "min") not in self.labels
        return (direction * (amount - value.amount) > 0 and is_near) or (is_equal and is_its_limit)


def _rounds_to(amount: float, value: Value, is_hedged: bool) -> bool:
    step = value.step
    while is_hedged and value.amount and value.amount % (10 * step) == 0:
        step *= 10  # "About 1,200" is to the nearest hundred.
    return abs(value.amount - amount) <= min(step / 2, _ROUNDING * abs(amount)) + 1e-12 * abs(amount)


class Figures:
    def __init__(self, text: ParsedText, names: FieldNames):
        self._text, self._names, self._indexed = text, names, text.reading.indexed
        self.held = [figure for slot in range(len(self._indexed.slots)) for figure in self._in_cell(slot)]
        self.cells = [figure for figure in self.held if figure.is_whole_cell]

    def key(self, slot: int) -> Words:
        return plain_words(self._names.labels[self._indexed.slots[slot].fact])

    def _in_cell(self, slot: int) -> Iterator[Figure]:
        value = self._indexed.slots[slot].value
        for seconds, unit in _durations(value):
            yield Figure(seconds, frozenset([unit]), slot, self._labels(self.key(slot)))
        # Cells are mostly typed with a full stop, whatever the texts' language.
        languages = dict.fromkeys(("en", self._text.language) if kind_of(value) != "date" else ())
        amounts = [one for language in languages for one in amounts_in(value, language)]
        is_whole = _is_only_numbers(value, amounts)
        for amount in dict.fromkeys(amounts):
            units, is_sure = (
                self._units(slot, amount) if is_whole and not amount.units else (amount.units, True)
            )
            labels = self._labels(self.key(slot) if is_whole else _word_after(value, amount))
            for read in amount.values:
                yield Figure(read.amount, units, slot, labels, is_whole, is_sure, amount.bound)

    def _units(self, slot: int, amount: Amount) -> tuple[Units, bool]:
        """From the cell's own word, a row or column of units, or the key; and whether that is sure."""
        cell, language = self._indexed.slots[slot], self._text.language
        quantity = quantity_of(cell.value) if amount.scale == 1 else None
        own = quantity.unit if quantity and quantity.unit not in ORDINAL_ENDINGS else ""
        if written := own or dict(self._indexed.record.units).get(cell.field):
            return units_named(written, language) or unknown_unit(written), True
        units, is_sure = _units_of_key(key := self.key(slot), language)
        stated = (own for start, own in self._unit_cells if key[: len(start)] == start)
        return (units, is_sure) if units and is_sure else (next(stated, units), False)

    @cached_property
    def _unit_cells(self) -> list[tuple[Words, Units]]:
        """A column such as `currency` or `weight_unit`, with how the keys open that it is for."""
        cells = ((self.key(at), slot.value) for at, slot in enumerate(self._indexed.slots))
        named = [(key[:-1], value) for key, value in cells if key and key[-1] in UNIT_COLUMNS]
        return [
            (start, units_named(value, self._text.language)) for start, value in sorted(named, reverse=True)
        ]

    def _labels(self, words: Words) -> frozenset[str]:
        forms = (form for word in words for form in forms_of_key_word(word, self._text.language))
        return frozenset(self._text.telling(form for form in forms if form.isalpha() and form[2:]))

    def kinds_of(self, figure: Figure) -> set[object]:
        """Like numbers have one unit, or keys that differ only at one end, or are a row's only two."""
        if figure.units and figure.is_unit_sure:
            return {figure.units}
        key = self.key(figure.slot)
        return {("end", key[-1:]), ("start", key[:-1] or key), *["pair"] * (len(self.cells) == 2)}

    def are_of_a_kind(self, first: Figure, second: Figure) -> bool:
        return not self.kinds_of(first).isdisjoint(self.kinds_of(second))

    def owner(self, slot: int) -> int | None:
        """The slot that names whose number this is: `home` for `home score`, or a triple's subject."""
        if self._indexed.fact_of(slot).subject:
            return slot - 1
        key = set(self.key(slot))
        shared = {at: len(key & own) for at, own in self._named.items()}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best is not None and shared[best] > min(shared.values()) else None

    @cached_property
    def _named(self) -> dict[int, set[str]]:
        worded = (at for at, one in enumerate(self._indexed.slots) if kind_of(one.value) == "text")
        return {at: set(self.key(at)) for at in islice(worded, _OWNERS)}


def _is_only_numbers(value: str, amounts: list[Amount]) -> bool:
    """Such as 12, "4 nights" or "7-14"."""
    around = value[: amounts[0].start] + value[amounts[-1].end :] if amounts else value
    return bool(quantity_of(value)) or not any(map(str.isalpha, around))


def _word_after(value: str, amount: Amount) -> Words:
    return words_of(value[amount.end :].lstrip().partition(" ")[0])[:1]


def _durations(value: str) -> Iterator[tuple[int, str]]:
    """4:07 may be minutes and seconds, or hours and minutes."""
    if regex.fullmatch(r"\d{1,3}(?::[0-5]\d){1,2}", value):
        parts = value.split(":")
        total = sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))
        yield total, "duration-second"
        if len(parts) == 2:
            yield total, "duration-minute"


def _units_of_key(key: Words, language: str) -> tuple[Units, bool]:
    """A word that may be no unit, as in `games_won` or `salary_min`, is not sure. Nor is any of time."""
    endings = (key[start:] for start in range(max(0, len(key) - _LONGEST_UNIT), len(key)))
    for ending in (own for own in endings if own != key or len(own[0]) > _SYMBOL):
        if units := units_named(name := "".join(ending), language):
            is_a_word = len(name) > 1 and is_also_a_word(name)
            return units, not is_a_word and "duration" not in map(dimension_of, units)
    return NO_UNITS, True
