"""Reading opening hours: which times go with which days, in a record's cells and in its text alike."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from nlgtool.auditing.english import EVERY_DAY, EXCEPTING
from nlgtool.text.words import Span, normalise, words_of
from nlgtool.values.clocks import Clock, clocks_in
from nlgtool.values.days import calendar_names
from nlgtool.values.number_words import number_words

_WEEK = frozenset(range(7))
_GROUPS = {"weekday": frozenset(range(5)), "weekend": frozenset((5, 6))}
_THROUGH = ("through", "thru", "until", "till")
_NEAR = 6  # Words, within which "closed" is said of some days.
_APART = 20  # Characters that a comma or an "and" counts for, between days and their times.


class _Days(NamedTuple):
    start: int
    end: int
    days: frozenset[int]


class Times(NamedTuple):
    start: int
    end: int
    clocks: tuple[Clock, ...]  # An opening and a closing, or only one of them.


class Entry(NamedTuple):
    span: Span
    days: frozenset[int]
    clocks: tuple[Clock, ...] = ()
    is_closed: bool = False


def entries_in(text: str, language: str) -> Iterator[Entry]:
    """Each run of days, with the times that stand nearest to it."""
    runs = _days_in(text, language)
    paired = dict(
        _pairs(text, [days for days in runs if not _is_closed(text, days)], list(times_in(text, language)))
    )
    for days in runs:
        if times := paired.get(days):
            yield Entry((min(days.start, times.start), max(days.end, times.end)), days.days, times.clocks)
        else:
            yield Entry(days[:2], days.days, is_closed=_is_closed(text, days))


def _pairs(text: str, runs: list[_Days], times: list[Times]) -> Iterator[tuple[_Days, Times]]:
    """Neighbours pair off, closest first."""
    marks: dict[int, _Days | Times] = {days.start: days for days in runs}
    marks |= {own.start: own for own in times}
    neighbours = sorted(pairwise(sorted(marks)), key=lambda two: _distance(text[marks[two[0]].end : two[1]]))
    for first, second in neighbours:
        match marks.get(first), marks.get(second):
            case (_Days() as days, Times() as own) | (Times() as own, _Days() as days):
                # In "9 to 5 on most days, with longer hours on Friday", the times are not Friday's.
                if own.end < days.start and regex.search(
                    r"\b(?:days|hours|except)\b", text[own.end : days.start]
                ):
                    continue
                del marks[first], marks[second]
                yield days, own


def _distance(gap: str) -> int:
    return len(gap) + _APART * len(regex.findall(r"[,;\n]|\b(?:and|with|but|while)\b", gap))


def _is_closed(text: str, days: _Days) -> bool:
    """Not after "except", if other hours follow."""
    before = words_of(regex.split(r"[,;.]|\d|(?<!not )\bopen", text[: days.start])[-1])[-_NEAR:]
    after = words_of(regex.split(r"[;.]|\d|\b(?:and|but|with)\b|, (?!when|the|it)", text[days.end :])[0])
    if "closed" in (*before, *after[:_NEAR]) or ("not", "open") in pairwise(before):
        return True
    has_other_hours = regex.search(r"\d|\b(?:hours|open|opens|closes|until)\b", text[days.end :])
    return not EXCEPTING.isdisjoint(before) and not has_other_hours


def times_in(text: str, language: str) -> Iterator[Times]:
    clocks, links = list(clocks_in(text, language)), (*number_words(language).range_links, *_THROUGH)
    while clocks:
        first = clocks.pop(0)
        if clocks and text[first.end : clocks[0].start].strip() in links:
            yield Times(first.start, clocks[0].end, (first, clocks.pop(0)))
        else:
            yield Times(first.start, first.end, (first,))


def is_a_day(word: str) -> bool:
    return bool(_day_pattern("en").fullmatch(word.title()))


def _days_in(text: str, language: str) -> list[_Days]:
    """Ranges and lists of days are one."""
    words, found = number_words(language), list[_Days]()
    last = 0
    for match in _day_pattern(language).finditer(text):
        day = calendar_names(language).weekdays.get(normalise(match["day"] or " "))
        days = frozenset([day]) if day is not None else _GROUPS.get((match["group"] or "").lower(), _WEEK)
        gap = text[found[-1].end : match.start()].strip(" .").lower() if found else None
        if gap is not None and gap.strip(", ") in ("", "&", "/", "or", *words.links):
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
