"""The numbers that a record holds or implies, each with what tells its role."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from nlgtool.auditing.english import FUNCTION_WORDS, SPELLED_OUT
from nlgtool.auditing.numerals import numerals_in
from nlgtool.auditing.units import PERCENT, units_in
from nlgtool.data.record import SUBJECT
from nlgtool.grounding.reader import Reader, key_words
from nlgtool.text.words import BREAK, words_of
from nlgtool.values.dates import Moment, moment_of
from nlgtool.values.kinds import NUMERIC, kind_of

_COMPARED = 40  # Of a record's numeric cells. Each pair of them may give a difference.


class Figure(NamedTuple):
    amount: float
    unit: str | None
    slot: int
    labels: frozenset[str] = frozenset()  # Words that would stand next to it and name its role.
    is_whole_cell: bool = False


class Figures:
    def __init__(self, reader: Reader, language: str):
        self.reader, self._language = reader, language
        self.moments: list[tuple[Moment, int]] = []
        self.held: list[Figure] = []
        for slot, (_, value, _) in enumerate(reader.slots):
            if kind_of(value) == "date":
                read = (moment_of(value, order) for order in ("day first", "month first"))
                self.moments += [(moment, slot) for moment in dict.fromkeys(read) if moment]
            else:
                self.held += self._in_cell(slot, value)
        self.cells = [figure for figure in self.held if figure.is_whole_cell][:_COMPARED]

    def key(self, slot: int) -> tuple[str, ...]:
        return tuple(word for word in key_words(self.reader.fact_of(slot).key) if word != BREAK)

    def _in_cell(self, slot: int, value: str) -> Iterator[Figure]:
        key, is_whole = self.key(slot), kind_of(value) in NUMERIC
        # Cells are mostly typed with a full stop, whatever the texts' language.
        for numeral in dict.fromkeys((*numerals_in(value, "en"), *numerals_in(value, self._language))):
            unit, labels = numeral.unit, set(words_of(value[numeral.end :])[:1])
            if is_whole:
                unit = unit or (units_in(self._language).get(key[-1]) if len(key) > 1 else None)
                labels = {*key, *(other for word in key for other in SPELLED_OUT.get(word, ()))}
            roles = frozenset(stem(word) for word in labels - FUNCTION_WORDS if word.isalpha() and word[2:])
            yield from (Figure(amount, unit, slot, roles, is_whole) for amount, _ in numeral.readings)

    def implied(self) -> Iterator[tuple[float, str | None]]:
        """Parts of dates, counts of items, and what follows from two numbers of one kind."""
        for moment, _ in self.moments:
            yield from ((part, None) for part in (*moment[:4], moment.hour and moment.hour % 12) if part)
        counts = Counter(slot.field for slot in self.reader.slots if slot.field != SUBJECT)
        lists = (1 + sum(map(slot.value.count, ",;|、")) for slot in self.reader.slots)
        yield from ((count, None) for count in (*counts.values(), *lists) if count > 1)
        yield from (
            (100 * one.amount, PERCENT) for one in self.cells if not one.unit and abs(one.amount) <= 1
        )
        for first, second in combinations(self.cells, 2):
            if self.are_of_a_kind(first, second):
                gap = abs(first.amount - second.amount)
                yield from ((gap, first.unit), (first.amount + second.amount, first.unit))
                yield from ((100 * gap / abs(one.amount), PERCENT) for one in (first, second) if one.amount)

    def are_of_a_kind(self, first: Figure, second: Figure) -> bool:
        """They have one unit, or their columns' names differ only in whose they are."""
        if first.unit or second.unit:
            return first.unit == second.unit
        one, other = self.key(first.slot), self.key(second.slot)
        return len(self.cells) == 2 or one[-1:] == other[-1:]

    def owner(self, slot: int) -> int | None:
        """The slot that names whose number this is: `home` for `home score`, or a triple's subject."""
        reader, key = self.reader, set(self.key(slot))
        if reader.fact_of(slot).subject:
            return slot - 1
        named = (at for at, one in enumerate(reader.slots) if kind_of(one.value) == "text")
        shared = {at: len(key.intersection(self.key(at))) for at in islice(named, _COMPARED)}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best is not None and shared[best] > min(shared.values()) else None


def stem(word: str) -> str:
    return word.removesuffix("s").removesuffix("e")
