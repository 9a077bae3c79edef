"""A workbook's value as Excel shows it under its number format. What cannot be rendered is refused."""

import locale
import operator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import regex

from nlgtool.errors import UserError

_TOKEN = regex.compile(
    r'"(?P<text>[^"]*)"|\\(?P<text>.)|\[\$(?P<text>[^\]-]*)(?:-(?P<locale>[^\]]*))?\]|[_*].'
    r"|\[(?P<test>[<>=]+)(?P<limit>-?[\d.]+)\]"
    r"|\[(?i:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]"
    r"|(?P<code>(?i:general|\[(?:h+|m+|s+)\]|am/pm|a/p|y+|m+|d+|h+|s+|e[+-])|[0#?.,%/@;])|"
    r"(?P<unknown>\[[^\]]*\]|[begnBEGN]|(?i:a{3,})|上午/下午)"
    r"|(?P<text>.)",
    regex.DOTALL,
)
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACES = ("0", "#", "?")
# Excel shows these in the reader's own date style, which the file does not tell.
_SYSTEM_DATES = ("mm-dd-yy", "m/d/yy h:mm", "[$-F800]", "[$-x-sysdate]")
_SIGN_MARK = regex.compile(r"(?<!\dE)[^\w\s\p{Sc}%‰°.,/]", regex.IGNORECASE)
_ZERO_AS_DASH = regex.compile(r"\p{Sc}?\s*[-–—]\s*\p{Sc}?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


class _FormatPart(NamedTuple):
    code: str  # Empty for literal text.
    text: str


class _FormatSection(NamedTuple):
    parts: list[_FormatPart]
    test: tuple[str, float] | None
    language: str
    unknown: str = ""

    def checked(self) -> _FormatSection:
        if self.unknown:
            raise UserError(f"the code {self.unknown} of its number format cannot be shown here")
        return self


def as_shown(value: object, number_format: str) -> str:
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), _sections(number_format or "General")).strip()
    if isinstance(value, date | time):
        # An era's years and the like are other ways to show the same day.
        is_local = number_format.startswith(_SYSTEM_DATES) or _sections(number_format)[0].unknown
        return iso_moment(value) if is_local else _moment(value, _sections(number_format)[0]).strip()
    if isinstance(value, timedelta):
        return "-" * (value.days < 0) + _moment(abs(value), _sections(number_format)[0].checked()).strip()
    return (
        regex.sub(r"_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), str(value))
        .replace("\r\n", "\n")
        .strip()
    )


def iso_moment(value: date | time) -> str:
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


@lru_cache(maxsize=1 << 10)
def _sections(number_format: str) -> list[_FormatSection]:
    sections = [_FormatSection([], None, "en")]
    for token in _TOKEN.finditer(number_format):
        if token["code"] == ";":
            sections.append(_FormatSection([], None, "en"))
        elif token["unknown"]:
            sections[-1] = sections[-1]._replace(unknown=token["unknown"])
        elif token["test"] in _TESTS:
            sections[-1] = sections[-1]._replace(test=(token["test"], float(token["limit"])))
        elif token["code"] or token["text"]:
            sections[-1].parts.append(
                _FormatPart((token["code"] or "").lower(), token["code"] or token["text"])
            )
        if regex.fullmatch(r"[0-9A-Fa-f]{3,4}", code := token["locale"] or ""):
            code = locale.windows_locale.get(int(code, 16), "en")
        if regex.fullmatch(r"[a-z]{2,3}(?:[-_]\w+)*", code):
            sections[-1] = sections[-1]._replace(language=regex.split("[-_]", code)[0])
    return sections


def _number(amount: Decimal, sections: list[_FormatSection]) -> str:
    sections = [one for one in sections[:3] if all(part.code != "@" for part in one.parts)] or _sections(
        "General"
    )
    own, positive = _section_for(amount, sections), _section_for(abs(amount) or Decimal(1), sections)
    shown = _unsigned(abs(amount), own.checked().parts).strip()
    if not amount and _ZERO_AS_DASH.fullmatch(shown):
        return _unsigned(amount, positive.checked().parts)
    return _negative(shown, _literals(own) - _literals(positive)) if amount < 0 else shown


def _section_for(amount: Decimal, sections: list[_FormatSection]) -> _FormatSection:
    if any(section.test for section in sections):
        fitting = (s for s in sections if not s.test or _TESTS[s.test[0]](float(amount), s.test[1]))
        return next(fitting, _sections("General")[0])
    place = 1 if amount < 0 else 0 if amount else 2
    return sections[place if place < len(sections) else 0]


def _literals(section: _FormatSection) -> set[str]:
    return {character for part in section.parts if not part.code for character in part.text}


def _negative(shown: str, marks: set[str]) -> str:
    """A minus stands for the brackets, arrow or colour that mark it. Words, as in 33°S, say it themselves."""
    if not regex.search(r"\d", shown) or (any(map(str.isalpha, marks)) and marks.isdisjoint("-−(")):
        return shown
    bare = _SIGN_MARK.sub(lambda mark: "" if mark[0] in marks else mark[0], shown).strip()
    return f"-{bare}" if regex.search("[1-9]", bare) else bare


def _unsigned(amount: Decimal, parts: list[_FormatPart]) -> str:
    codes = [part.code for part in parts]
    amount = amount.scaleb(2 * codes.count("%"))
    if "general" in codes:
        return "".join(f"{amount.normalize():f}" if code == "general" else text for code, text in parts)
    if exponent := next((code for code in codes if code in ("e+", "e-")), None):
        at = codes.index(exponent)
        step = max(1, sum(code in _PLACES for code in codes[: codes.index(".") if "." in codes else at]))
        places = sum(code in _PLACES for code in codes[:at]) - step
        rounded = Context(prec=places + step, rounding=ROUND_HALF_UP).plus(amount)
        power = rounded.adjusted() // step * step if amount else 0
        sign = "-" if power < 0 else exponent[1].strip("-")
        return (
            _decimal(amount.scaleb(-power), parts[:at])
            + parts[at].text[0]
            + sign
            + _whole(abs(power), parts[at + 1 :])
        )
    if "/" in codes and codes[codes.index("/") - 1] in _PLACES:
        return _fraction(amount, "".join(part.text for part in parts))
    return _decimal(amount, parts)


def _decimal(amount: Decimal, parts: list[_FormatPart]) -> str:
    places = [at for at, part in enumerate(parts) if part.code in _PLACES]
    point = next((at for at, part in enumerate(parts) if part.code == "."), len(parts))
    last = max(places, default=len(parts))
    is_grouped = any(part.code == "," for part in parts[min(places, default=last) : min(point, last)])
    thousands = next(
        (n for n, part in enumerate(parts[last + 1 :]) if part.code != ","), len(parts[last + 1 :])
    )
    decimals = [at for at in places if at > point]
    amount = amount.scaleb(-3 * thousands).quantize(Decimal(1).scaleb(-len(decimals)), context=_ROUNDING)
    digits, tail = f"{amount:f}".partition(".")[2].rstrip("0"), ""
    for at, (code, text) in enumerate(parts[point:], point):
        if code in _PLACES:
            text = digits[decimals.index(at) :][:1] or code.strip("#?")
        if code != ",":
            tail += text
    leading = [part for part in parts[:point] if part.code != ","]
    return _whole(int(amount), leading, is_grouped, has_point=point < len(parts) and bool(places)) + tail


def _whole(amount: int, parts: list[_FormatPart], is_grouped: bool = False, has_point: bool = False) -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    places = [at for at, part in enumerate(parts) if part.code in _PLACES]
    least = len("".join(parts[at].code for at in places).lstrip("#?"))
    digits, shown = str(amount or "").zfill(least), [part.text for part in parts]
    if is_grouped:
        digits = regex.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    for at in reversed(places):
        taken = len(digits) if at == places[0] or is_grouped else 1
        shown[at], digits = digits[len(digits) - taken :] if digits else "", digits[: -taken or None]
    return "".join(shown) + digits * has_point


def _fraction(amount: Decimal, pattern: str) -> str:
    if not (parts := regex.fullmatch(r"(?:([#0?]+) +)?[#0?]+/([#?]+|[1-9]\d*)(\D*)", pattern)):
        raise UserError(f"the number format {pattern} cannot be shown here")
    if parts[2].isdecimal():
        over = int(parts[2])
        count = int((amount * over).to_integral_value(ROUND_HALF_UP))
    else:
        count, over = Fraction(amount).limit_denominator(10 ** len(parts[2]) - 1).as_integer_ratio()
    whole, count = divmod(count, over) if parts[1] else (0, count)
    if not count:
        return f"{whole}{parts[3]}"
    fraction = f"{count}/{over}{parts[3]}"
    return f"{whole} {fraction}" if whole else fraction


def _moment(value: date | time | timedelta, section: _FormatSection) -> str:
    from babel.dates import format_date

    day = value if isinstance(value, date) else date(1900, 1, 1)
    if not isinstance(value, timedelta):
        clock = value.time() if isinstance(value, datetime) else value if isinstance(value, time) else time()
        value = datetime.combine(date.min, clock) - datetime.min
    codes, seconds = [part.code for part in section.parts], value.total_seconds()
    seconds, hundredths = divmod(round(seconds * (scale := 10 ** codes.count("0"))), scale)
    timed, shown = (
        [(at, code.strip("[]")[0]) for at, code in enumerate(codes) if regex.match(r"\[?[ymdhs]", code)],
        [],
    )
    beside = {
        at: ([letter for _, letter in timed[:n][-1:]], [letter for _, letter in timed[n + 1 :][:1]])
        for n, (at, _) in enumerate(timed)
    }
    for at, (code, text) in enumerate(section.parts):
        letter, hour = code.strip("[]")[:1], seconds // 3600 % 24
        is_minute = letter == "m" and len(code) < 3 and (beside[at][0] == ["h"] or beside[at][1] == ["s"])
        if code.startswith("["):
            text = str(seconds // {"h": 3600, "m": 60, "s": 1}[letter]).zfill(len(code) - 2)
        elif code in ("am/pm", "a/p"):
            text = (text.upper() if len(code) > 3 else text).split("/")[hour // 12]
        elif letter in ("h", "s") or is_minute:
            twelve = (hour - 1) % 12 + 1 if {"am/pm", "a/p"} & set(codes) else hour
            text = str({"h": twelve, "m": seconds // 60 % 60, "s": seconds % 60}[letter]).zfill(
                min(2, len(code))
            )
        elif letter in ("y", "m", "d"):
            pattern = {
                "y": "yy" if len(code) < 3 else "yyyy",
                "m": code.upper(),
                "d": code if len(code) < 3 else "E" * min(4, len(code)),
            }
            text = format_date(day, pattern[letter], section.language)
        elif code == "0":
            text = str(hundredths).zfill(codes.count("0"))[codes[:at].count("0")]
        shown.append(text)
    return "".join(shown)
