"""Times of day in running text: "16:30", "4 pm", "14 Uhr", and the 9 of "9 to 5 pm"."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from nlgtool.values.number_words import number_words

HALF_DAY = 12 * 60  # In minutes.
_PERIOD = r"(?: ?(?P<period>[ap])(?:\.m\b\.?|m\b)| (?P<mark>Uhr|uur|o['’]clock)\b)"
_CLOCK = (
    r"(?<![\d:]|\d[.,])(?P<hour>[01]?\d|2[0-4])"
    rf"(?:(?::(?P<minute>[0-5]?\d)(?::\d\d(?:\.\d+)?)?|h(?P<minute>[0-5]\d)\b)(?![\d:]){_PERIOD}?"
    rf"|(?:\.(?P<minute>[0-5]\d))?{_PERIOD}"
    r"|(?P<mark>[時点시])(?![間간\d])|(?P<mark>[時点시]) ?(?P<minute>[0-5]?\d)[分분])"
)
_NAMED = {"noon": HALF_DAY, "midday": HALF_DAY, "midnight": 0}


class Clock(NamedTuple):
    start: int
    end: int
    minutes: int  # Since midnight.
    may_be_later: bool  # By twelve hours, as "4:30" may be.
    is_marked: bool  # As a time, by a word. Otherwise "2:10" may be a score.

    @property
    def readings(self) -> set[int]:
        return {self.minutes, (self.minutes + HALF_DAY * self.may_be_later) % (2 * HALF_DAY)}


@lru_cache(maxsize=1 << 12)
def clocks_in(text: str, language: str) -> list[Clock]:
    return list(_clocks(text, language))


def _clocks(text: str, language: str) -> Iterator[Clock]:
    for match in _pattern(language).finditer(text):
        if match["named"]:
            yield Clock(*match.span(), _NAMED[match["named"].lower()], False, True)
            continue
        if match["opening"]:
            yield _clock(match.span("opening"), match["opening"], 0, None, True)
        span, is_marked = (match.start("hour"), match.end()), bool(match["period"] or match["mark"])
        yield _clock(span, match["hour"], int(match["minute"] or 0), match["period"], is_marked)


def _clock(span: tuple[int, int], hour: str, minute: int, period: str | None, is_marked: bool) -> Clock:
    hours = int(hour) % 12 + 12 * (period.lower() == "p") if period and int(hour) <= 12 else int(hour) % 24
    may_be_later = not period and 0 < int(hour) <= 12 and hour[0] != "0"
    return Clock(*span, 60 * hours + minute, may_be_later, is_marked)


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    # In German, "am" opens a date.
    clock = _CLOCK.replace("[ap]", "p") if language == "de" else _CLOCK
    opening = (
        rf"(?<![\d:/.,-])(?P<opening>1?\d|2[0-3]) ?\L<links> ?(?=[\d:.]+{_PERIOD.replace('?P<', '?P<next_')})"
    )
    links = [link for link in number_words(language).range_links if link not in number_words(language).links]
    return regex.compile(
        rf"(?i)\b(?:12(?::00)? )?(?P<named>\L<named>)\b|(?:{opening})?{clock}", links=links, named=_NAMED
    )
