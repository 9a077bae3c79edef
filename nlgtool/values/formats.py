"""A rendering as a person writes it in a phrasebook: `#,##0.00`, `d MMMM yyyy`, `1, 2 and 3` or `lower`.

What such a pattern cannot say follows it as options, as in `1, 2 and 3|cell_mark=";"`.
"""

import json
from functools import lru_cache
from typing import Any, NamedTuple, get_args

import msgspec
import regex

from nlgtool.errors import UserError, unknown
from nlgtool.values.dates import Date
from nlgtool.values.learn import AnyRendering
from nlgtool.values.lists import Listing
from nlgtool.values.names import Inflected, NamePart
from nlgtool.values.numbers import Number
from nlgtool.values.rendering import CASES, Typed

QUOTED = r'"(?:[^"\\]|\\.)*"'
_PART = regex.compile(rf'(?:{QUOTED}|[^|"])+')
_LIST = regex.compile(r"1(\D+)2(\D+)3")
_ENDING = regex.compile(r"-(\w+) > -?(\w*|\?)(?:, |$)")
_ENDINGS = regex.compile(f"(?:{_ENDING.pattern})+")
_NUMBER = regex.compile(
    r"(?P<before>[^#0]*)(?:#(?P<group>[^#0])(?P<middle>##(?P=group))?##)?#*0"
    r"(?:(?P<point>[.,٫])(?P<decimals>\*|[0#]+))?(?P<after>[^#0]*)"
)
_DATE_PART = regex.compile(r"'([^']*)'|([a-zA-Z])\2*")
_DATE_PARTS = {"y": "yyyy", "yy": "yy", "d": "d", "dd": "dd", "m": "M", "mm": "MM", "month": "MMMM"}
_DATE_PARTS |= {"weekday": "EEEE", "H": "H", "HH": "HH", "h": "h", "hh": "hh", "MM": "mm", "SS": "ss"}
_DATE_PARTS |= {"period": "a"}
_DATE_LETTERS = {letters: part for part, letters in _DATE_PARTS.items()}
_DATE_LETTERS |= {"MMM": "month", "EEE": "weekday", "dddd": "weekday", "ddd": "weekday"}
_NAME_PARTS = ("first word", "last word", "head", "after an article")
_KINDS = {kind.__struct_config__.tag: kind for kind in get_args(AnyRendering)}
_EXAMPLES = "such as #,##0.00, d MMMM yyyy, 1, 2 and 3, or lower"


class Format(NamedTuple):
    rendering: AnyRendering
    before: str = ""  # A number's pattern may have a currency or a unit around it.
    after: str = ""


@lru_cache(maxsize=1 << 10)
def parse_format(text: str) -> Format:
    pattern, *parts = [part.strip() for part in _PART.findall(text)] or ["typed"]
    options = dict(map(_option, parts))
    settings, before, after = _settings(pattern, str(options.pop("lang", "en")))
    for name in options.keys() - set(known := _KINDS[settings["kind"]].__struct_fields__):
        raise unknown("option", name, known)
    try:
        return Format(msgspec.convert(msgspec.to_builtins(settings) | options, AnyRendering), before, after)
    except msgspec.ValidationError as error:
        raise UserError(f"the format '{text}' cannot be read: {error}") from error


@lru_cache(maxsize=1 << 10)
def format_of(rendering: AnyRendering) -> str:
    """Empty for a value as it is typed."""
    if rendering == Typed():
        return ""
    pattern = _pattern(rendering)
    if not pattern or pattern != pattern.strip() or regex.search(r'[|"{}\n\\]', pattern):
        pattern = str(rendering.__struct_config__.tag)
    settings, options = _settings(pattern, "en")[0], []
    for field in msgspec.structs.fields(rendering):
        if (value := getattr(rendering, field.name)) != settings.get(field.name, field.default):
            options.append(value if field.name == "case" else f"{field.name}={_as_json(value)}")
    return "|".join((pattern, *options))


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _option(text: str) -> tuple[str, Any]:
    name, has_value, value = (part.strip() for part in text.partition("="))
    if not has_value:
        return "case", name
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _settings(pattern: str, language: str) -> tuple[dict[str, Any], str, str]:
    if pattern in CASES:
        return {"kind": "typed", "case": pattern}, "", ""
    if pattern in _KINDS or pattern in _NAME_PARTS:
        return {"kind": pattern} if pattern in _KINDS else {"kind": "part", "which": pattern}, "", ""
    if _ENDINGS.fullmatch(pattern):
        return {"kind": "inflected", "changes": Inflected.of(dict(_ENDING.findall(pattern))).changes}, "", ""
    if items := _LIST.fullmatch(pattern):
        between, last = items.groups()
        pair = regex.sub(r"^,(?= \w)", "", last)
        return {"kind": "listing", "cell_mark": None, "between": between, "last": last, "pair": pair}, "", ""
    if number := _NUMBER.fullmatch(pattern):
        return _number_settings(number), number["before"], number["after"]
    return _date_settings(pattern, language), "", ""


def _number_settings(number: regex.Match[str]) -> dict[str, Any]:
    decimals, group = number["decimals"] or "", number["group"] or ""
    return {
        "kind": "number",
        "group": group,
        "group_size": 2 if number["middle"] else 3,
        "point": number["point"] or ("," if group == "." else "."),
        "places": None if decimals == "*" else decimals.count("0"),
        "rounds": not decimals.strip("0"),
        "scale": 2 * ("%" in number["after"]),
    }


def _date_settings(pattern: str, language: str) -> dict[str, Any]:
    from babel import Locale, UnknownLocaleError

    has_hours, used = bool(regex.search("[hH]", regex.sub("'[^']*'", "", pattern))), set[str]()

    def part(found: regex.Match[str]) -> str:
        if found[1] is not None:
            return found[1] or "'"
        # Spreadsheets take capitals and small letters alike, and m for the month unless hours are near.
        letters = found[0].upper() if found[2] == "m" and not has_hours else found[0]
        if (letters := letters.lower() if found[2] in "YD" else letters) not in _DATE_LETTERS:
            raise UserError(f"'{pattern}' is no format, {_EXAMPLES}")
        used.add(letters)
        return f"{{{_DATE_LETTERS[letters]}}}"

    settings: dict[str, Any] = {"kind": "date", "pattern": _DATE_PART.sub(part, pattern)}
    if not used:
        raise UserError(f"'{pattern}' is no format, {_EXAMPLES}")
    try:
        locale = Locale.parse(language.replace("-", "_"))
    except (ValueError, UnknownLocaleError) as error:
        raise UserError(f"lang takes a language's code, such as de, not '{language}'") from error
    for letters in used:
        width = "abbreviated" if len(letters) == 3 else "wide"
        if _DATE_LETTERS[letters] == "month":
            settings["months"] = tuple(locale.months["format"][width][month] for month in range(1, 13))
        elif _DATE_LETTERS[letters] == "weekday":
            settings["weekdays"] = tuple(locale.days["format"][width][day] for day in range(7))
    return settings | ({"periods": ("am", "pm")} if "a" in used else {})


def _pattern(rendering: AnyRendering) -> str:
    match rendering:
        case Typed(case=case) | NamePart(which=case):
            return case
        case Listing(between=between, last=last) if _LIST.fullmatch(pattern := f"1{between}2{last}3"):
            return pattern
        case Inflected():
            return ", ".join(f"-{old} > {'-' * (new != '?')}{new}" for old, new in rendering.endings.items())
        case Number(group=group, places=places):
            whole = f"#{group}{f'##{group}' * (rendering.group_size == 2)}##0" if group else "0"
            decimals = "*" if places is None else "0" * places + "#" * (not rendering.rounds)
            return whole + (rendering.point + decimals if decimals else "")
        case Date(pattern=pattern) if "'" not in pattern and (
            "{MM}" not in pattern or "{h" in pattern.lower()
        ):
            pattern = regex.sub(
                r"\{(\w+)\}|[a-zA-Z]+", lambda one: _DATE_PARTS[one[1]] if one[1] else f"'{one[0]}'", pattern
            )
            return "" if regex.search(r"[#\d]|([a-zA-Z])\1{4}", pattern) else pattern
    return ""
