"""Dates and times. A pattern is read off the texts, and the names in it come from Babel's locales."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from itertools import product
from typing import Any, Literal, NamedTuple

import regex
from msgspec.structs import replace

from nlgtool.thresholds import HALF, USUAL
from nlgtool.values.rendering import Case, Rendering, ValueExamples, in_case

Names = tuple[str, ...]
_OFFSET = r"(?:[01]?\d(?::?[0-5]\d)?)"
# A dash starts an offset only after a date and a machine's time, since 9:00-11:00 is a span.
_ZONE = (
    rf"Z|(?:UTC|GMT)(?:[-+−]{_OFFSET})?|\+{_OFFSET}"
    rf"|(?<=\d(?:T\d\d:\d\d| \d\d?:\d\d:\d\d|T[\d:]+)[.\d]* ?)[-−]{_OFFSET}"
    r"|(?-i:[A-Z]{1,2}[SDE]T|[ECMP]T|MSK|MES?Z|HKT|SGT)"
)
_TIME = regex.compile(
    r"(?i)T?(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:\.0+|(?<=\d[T ][\d:]+)[.,]\d+)?)?\s*(?:([ap])\.?m\.?)?"
    rf"(?: ?(?:{_ZONE}))?(?:\[[\w/]+\])?$"
)
_LONGEST = 64  # Characters of a date, a time and a zone.
_NUMERIC = regex.compile(r"(\d{4}|\d\d?)[-./年년] ?(\d\d?)(?:[-./月월] ?(\d{4}|\d\d?))?[.日月일월]?")
_SHORT_YEAR = regex.compile(r"(\d\d?)-\p{L}+-(\d\d)")  # As a spreadsheet writes 4-Mar-31.
_ENGLISH = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PERIODS = (("am", "pm"), ("AM", "PM"), ("a.m.", "p.m."))
_ORDINAL = regex.compile(r"\p{Latin}{1,3}\b")
_NAMED = ("month", "weekday", "period")
_TRIED = 60  # Dates, for each language.
_LONGEST_GAP = len(" г. в ") + 1
_NOT_A_GAP = regex.compile(r"[\d{}]|[.!?] \p{Lu}\p{L}")  # Another number, or another sentence.
# Each part of a pattern, with what it tells. Of two that look alike, the first is preferred.
_PARTS = {"month": "m", "weekday": "w", "period": "p", "y": "y", "yy": "y", "d": "d", "dd": "d", "m": "m"}
_PARTS |= {"mm": "m", "H": "h", "HH": "h", "h": "h", "hh": "h", "MM": "minute", "SS": "second"}


class Moment(NamedTuple):
    year: int | None = None
    month: int | None = None
    day: int | None = None
    hour: int | None = None
    minute: int = 0
    second: int = 0


@lru_cache(maxsize=1 << 12)
def moment_of(value: str, order: str = "day first", months: Names = ()) -> Moment | None:
    if len(value) > _LONGEST or (len(value) < 4 and ":" not in value):
        return None
    clock: tuple[int, ...] = ()
    if time := _TIME.search(value):
        hour = int(time[1]) % 12 + 12 * (time[4].lower() == "p") if time[4] else int(time[1])
        clock, value = (hour, int(time[2]), int(time[3] or 0)), value[: time.start()].rstrip(" ,")
        if hour > 24 or clock[1] > 59:
            return None
    if not value:
        return Moment(None, None, None, *clock)
    try:
        year, month, day = _calendar(value, order, months)
        date(year, month, 1 if day is None else day)
    except ValueError:
        return None
    return Moment(year, month, day, *clock)


def _calendar(value: str, order: str, months: Names) -> tuple[int, int, int | None]:
    if numeric := _NUMERIC.fullmatch(value):
        first, second, third = numeric.groups()
        if len(first) == 4:
            return int(first), int(second), int(third) if third else None
        day, month = (first, second) if order == "day first" else (second, first)
        return _year(third or ""), int(month), int(day)
    words = regex.findall(r"\p{L}{3,}", value.casefold())
    (named,) = {
        number
        for names, word in product((months, _ENGLISH), words)
        for number, name in enumerate(names, 1)
        if name.casefold().startswith(word) or (names is _ENGLISH and word[:3] == name)
    }
    if short := _SHORT_YEAR.fullmatch(value):
        return _year(short[2]), named, int(short[1])
    *days, digits = sorted(regex.findall(r"\d+", value), key=len)
    if len(digits) != 4 or len(days) > 1 or len(words) > 2:
        raise ValueError(value)
    return int(digits), named, int(days[0]) if days else None


def _year(digits: str) -> int:
    """Two digits are a year from 1969 to 2068, as in POSIX."""
    return 1969 + (int(digits) - 69) % 100 if len(digits) == 2 else int(digits)


class Date(Rendering, frozen=True):
    pattern: str = ""  # Such as "{d} {month} {y}".
    cell_order: Literal["day first", "month first"] = "day first"
    months: Names = ()
    weekdays: Names = ()
    periods: Names = ()
    ordinals: tuple[str | None, ...] = ()  # What follows each day of the month, where that is known.

    def write(self, value: str) -> str | None:
        if not (moment := moment_of(value, self.cell_order, self.months)):
            return None
        if moment.minute and "{MM}" not in self.pattern and "{h" in self.pattern.lower():
            return None
        parts = self.parts(moment)
        try:
            return regex.sub(r"\{(\w+)\}", lambda name: parts[name[1]], self.pattern)
        except KeyError:
            return None

    def parts(self, moment: Moment) -> dict[str, str]:
        year, month, day, hour, minute, second = moment
        parts: dict[str, str] = {}
        if year and month:
            parts |= {"y": str(year), "yy": f"{year % 100:02}", "m": str(month), "mm": f"{month:02}"}
            if self.months:
                parts["month"] = self.months[month - 1]
        if year and month and day:
            ending = self.ordinals[day - 1] if self.ordinals else ""
            parts["dd"] = f"{day:02}"
            if ending is not None:
                parts["d"] = f"{day}{ending}"
            if self.weekdays:
                parts["weekday"] = self.weekdays[date(year, month, day).weekday()]
        if hour is not None:
            twelve = (hour - 1) % 12 + 1
            parts |= {"H": str(hour), "HH": f"{hour:02}", "MM": f"{minute:02}", "SS": f"{second:02}"}
            parts |= {"h": str(twelve), "hh": f"{twelve:02}"}
            if self.periods:
                parts["period"] = self.periods[hour % 24 // 12]
        return parts


def date_renderings(examples: ValueExamples) -> Iterator[Date]:
    for order in ("day first", "month first"):
        read = [(moment, text) for value, text in examples if (moment := moment_of(value, order))]
        if not read or (order == "month first" and not any(regex.match(r"\d\d?\D", v) for v, _ in examples)):
            continue
        base, locale = _with_names(Date(cell_order=order), read)
        for named in dict.fromkeys((base, _with_ordinals(base, read, locale))):
            found = Counter(p for moment, text in read for p in dict.fromkeys(_patterns(named, moment, text)))
            for pattern, _ in sorted(found.most_common(4 * USUAL), key=lambda entry: _preference(entry[0])):
                unused = (name for name in _NAMED if f"{{{name}}}" not in pattern)
                yield replace(named, pattern=pattern, **{f"{name}s": () for name in unused})


def _preference(pattern: str) -> list[int]:
    return [list(_PARTS).index(name) for name in regex.findall(r"\{(\w+)\}", pattern)]


def _patterns(named: Date, moment: Moment, text: str) -> Iterator[str]:
    """Every run of the moment's parts that stand close together in the text."""
    places = sorted(
        (*match.span(), name)
        for name, part in named.parts(moment).items()
        for match in list(_standing(part).finditer(text))[:USUAL]
    )

    def runs(pattern: str, end: int, told: frozenset[str]) -> Iterator[str]:
        has_twelve_hours = "{h" in pattern
        is_telling = pattern in ("{y}", "{month}", "{d}") or len(told) > 1  # As in "from 3 to 8 May".
        if is_telling and has_twelve_hours == ("p" in told):
            yield pattern
        for start, stop, name in places:
            gap = text[end:start]
            if pattern.endswith("d}") and gap.rstrip(" ,") and _ORDINAL.match(gap) and gap != "T":
                continue  # That ending is this day's alone.
            if 0 <= start - end <= _LONGEST_GAP and _PARTS[name] not in told and not _NOT_A_GAP.search(gap):
                yield from runs(f"{pattern}{gap}{{{name}}}", stop, told | {_PARTS[name]})

    for _, end, name in places:
        yield from runs(f"{{{name}}}", end, frozenset([_PARTS[name]]))


@lru_cache(maxsize=1 << 12)
def _standing(part: str) -> regex.Pattern[str]:
    alike = r"\d" if part[0].isdecimal() else r"\p{LC}"
    return regex.compile(rf"(?<!{alike}){regex.escape(part)}(?!{alike})")


def _with_names(base: Date, read: list[tuple[Moment, str]]) -> tuple[Date, Any]:
    """With the names that most texts use, and of those the longest. The commonest languages win ties."""
    best: dict[str, tuple[tuple[int, int], Names, Any]] = dict.fromkeys(_NAMED, ((0, 0), (), None))
    goal = "month" if any(moment.month for moment, _ in read) else "period"
    # Languages may differ in one name, so every month has its share of the dates that are tried.
    spread = {(one[0].month, place % USUAL if one[0].month else place): one for place, one in enumerate(read)}
    tried = list(spread.values())[:_TRIED]
    numbered = replace(base, **{f"{part}s": tuple(map(str, range(12))) for part in _NAMED})
    parts = [(numbered.parts(moment), text) for moment, text in tried]
    wanted = {part: [(int(own[part]), text) for own, text in parts if part in own] for part in _NAMED}
    for language in _languages():
        locale, choices = _names_in(language)
        for part, names in choices:
            words = [(names[number], text) for number, text in wanted[part]]
            found = [word for word, text in words if word and word in text and _standing(word).search(text)]
            fit = len(found), len("".join(found))
            # A name or two may be there by chance, as Sunday's 日 ends every Chinese date.
            if fit > best[part][0] and len(set(found)) > HALF * len({word for word, _ in words}):
                best[part] = fit, names, locale
        (count, _), names, _ = best[goal]
        may_go_on = any(f"{name}." in text for name in names for _, text in tried)
        if count == len(tried) and not may_go_on:
            break
    return replace(base, **{f"{part}s": names for part, (_, names, _) in best.items()}), best["month"][2]


def _with_ordinals(base: Date, read: list[tuple[Moment, str]], locale: Any) -> Date:
    if not locale:
        return base
    endings: dict[str, Counter[str]] = defaultdict(Counter)
    for moment, text in read:
        for match in regex.finditer(rf"(?<![\d:]){moment.day}(?![\d:])", text):
            ending = _ORDINAL.match(text, match.end())
            endings[locale.ordinal_form(moment.day)][ending[0] if ending else ""] += 1
    usual = {form: counts.most_common(1)[0][0] for form, counts in endings.items()}
    if not any(usual.values()):
        return base
    return replace(base, ordinals=tuple(usual.get(locale.ordinal_form(day)) for day in range(1, 32)))


@cache
def _languages() -> list[str]:
    from babel.localedata import locale_identifiers

    regions = Counter(name.partition("_")[0] for name in sorted(locale_identifiers()) if name != "root")
    return [language for language, _ in regions.most_common()]


@cache
def _names_in(language: str) -> tuple[Any, list[tuple[str, Names]]]:
    from babel import Locale

    locale, choices = Locale(language), [("period", names) for names in _PERIODS]
    for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
        months, days, periods = (t[context][width] for t in (locale.months, locale.days, locale.day_periods))
        choices += [
            ("month", tuple(months[number] for number in range(1, 13))),
            ("weekday", tuple(days[number] for number in range(7))),
        ]
        if "am" in periods:
            choices.append(("period", (periods["am"], periods["pm"])))
    cases: tuple[Case, ...] = ("typed", "capital", "lower")
    varied = (
        (part, tuple(in_case(name, case).rstrip(stop) for name in names))
        for (part, names), case, stop in product(choices, cases, ("", "."))
        if not regex.search(r"\d", names[0])
    )
    return locale, list(dict.fromkeys(varied))
