"""The rule for opening hours: what a text says of some days must hold on each of them."""

from collections.abc import Iterator
from functools import cached_property

from nlgtool.auditing.english import ALL_DAY, DAYS_A_WEEK, OPENING, TIMETABLE, VARYING
from nlgtool.auditing.fields import FieldNames, plain_words
from nlgtool.auditing.negation import negates
from nlgtool.auditing.parsed import ParsedText, doubt
from nlgtool.auditing.rules.timetables import Entry, entries_in, is_a_day, times_in
from nlgtool.data.outputs import Finding
from nlgtool.text.words import BREAK, Span, words_of
from nlgtool.values.amounts import amounts_in
from nlgtool.values.clocks import Clock, clocks_in
from nlgtool.values.days import calendar_names

_WORDS_FOR_A_TIME = 12  # A cell with more is prose, and no timetable.


class Hours:
    def __init__(self, text: ParsedText, names: FieldNames):
        self._text, self._clocks, self._slots = text, dict[int, list[Clock]](), dict[int, int]()
        for place, slot in enumerate(text.reading.indexed.slots):
            for entry in _in_cell(names.labels[slot.fact], slot.value, text.language):
                for day in entry.days:
                    self._clocks.setdefault(day, []).extend(entry.clocks)
                    self._slots.setdefault(day, place)

    @cached_property
    def _stated(self) -> list[Entry]:
        text, entries = self._text, list[Entry]()
        for start, end in map(text.span, text.reading.sentences if len(self._clocks) > 1 else ()):
            sentence = " " * start + text.plain[start:end]
            own = [
                one for one in entries_in(sentence, text.language) if one.clocks or OPENING.search(sentence)
            ]
            # Times that are said to vary need not hold on each day.
            entries += (one._replace(clocks=()) for one in own) if VARYING.search(sentence) else own
        return [entry for entry in entries if text.places(entry.span).start not in text.absences]

    @property
    def places(self) -> set[int]:
        spans = [*(entry.span for entry in self._stated if entry.clocks), *self._true_of_the_week()]
        named = (at for entry in self._stated for at in self._text.places(entry.span))
        days = {
            at for at in named if not self._text.words[at].isdecimal() or self._text.word(at + 1) == "days"
        }
        return days.union(*map(self._text.places, spans))

    def _true_of_the_week(self) -> Iterator[Span]:
        """Such as "six days a week" and "24 hours"."""
        text, unclear = self._text, sum(map(_is_all_or_nothing, self._clocks.values()))
        counts = range(len(self._clocks) - unclear, len(self._clocks) + 1)
        for match in DAYS_A_WEEK.finditer(text.plain) if self._clocks else ():
            yield from (match.span() for one in amounts_in(match[1], text.language) if one.amount in counts)
        yield from (match.span() for match in ALL_DAY.finditer(text.plain) if unclear)

    def findings(self) -> Iterator[Finding]:
        for entry in self._stated:
            # An entry for fewer days makes an exception to this one, even if it says only that they differ.
            narrower = (one for one in self._stated if len(one.days) < len(entry.days))
            excepted = (
                one.days for one in narrower if one.is_closed or entry.clocks or not self._is_plain(one)
            )
            if wrong := [day for day in entry.days.difference(*excepted) if not self._holds(entry, day)]:
                finding = self._finding(entry, min(wrong))
                yield finding if self._is_plain(entry) else doubt(finding)

    def _is_plain(self, entry: Entry) -> bool:
        """Whether it was surely understood: no time near it is left over, and no word may qualify it."""
        text, places = self._text, self._text.places(entry.span)
        start, end = text.span(text.sentence(places.start))
        paired = {clock.start for one in self._stated for clock in one.clocks}
        timed = clocks_in(" " * start + text.plain[start:end], text.language)
        if entry.clocks and any(clock.start not in paired for clock in timed):
            return False
        return text.language != "en" or entry.is_closed or not self._qualifiers(places, timed)

    def _qualifiers(self, places: range, timed: list[Clock]) -> set[str]:
        """The words of no timetable that lead up to these places, or stand among them."""
        text, phrase = self._text, self._text.phrase(places)
        verbs = (at for at in range(phrase.start, places.start) if OPENING.match(text.words[at]))
        start = next(verbs, phrase.start)
        start -= text.word(start - 1).endswith("ly")
        in_clocks = {at for clock in timed for at in text.places(clock[:2])}
        words = {text.words[at] for at in range(start, places.stop) if at not in in_clocks}
        words |= {text.words[at] for at in phrase if negates(text, at)}
        known = (text.grammar.function_words - text.grammar.alternatives) | TIMETABLE | {BREAK}
        return {word for word in words - known if not is_a_day(word) and not any(amounts_in(word, "en"))}

    def _holds(self, entry: Entry, day: int) -> bool:
        if not (clocks := self._clocks.get(day)):
            return entry.is_closed
        if _is_all_or_nothing(clocks):  # Either way, it does not open at one time and close at another.
            return len({clock.minutes for clock in entry.clocks}) < 2
        held = set[int]().union(*(clock.readings if clock.is_marked else {clock.minutes} for clock in clocks))
        return not entry.is_closed and all(clock.readings & held for clock in entry.clocks)

    def _finding(self, entry: Entry, day: int) -> Finding:
        if day in self._slots:
            return self._text.contradiction(entry.span, self._slots[day], "does not hold on each of its days")
        name = max((name for name, own in calendar_names("en").weekdays.items() if own == day), key=len)
        return self._text.invention(entry.span, f"takes in {name.title()}, for which the record has no hours")


def _is_all_or_nothing(clocks: list[Clock]) -> bool:
    """From midnight to midnight may be always or never."""
    return len(clocks) > 1 and len({clock.minutes for clock in clocks}) == 1


def _in_cell(key: str, value: str, language: str) -> Iterator[Entry]:
    """The day is in the key, or the whole cell is a timetable."""
    if not (clocks := clocks_in(value, language)):
        return
    weekdays = calendar_names("en").weekdays | calendar_names(language).weekdays
    if days := frozenset(weekdays[word] for word in plain_words(key) if word in weekdays):
        yield from (Entry((0, 0), days, times.clocks) for times in times_in(value, language))
    elif len(words_of(value)) <= _WORDS_FOR_A_TIME * len(clocks):
        yield from (entry for entry in entries_in(value, language) if entry.clocks[1:])
