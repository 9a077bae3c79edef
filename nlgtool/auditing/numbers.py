"""Rules for a text's numbers: each must be the record's, with its sign, its unit and its role."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import dropwhile, islice, pairwise, product
from typing import NamedTuple

import regex

from nlgtool.auditing.english import BELOW_ZERO, DATE_LINKS, DOWNWARD, FUNCTION_WORDS, HEDGES, UPWARD
from nlgtool.auditing.figures import Figure, Figures, stem
from nlgtool.auditing.numerals import Numeral, numerals_in
from nlgtool.auditing.units import are_alike, converted, unit_name
from nlgtool.data.outputs import Finding
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, normalise
from nlgtool.thresholds import HALF, REACH, RECURS, SLIPS
from nlgtool.values.dates import moment_of
from nlgtool.values.kinds import NUMERIC, kind_of

_CLOCK = regex.compile(r"(?i)(?<![\d:])\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?")
_DASHES = ("-", "–", ":", " - ", " – ")


class Stated(NamedTuple):
    """A number of the text, at words `first` to `last`, and those of the record that it may be."""

    numeral: Numeral
    first: int
    last: int
    figures: list[Figure]


class Numbers:
    def __init__(self, reading: Reading, language: str):
        self.reading, self._language = reading, language
        self.figures = Figures(reading.reader, language)
        self._clocks = list(_CLOCK.finditer(reading.plain)) if self.figures.moments else []
        self.stated = list(self._stated())

    def _stated(self) -> Iterator[Stated]:
        """Not those inside a name, a date or a phrase that the text has as the record or lexicon does."""
        reading, slots = self.reading, self.reading.reader.slots
        whole = (m for m in reading.matches if not m.own or kind_of(slots[m.own[0]].value) not in NUMERIC)
        settled = {place for match in whole for place in range(match.start, match.end)}
        ends = [end for _, end in reading.spans]
        for numeral in numerals_in(reading.plain, self._language):
            first, last = bisect_left(ends, numeral.start + 1), bisect_left(ends, numeral.end)
            is_a_time = any(clock.start() <= numeral.start < clock.end() for clock in self._clocks)
            if not is_a_time and last < len(ends) and settled.isdisjoint((first, last)):
                is_hedged = not HEDGES.isdisjoint(reading.words[max(0, first - 1) : first])
                fitting = [
                    one for one in self.figures.held if _fits(numeral, one.amount, one.unit, is_hedged)
                ]
                named = self._named_before(first) if len(fitting) > 1 else None
                own = [one for one in fitting if named is not None and self.figures.owner(one.slot) == named]
                yield Stated(numeral, first, last, own or fitting)

    @property
    def places(self) -> set[int]:
        """The words that these rules answer for."""
        timed = set[int]()
        for clock in self._clocks:
            timed.update(
                at for at, (start, _) in enumerate(self.reading.spans) if start in range(*clock.span())
            )
        return timed.union(*(range(one.first, one.last + 1) for one in self.stated))

    def findings(self) -> Iterator[Finding]:
        for one in self.stated:
            if finding := self._wrong_day(one) or (
                self._misplaced(one) if one.figures else self._unheld(one)
            ):
                yield finding
        yield from self._wrong_times()
        yield from self._reversed_pairs()
        if self._language == "en":
            yield from self._wrong_directions()

    def _finding(self, one: Stated, slot: int | None, reason: str, end: int | None = None) -> Finding:
        start, end, reader = one.numeral.start, end or one.numeral.end, self.reading.reader
        reason = f"'{self.reading.text[start:end]}' {reason}"
        if slot is None:
            return Finding("unsupported", start, end, None, reason)
        key, value, _ = reader.fact_of(slot)
        return Finding("contradicted", start, end, key, f"{reason}: {key} is {value}")

    @cached_property
    def _implied(self) -> list[tuple[float, str | None]]:
        return list(self.figures.implied())

    def _unheld(self, one: Stated) -> Finding | None:
        numeral, words, held = one.numeral, self.reading.words, self.figures.held
        around = words[max(0, one.first - REACH) : one.last + REACH]
        if opposite := next((f for f in held if f.amount and _fits(numeral, -f.amount, f.unit)), None):
            is_in_words = opposite.amount < 0 and not BELOW_ZERO.isdisjoint(around) and "from" not in around
            is_implied = any(_fits(numeral, *other) for other in self._implied) and "by" in around
            return (
                None if is_in_words or is_implied else self._finding(one, opposite.slot, "has the wrong sign")
            )
        if other := next((f for f in held if _fits(numeral._replace(unit=None), f.amount, None)), None):
            return self._finding(one, other.slot, f"is not in {unit_name(other.unit or '')}")
        wording = self.reading.reader.auditor.wording
        if (
            any(_fits(numeral, *other, True) for other in self._implied)
            or words[one.first - 1 : one.first + 1] in wording
        ):
            return None
        if numeral.is_spelled and words[one.first] in self.reading.reader.words:
            return None
        alike = [figure.slot for figure in held if numeral.unit and figure.unit == numeral.unit]
        return self._finding(one, alike[0] if len(alike) == 1 else None, "is not in the record")

    def _misplaced(self, one: Stated) -> Finding | None:
        """A number that is the record's, but stands by the name of another, or of another's owner."""
        own, slots = set[str]().union(*(figure.labels for figure in one.figures)), self.reading.reader.slots
        is_paired = any(one in pair for pair in self.pairs)
        named = self._named_before(one.first)
        named = self._named_subject(one.first) if named is None and not is_paired else named
        owners = [self.figures.owner(figure.slot) for figure in one.figures] if named is not None else []
        if named is not None and all(
            at is not None and slots[at].value != slots[named].value for at in owners
        ):
            return self._finding(one, one.figures[0].slot, f"does not belong to {slots[named].value}")
        if is_paired or not own.isdisjoint(near := self._neighbours(one)):
            return None
        # A word that labels many numbers tells the role of none.
        labelled = (figure for figure in self.figures.held if own and near and near[0] in figure.labels)
        rivals = [figure.slot for figure in labelled if figure.unit == one.figures[0].unit]
        return (
            self._finding(one, rivals[0], "has another number's role") if 0 < len(rivals) < RECURS else None
        )

    def _named_before(self, place: int) -> int | None:
        """The owner in whose brackets this word stands."""
        written = self.reading.written
        opening = next((at for at in range(place, -1, -1) if written[at] in ("(", ")")), 0)
        return self._owner_ending_at(opening) if written[opening] == "(" else None

    def _named_subject(self, place: int) -> int | None:
        """The owner that one verb ties this word to, as in "Ayr scored 2"."""
        link = self.reading.words[place - 1]
        is_a_verb = self._language == "en" and (link.endswith("ed") or link in ("has", "had", "have"))
        return self._owner_ending_at(place - 1) if is_a_verb and link not in UPWARD | DOWNWARD else None

    def _owner_ending_at(self, place: int) -> int | None:
        named = next((one.slot for one in self.reading.mentions if one.end == place), None)
        owners = (self.figures.owner(figure.slot) for figure in self.figures.cells)
        return named if named is not None and named in owners else None

    def _neighbours(self, one: Stated) -> list[str]:
        """The words that may name its role, likeliest first: "3 rooms", and then "a rent of 3"."""
        words, taken = self.reading.words, {other.last + 1 for other in self.stated}
        after = one.last + 1 + (words[one.last + 1 : one.last + 2] == ("of",))
        before = next((at for at in range(one.first - 1, -1, -1) if words[at] not in FUNCTION_WORDS), -1)
        is_linked = before >= 0 and words[before + 1] in ("of", "is", "was") and before not in taken
        labels = set[str]().union(*(figure.labels for figure in self.figures.held))
        places = [after, after + 1][: len(words) - after]
        if is_linked:
            places.append(before)
        near = [
            stem(words[at])
            for at in places
            if at != after + 1 or words[after] not in (BREAK, *FUNCTION_WORDS)
        ]
        return [word for word in near if word in labels]

    def _wrong_day(self, one: Stated) -> Finding | None:
        words, moments = self.reading.words, [(m, slot) for m, slot in self.figures.moments if m.day]
        if not moments or one.numeral.unit or not 0 < one.numeral.amount <= 31:
            return None
        after = islice(dropwhile(DATE_LINKS.__contains__, words[one.last + 1 :]), 1)
        beside = (*after, *words[max(0, one.first - 1) : one.first])
        month = next(filter(None, map(calendar_words(self._language)[0].get, beside)), None)
        if not month or any((m.month, m.day) == (month, one.numeral.amount) for m, _ in moments):
            return None
        nearest = next((slot for moment, slot in moments if moment.month == month), moments[0][1])
        return self._finding(one, nearest, "is not that date's day")

    def _wrong_times(self) -> Iterator[Finding]:
        held = [(moment, slot) for moment, slot in self.figures.moments if moment.hour is not None]
        for clock in self._clocks:
            said, hours = moment_of(clock[0]), 24 if clock[0][-1] in "mM." else 12
            times = {((moment.hour or 0) % hours, moment.minute) for moment, _ in held}
            is_in_a_cell = any(clock[0] in slot.value for slot in self.reading.reader.slots)
            if said and ((said.hour or 0) % hours, said.minute) not in times and not is_in_a_cell:
                one = Stated(Numeral(*clock.span(), (), None, False), 0, 0, [])
                yield self._finding(one, held[0][1] if held else None, "is not the record's time")

    @cached_property
    def pairs(self) -> list[tuple[Stated, Stated]]:
        """Numbers that a dash joins, as in a score or a range."""
        plain = self.reading.plain
        return [(a, b) for a, b in pairwise(self.stated) if plain[a.numeral.end : b.numeral.start] in _DASHES]

    def _reversed_pairs(self) -> Iterator[Finding]:
        """Two numbers of one owner come in the order of their columns."""
        for first, second in self.pairs:
            cells = ([f.slot for f in one.figures if f.is_whole_cell] for one in (first, second))
            ways = [(a, b) for a, b in product(*cells) if a != b]
            owners = [{self.figures.owner(slot) for slot in way} for way in ways]
            if ways and all(
                a > b and len(own) == 1 and None not in own for (a, b), own in zip(ways, owners, strict=True)
            ):
                yield self._finding(first, ways[0][1], "is the wrong way round", second.numeral.end)

    def _wrong_directions(self) -> Iterator[Finding]:
        """As in "rose to 6 from 13" and "down from 4"."""
        words = self.reading.words
        for start in (one for one in self.stated if words[one.first - 1 : one.first] == ("from",)):
            opening = max((at for at in range(start.first) if words[at] == BREAK), default=0)
            verb = max(
                (at for at in range(opening, start.first) if words[at] in UPWARD | DOWNWARD), default=None
            )
            end = self._end_of_change(start, opening)
            if verb is not None and end and (end.amount > start.numeral.amount) != (words[verb] in UPWARD):
                key = self.reading.reader.fact_of(end.slot).key
                reason = f"{key} went from {start.numeral.amount:,.10g} to {end.amount:,.10g}"
                yield Finding("contradicted", *self.reading.spans[verb], key, reason)

    def _end_of_change(self, start: Stated, opening: int) -> Figure | None:
        words = self.reading.words
        closing = next((at for at in range(start.last, len(words)) if words[at] == BREAK), len(words))
        others = [one for one in self.stated if one is not start and one.figures]
        for one in others:
            if opening < one.first < closing and words[one.first - 1] == "to":
                return one.figures[0]
        # Otherwise it is the column that "previous" is added to, or the last such number in the text.
        keys = [set(self.figures.key(figure.slot)) for figure in start.figures]
        base = (f for f in self.figures.cells if any(set(self.figures.key(f.slot)) < key for key in keys))
        earlier = (
            o.figures[0]
            for o in reversed(others)
            if o.last < start.first and o.numeral.unit == start.numeral.unit
        )
        return next(base, None) or next(earlier, None)


def _fits(numeral: Numeral, amount: float, unit: str | None, is_hedged: bool = False) -> bool:
    """Whether the numeral is this amount, perhaps rounded or in another unit."""
    if numeral.unit and unit and not are_alike(numeral.unit, unit):
        if (in_its_unit := converted(amount, unit, numeral.unit)) is None:
            return False
        amount = in_its_unit
    for shown, step in numeral.readings:
        while is_hedged and shown and shown % (10 * step) == 0:  # "About 1,200" is to the nearest hundred.
            step *= 10
        if abs(shown - amount) <= min(step * HALF, SLIPS * abs(amount)) + 1e-9:
            return True
    return False


@cache
def calendar_words(language: str) -> tuple[dict[str, int], dict[str, int]]:
    """The names of months from 1, and of weekdays from 0."""
    from babel import Locale

    locale, forms = (
        Locale(language),
        [(c, w) for c in ("format", "stand-alone") for w in ("wide", "abbreviated")],
    )
    months, days = (
        {normalise(name.rstrip(".")): number for c, w in forms for number, name in table[c][w].items()}
        for table in (locale.months, locale.days)
    )
    return months, days
