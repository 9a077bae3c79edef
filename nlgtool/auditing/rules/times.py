"""Rules for a text's dates and times of day: each must be one of the record's."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import product

import regex

from nlgtool.auditing.english import EARLIER
from nlgtool.auditing.fields import plain_words
from nlgtool.auditing.parsed import ParsedText, is_prose
from nlgtool.auditing.table import Table
from nlgtool.data.outputs import Finding
from nlgtool.text.words import Span
from nlgtool.thresholds import REACH
from nlgtool.values.clocks import Clock, clocks_in
from nlgtool.values.dates import moment_of
from nlgtool.values.days import ORDERS, Day, WrittenDay, calendar_names, days_in
from nlgtool.values.kinds import kind_of


class Times:
    def __init__(self, text: ParsedText, table: Table):
        self._text, slots = text, text.reading.indexed.slots
        cells = [(at, slot) for at, slot in enumerate(slots) if any(map(str.isdecimal, slot.value))]
        self.days = [
            (readings, at)
            for at, slot in cells
            for readings in _days_of(slot.value, text.language, table.date_orders.get(slot.field))
        ]
        self.clocks = [
            (clock, at) for at, slot in enumerate(slots) for clock in clocks_in(slot.value, text.language)
        ]

    @cached_property
    def stated_days(self) -> list[WrittenDay]:
        """If the record has no date, their parts may be in separate columns, and are left to other rules."""
        return days_in(self._text.plain, self._text.language) if self.days else []

    @cached_property
    def stated_clocks(self) -> list[Clock]:
        """Not those that may be two numbers, as a score is."""
        text, found = self._text, clocks_in(self._text.plain, self._text.language)
        is_whole = [text.plain[one.end - 2 : one.end].isdecimal() and bool(self.clocks) for one in found]
        return [
            one
            for one, whole in zip(found, is_whole, strict=True)
            if one.is_marked or whole or (self.clocks and self._slots_of(one))
        ]

    @cached_property
    def places(self) -> set[int]:
        """The words that these rules answer for, and the names of the record's months and weekdays."""
        text, (months, weekdays) = self._text, calendar_names(self._text.language)
        held = [day for readings, _ in self.days for day in readings]
        own_months, own_weekdays = {day.month for day in held}, {_weekday(day) for day in held}
        own_weekdays |= self._days_before(own_weekdays)
        own_weekdays |= {weekdays[word] for word in text.prose_stems & weekdays.keys()}  # Perhaps cut short.
        named = (
            at
            for at, word in enumerate(text.words if held or own_weekdays else ())
            if months.get(word) in own_months
            or weekdays.get(word.removesuffix("s"), weekdays.get(word, -1)) in own_weekdays
        )
        spans = [day[:2] for day in self.stated_days] + [clock[:2] for clock in self.stated_clocks]
        return set(named).union(*map(text.places, spans))

    def _days_before(self, dated: set[int | None]) -> set[int]:
        """A column such as `previous_level` may be called by the name of the day before."""
        indexed, weekdays = self._text.reading.indexed, calendar_names(self._text.language).weekdays
        if EARLIER.isdisjoint(indexed.headings):
            return set()
        named = (weekdays.get(phrase[0]) for phrase in indexed.phrases if len(phrase) == 1)
        return {(day - 1) % 7 for day in (*dated, *named) if day is not None}

    def findings(self) -> Iterator[Finding]:
        for day in self.stated_days:
            if finding := self._wrong_day(day):
                yield finding
        for clock in self.stated_clocks:
            held = {slot for _, slot in self.clocks}
            if finding := self._wrong(clock[:2], self._slots_of(clock), held, "is not the record's time"):
                yield finding

    def _wrong_day(self, said: WrittenDay) -> Finding | None:
        fitting = {
            slot: readings
            for readings, slot in self.days
            if any(own.allows(one) for own, one in product(readings, said.readings))
        }
        is_copied = self._text.quoted.issuperset(self._text.places(said[:2]))
        if (
            fitting
            and not is_copied
            and len(said.readings) == 1
            and all(len(readings) > 1 for readings in fitting.values())
        ):
            key, value, _ = self._text.reading.indexed.fact_of(min(fitting))
            return Finding(
                "unsure", *said[:2], key, f"{key} is {value}, which may have its day or its month first"
            )
        return self._wrong(
            said[:2], set(fitting), {slot for _, slot in self.days}, "is not the record's date"
        )

    def _wrong(self, span: Span, fitting: set[int], held: set[int], reason: str) -> Finding | None:
        """It is none of the `held` slots, or not the one whose name leads up to it."""
        text, places = self._text, self._text.places(span)
        named = {slot for slot in held if self._is_named(slot, places)} if len(held) > 1 else held
        if fitting and (not named or named & fitting or self._has_company(places)):
            return None
        if not fitting and text.quoted.issuperset(places):
            return None
        return text.contradiction(span, min(named), reason) if len(named) == 1 else text.invention(span)

    def _is_named(self, slot: int, places: range) -> bool:
        text, key = self._text, plain_words(self._text.reading.indexed.fact_of(slot).key)
        before = range(max(text.phrase(places).start, places.start - len(key) - REACH), places.start)
        is_a_days = not calendar_names("en").weekdays.keys().isdisjoint(key)  # The rule for hours ties those.
        return bool(key) and not is_a_days and set(text.stemmed(key)) <= set(text.stemmed(text.at(before)))

    def _has_company(self, places: range) -> bool:
        """With two in a phrase, as in "from 9 to 5", the name is of both."""
        phrase = self._text.phrase(places)
        kinds = (self.stated_days, self.stated_clocks)
        return any(
            sum(self._text.places((one[0], one[1])).start in phrase for one in own) > 1 for own in kinds
        )

    def _slots_of(self, said: Clock) -> set[int]:
        # Beside a time after noon in digits alone, the others are on the 24-hour clock too.
        is_exact = any(not own.may_be_later and not own.is_marked for own, _ in self.clocks)
        held = (
            ({own.minutes} if is_exact and not own.is_marked else own.readings, slot)
            for own, slot in self.clocks
        )
        return {slot for readings, slot in held if said.readings & readings} or self._with_its_hour(said)

    def _with_its_hour(self, said: Clock) -> set[int]:
        """A cell may have an hour alone, as in "9-17". A lone number is one only if no cell has a time."""
        hours = {str(minutes // 60 % size) for minutes in said.readings for size in (12, 24)}
        timed, phrases = {slot for _, slot in self.clocks}, enumerate(self._text.reading.indexed.phrases)
        slots = self._text.reading.indexed.slots
        others = ((at, words) for at, words in phrases if at not in timed or is_prose(slots[at].value))
        cells = ((at, words) for at, words in others if words[1:] or not timed)
        return {
            at
            for at, words in cells
            if said.is_marked and not said.minutes % 60 and hours.intersection(words)
        }


def _days_of(value: str, language: str, order: int | None) -> Iterator[tuple[Day, ...]]:
    found = days_in(value, language) or days_in(value, "en")
    order = _usual_order(value, language) if order is None else order
    for readings in (day.readings for day in found):
        yield readings if order is None or len(readings) == 1 else (readings[order],)
    if not found and kind_of(value) == "date" and (moment := moment_of(value)) and moment.month:
        yield (Day(moment.year, moment.month, moment.day),)


def _usual_order(value: str, language: str) -> int | None:
    """Only English is written with the month first, and never with full stops."""
    return ORDERS.index("day first") if language != "en" or regex.match(r"\d\d?\.\d", value) else None


def _weekday(day: Day) -> int | None:
    with suppress(ValueError):
        return date(day.year or 0, day.month, day.day or 0).weekday()
    return None
