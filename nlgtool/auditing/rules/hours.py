"""Opening hours: which times go with which days, in a record's cells and in its text alike."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import regex

from nlgtool.auditing.english import CLOSED, EVERY_DAY, OPENING
from nlgtool.auditing.fields import plain_words
from nlgtool.auditing.parsed import ParsedText
from nlgtool.data.outputs import Finding
from nlgtool.text.words import Span, normalise, words_of
from nlgtool.values.clocks import Clock, clocks_in
from nlgtool.values.days import calendar_names
from nlgtool.values.number_words import number_words

_WEEK = frozenset(range(7))
_GROUPS = {"weekday": frozenset(range(5)), "weekend": frozenset((5, 6))}
_THROUGH = ("through", "thru", "until", "till")
_APART = 20  # Characters that a comma or an "and" counts for, between days and their times.


class _Days(NamedTuple):
    start: int
    end: int
    days: frozenset[int]


class _Times(NamedTuple):
    start: int
    end: int
    clocks: tuple[Clock, ...]  # An opening and a closing, or only one of them.


class Entry(NamedTuple):
    span: Span
    days: frozenset[int]
    clocks: tuple[Clock, ...] = ()
    is_closed: bool = False


class Hours:
    def __init__(self, text: ParsedText):
        self._text = text
        self._held: dict[int, list[tuple[Entry, int]]] = {}
        for slot in range(len(text.reading.reader.slots)):
            for entry in self._in_cell(slot):
                for day in entry.days:
                    self._held.setdefault(day, []).append((entry, slot))

    def _in_cell(self, slot: int) -> Iterator[Entry]:
        """The day is in the key, or the whole cell is a timetable."""
        (key, value, _), language = self._text.reading.reader.fact_of(slot), self._text.language
        weekdays = calendar_names("en").weekdays | calendar_names(language).weekdays
        days = frozenset(weekdays[word] for word in plain_words(key) if word in weekdays)
        if days:
            yield from (Entry((0, 0), days, times.clocks) for times in _times_in(value, language))
        elif len(words_of(value)) <= 12 * len(clocks_in(value, language)):
            yield from (entry for entry in _entries(value, language) if entry.clocks[1:])

    @cached_property
    def _stated(self) -> list[Entry]:
        text, entries = self._text, list[Entry]()
        for start, end in map(text.span, text.reading.sentences if len(self._held) > 1 else ()):
            sentence = " " * start + text.plain[start:end]
            own = _entries(sentence, text.language)
            entries += (one for one in own if one.clocks or OPENING.search(sentence))
        return [entry for entry in entries if text.places(entry.span).start not in text.asides]

    @property
    def places(self) -> set[int]:
        return set[int]().union(*(self._text.places(entry.span) for entry in self._stated))

    def findings(self) -> Iterator[Finding]:
        for entry in self._stated:
            # An entry for fewer days makes an exception to this one.
            narrower = (
                one for one in self._stated if one.days < entry.days and (one.is_closed or one.clocks)
            )
            excepted = (one.days for one in narrower if one.is_closed or entry.clocks)
            days = sorted(entry.days.difference(*excepted))
            if finding := next(filter(None, (self._wrong(entry, day) for day in days)), None):
                yield finding

    def _wrong(self, entry: Entry, day: int) -> Finding | None:
        if not (held := self._held.get(day)):
            name = max((name for name, own in calendar_names("en").weekdays.items() if own == day), key=len)
            reason = (
                f"{self._text.quote(entry.span)} takes in {name.title()}, for which the record has no hours"
            )
            return None if entry.is_closed else Finding("contradicted", *entry.span, None, reason)
        minutes = [clock.minutes for own, _ in held for clock in own.clocks]
        if len(minutes) > 1 and len(set(minutes)) == 1:  # From midnight to midnight may be always or never.
            return None
        readings = [
            clock.readings if clock.is_marked else {clock.minutes} for own, _ in held for clock in own.clocks
        ]
        if entry.is_closed or not all(
            any(clock.readings & own for own in readings) for clock in entry.clocks
        ):
            return self._text.contradiction(entry.span, held[0][1], "does not hold on each of its days")
        return None


def _entries(text: str, language: str) -> Iterator[Entry]:
    """Each run of days, with the times that stand nearest to it."""
    marks: list[_Days | _Times] = sorted(
        [*_days_in(text, language), *_times_in(text, language)], key=lambda one: one.start
    )
    neighbours = [(a, b) for a, b in pairwise(marks) if type(a) is not type(b)]
    free = set(marks)
    for first, second in sorted(neighbours, key=lambda two: _distance(text[two[0].end : two[1].start])):
        days, times = (first, second) if isinstance(first, _Days) else (second, first)
        if (
            free >= {first, second}
            and isinstance(days, _Days)
            and isinstance(times, _Times)
            and not _is_closed(text, days)
        ):
            free -= {first, second}
            yield Entry((first.start, second.end), days.days, times.clocks)
    for days in (one for one in marks if one in free and isinstance(one, _Days)):
        yield Entry(days[:2], days.days, is_closed=_is_closed(text, days))


def _distance(gap: str) -> int:
    return len(gap) + _APART * len(regex.findall(r"[,;\n]|\b(?:and|with|but|while)\b", gap))


def _is_closed(text: str, days: _Days) -> bool:
    before = words_of(regex.split(r"[,;.]|\d", text[: days.start])[-1])[-4:]
    after = words_of(regex.split(r"[;.]|\d|\b(?:and|but|with)\b|, (?!when|the|it)", text[days.end :])[0])[:6]
    has_other_hours = "closed" not in (*before, *after) and regex.search(r"\d|\bhours\b", text[days.end :])
    is_shut = not CLOSED.isdisjoint(before) or "closed" in after or ("not", "open") in pairwise(before)
    return is_shut and not has_other_hours


def _times_in(text: str, language: str) -> Iterator[_Times]:
    clocks, links = list(clocks_in(text, language)), (*number_words(language).range_links, *_THROUGH)
    while clocks:
        first = clocks.pop(0)
        if clocks and text[first.end : clocks[0].start].strip() in links:
            yield _Times(first.start, clocks[0].end, (first, clocks.pop(0)))
        else:
            yield _Times(first.start, first.end, (first,))


def _days_in(text: str, language: str) -> list[_Days]:
    """Ranges and lists of days are one."""
    words, found = number_words(language), list[_Days]()
    last = 0
    for match in _day_pattern(language).finditer(text):
        day = calendar_names(language).weekdays.get(normalise(match["day"] or " "))
        days = frozenset([day]) if day is not None else _GROUPS.get((match["group"] or "").lower(), _WEEK)
        gap = text[found[-1].end : match.start()].strip(" .").lower() if found else None
        if gap is not None and gap.strip(", ") in ("", "&", "/", *words.links):
            found[-1] = _Days(found[-1].start, match.end(), found[-1].days | days)
        elif day is not None and gap in (*words.range_links, *_THROUGH):
            between = {(last + step) % 7 for step in range((day - last) % 7 + 1)}
            found[-1] = _Days(found[-1].start, match.end(), found[-1].days | between)
        else:
            found.append(_Days(*match.span(), days))
        last = max(days)
    return found


@cache
def _day_pattern(language: str) -> regex.Pattern[str]:
    groups = rf"(?P<group>{'|'.join(_GROUPS)})s?|{EVERY_DAY}"
    # A short name needs its capital, or it may be the sun.
    day = r"(?P<day>\L<days>)s?(?<=\w{4}|(?-i:\p{Lu})\w{1,2})"
    return regex.compile(rf"(?i)\b(?:{day}|{groups})\b", days=list(calendar_names(language).weekdays))
