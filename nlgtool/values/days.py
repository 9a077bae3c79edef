"""Dates and days of the week in running text, by the names that Babel's locales give them."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import regex

from nlgtool.text.words import normalise
from nlgtool.values.dates import moment_of

ORDERS = ("day first", "month first")
_DAY = r"(?<![\d:.,])(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|er|º)?(?![\d:]|[.,]\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_NUMERIC = (
    r"(?<![\d./-])(?P<numeric>\d{4}(?P<mark>[-./])\d\d?\g<mark>\d\d?"
    r"|\d\d?(?P<mark>[-./])\d\d?\g<mark>\d{4}|\d\d?/\d\d?/\d\d)(?![\d/]|\.\d)"
)
_COUNTED = rf"(?:{_YEAR}[年년] ?)?(?<!\d)(?P<number>1[0-2]|0?[1-9])[月월](?: ?{_DAY}[日일号])?"


class Day(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def allows(self, said: Day) -> bool:
        """Whether a text that says so much, and perhaps no more, is right about this day."""
        return all(part in (None, own) for part, own in zip(said, self, strict=True))


class WrittenDay(NamedTuple):
    start: int
    end: int
    readings: tuple[Day, ...]  # 03/11/2026 has one for each of `ORDERS`.


class CalendarNames(NamedTuple):
    months: dict[str, int]  # From 1.
    weekdays: dict[str, int]  # From 0, for Monday.


@lru_cache(maxsize=1 << 12)
def days_in(text: str, language: str) -> list[WrittenDay]:
    """A month's name alone is not among them, since it may be any word."""
    found = (
        WrittenDay(*one.span(), tuple(_readings(one, language))) for one in _pattern(language).finditer(text)
    )
    return [day for day in found if day.readings]


@cache
def calendar_names(language: str) -> CalendarNames:
    months, weekdays = (
        {normalise(name): number for name, number in _names(language, part).items()}
        for part in ("months", "days")
    )
    return CalendarNames(months | ({"sept": 9} if language == "en" else {}), weekdays)


def _readings(match: regex.Match[str], language: str) -> Iterator[Day]:
    if match["numeric"]:
        moments = dict.fromkeys(moment_of(match["numeric"], order) for order in ORDERS)
        yield from (Day(one.year, one.month, one.day) for one in moments if one and one.month)
    elif match["day"] or match["year"] or match["number"]:
        month = int(match["number"] or 0) or calendar_names(language).months.get(normalise(match["month"]))
        year, day = (int(match[part]) if match[part] else None for part in ("year", "day"))
        if month and (match["month"] != "may" or year):
            yield Day(year, month, day)


@cache
def _names(language: str, part: str) -> dict[str, int]:
    from babel import Locale

    table = getattr(Locale(language), part)
    forms = product(("format", "stand-alone"), ("wide", "abbreviated"))
    named = ((name, number) for context, width in forms for number, name in table[context][width].items())
    return {name.rstrip("."): number for name, number in named if not regex.search(r"\d", name)}


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    month = r"\b(?P<month>\L<months>)\b"
    named = rf"(?:{_DAY}(?:\.? | of | de |-){month}|{month}(?:\.? (?:the )?{_DAY})?)"
    named += rf"(?:(?:[.,]? | de | of |-){_YEAR})?"
    year_first = rf"(?<!\d){_YEAR},? {month}(?: {_DAY})?(?!,? \d)"
    months = [*_names(language, "months"), *calendar_names(language).months]
    return regex.compile(rf"(?i){_NUMERIC}|{_COUNTED}|{year_first}|{named}", months=months)
