"""The numbers that follow from a record. Each counts only where the words beside it say what it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations
from statistics import fmean

import regex

from nlgtool.auditing.english import BEFORE_AN_HOUR, DIFFERENCE, MEAN, OPENING, SOME_OF, SUM
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.auditing.rules.stated import Stated
from nlgtool.auditing.rules.times import Times
from nlgtool.auditing.table import items_in
from nlgtool.data.record import SUBJECT
from nlgtool.values.clocks import HALF_DAY
from nlgtool.values.units import NO_UNITS, PERCENT

_NEAR = 4  # Words.
_FEW = 4  # Like numbers. Of more, any two give almost any difference, so the text must say which two.
_RATED_OUT_OF = (5, 10, 100)
_OUT_OF = regex.compile(r"(?r)(?:\bout of(?: \w+)? |\d ?/ ?)$")
_ORDINAL = regex.compile(r"(?:st|nd|rd|th)\b|\. \p{Ll}|[日일号]")


class Implied:
    def __init__(self, text: ParsedText, figures: Figures, times: Times, stated: Sequence[Stated]):
        self._text, self._figures, self._times = text, figures, times
        self._stated_slots = {figure.slot for one in stated for figure in one.figures}

    def explains(self, one: Stated, is_another_named: bool) -> bool:
        """Beside the name of a column of numbers, another list's length is no excuse."""
        figures = [*self._scale(one), *self._worked_out(one), *self._parts_of_dates(one), *self._spans(one)]
        if not one.amount.units:
            figures += self._counts(one, is_another_named)
        if not one.amount.units or one.places.stop + 1 in self._times.places:
            figures += self._hours(one)
        # So many numbers follow from a record that a loose bound would hold of some.
        is_bounded = one.amount.bound not in ("exactly", "about")
        return any((f._replace(units=NO_UNITS) if is_bounded else f).fits(one.amount) for f in figures)

    def _scale(self, one: Stated) -> Iterator[Figure]:
        """The 5 of "4 out of 5"."""
        if _OUT_OF.match(self._text.plain, 0, one.amount.start):
            yield from map(Figure, _RATED_OUT_OF)

    def _worked_out(self, one: Stated) -> Iterator[Figure]:
        text, sentence = self._text, self._text.sentence(one.places.start)
        near = {
            text.words[at]
            for at in range(one.places.start - _NEAR, one.places.stop + _NEAR)
            if at in sentence
        }
        # Without a language's words for it, only a lone pair leaves no doubt.
        is_a_difference = near & DIFFERENCE if text.language == "en" else len(self._figures.cells) == 2
        for kind in self._kinds if is_a_difference or near & (SUM | MEAN) else ():
            operands = self._operands(kind)
            for two in combinations(operands, 2) if is_a_difference else ():
                yield from _differences(*two, as_share=PERCENT in one.amount.units)
            for some in (kind, operands, *combinations(operands, 2)) if near & SUM else ():
                yield kind[0]._replace(amount=sum(figure.amount for figure in some))
            if near & MEAN:
                yield kind[0]._replace(amount=fmean(figure.amount for figure in kind))

    @cached_property
    def _kinds(self) -> list[tuple[Figure, ...]]:
        """The groups of cells that can be added or subtracted."""
        kinds: dict[object, list[Figure]] = {}
        for figure in self._figures.cells:
            for kind in self._figures.kinds_of(figure):
                kinds.setdefault(kind, []).append(figure)
        return list(dict.fromkeys(tuple(kind) for kind in kinds.values() if len(kind) > 1))

    def _operands(self, kind: Sequence[Figure]) -> Sequence[Figure]:
        """Of many, those that the text states or names."""
        naming = set(self._text.stems) - frozenset.intersection(*(figure.labels for figure in kind))
        meant = [figure for figure in kind if figure.slot in self._stated_slots or figure.labels & naming]
        return kind if len(kind) <= _FEW else meant

    def _parts_of_dates(self, one: Stated) -> Iterator[Figure]:
        """A year anywhere, and a day as in "the 3rd" or "3 to 8 May"."""
        is_by_a_date = not self._times.places.isdisjoint(range(one.places.start - 2, one.places.stop + 2))
        may_be_a_day = is_by_a_date or _ORDINAL.match(self._text.plain, one.amount.end)
        for day in (day for readings, _ in self._times.days for day in readings):
            yield from (Figure(part) for part in (day.year, day.day if may_be_a_day else None) if part)

    def _spans(self, one: Stated) -> Iterator[Figure]:
        """How long it is open, or how much later it closes."""
        text = self._text
        if one.amount.units and OPENING.search(text.plain, *text.span(text.clause(one.places.start))):
            times = {clock.minutes for clock, _ in self._times.clocks}
            minutes = frozenset(["duration-minute"])
            yield from (
                Figure((end - start) % (2 * HALF_DAY), minutes) for start, end in permutations(times, 2)
            )

    def _hours(self, one: Stated) -> Iterator[Figure]:
        """As in "from 9 to 6"."""
        if self._text.word(one.places.start - 1) in BEFORE_AN_HOUR:
            hours = (clock.minutes / 60 for clock, _ in self._times.clocks)
            yield from (Figure(own) for hour in hours for own in (hour, hour % 12 or 12))

    def _counts(self, one: Stated, is_another_named: bool) -> Iterator[Figure]:
        """How many items a list has, some of them, or the number in a key such as `round 2`."""
        text, slots = self._text, self._text.reading.indexed.slots
        counted = text.telling(text.at(range(one.places.stop, one.places.stop + _NEAR - 1)))
        numbered = counted | text.telling([text.word(one.places.start - 1)])
        repeats = Counter(slot.field for slot in slots if slot.field != SUBJECT)
        for place, slot in enumerate(slots):
            count = max(repeats[slot.field], 0 if ". " in slot.value else len(items_in(slot.value)))
            stems = text.stemmed(self._figures.key(place))
            is_named = not counted.isdisjoint(stems)
            for before, word, after in zip(("", *stems), stems, (*stems[1:], ""), strict=False):
                if word.isdecimal() and numbered & {before, after}:
                    yield Figure(int(word))
            if count > 1 and (is_named or not is_another_named):
                # A text may speak of any few of a list of objects, as in "two guests complained".
                is_a_few = "." in slot.field and repeats[slot.field] > 1 and one.amount.form == "words"
                is_some = is_a_few or text.word(one.places.stop) in SOME_OF
                yield from map(Figure, range(1 if is_some else count, count + 1))


def _differences(first: Figure, second: Figure, as_share: bool) -> Iterator[Figure]:
    gap = abs(first.amount - second.amount)
    if not as_share or PERCENT in first.units:
        yield first._replace(amount=gap)
    for base in (one.amount for one in (first, second) if one.amount and as_share):
        yield Figure(100 * gap / abs(base))
