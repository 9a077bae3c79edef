"""The numbers in running text, in digits or words, each with its sign, scale and unit."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from nlgtool.auditing.units import unit_key, units_in
from nlgtool.text.scripts import UNSPACED
from nlgtool.text.words import SIGN
from nlgtool.values.numbers import quantity_of

_DIGITS = r"\d{1,3}(?:[ \u00a0\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*"
_TOKEN = regex.compile(
    rf"(?:(?P<sign>{SIGN}|\bminus )?(?P<currency>\p{{Sc}}|\b[A-Z]{{3}}(?= ?\d))? ?)"
    rf"(?<![[\p{{L}}\d]--[x{UNSPACED}]])(?P<digits>{_DIGITS})|(?P<word>\p{{L}}+)",
    regex.V1,
)
_NEXT = regex.compile(r"[ \u00a0\u202f-]?((?:° ?)?[\p{L}\p{Sc}%²]+(?:/\p{L}+)?)")
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "bn": 1e9, "b": 1e9}
_LONGEST_NAME = 3  # In words, of a unit or a number.


class Numeral(NamedTuple):
    start: int
    end: int  # After its scale and unit.
    readings: tuple[tuple[float, float], ...]  # Each amount that it may be, with the step of its last digit.
    unit: str | None
    is_spelled: bool

    @property
    def amount(self) -> float:
        return self.readings[0][0]


@lru_cache(maxsize=1 << 14)
def numerals_in(text: str, language: str) -> list[Numeral]:
    found, reached = [], 0
    for token in _TOKEN.finditer(text):
        if token.start() >= reached and (numeral := _spelled(token, language) or _written(token, language)):
            found.append(numeral := _with_what_follows(numeral, text, language))
            reached = numeral.end
    return found


def _written(token: regex.Match[str], language: str) -> Numeral | None:
    quantities = (quantity_of(token["digits"] or "", point) for point in _points(language))
    amounts = [quantity.amount for quantity in quantities if quantity]
    # Only a language with the other decimal mark leaves 1.200 in doubt.
    amounts = amounts[:1] if _points(language)[0] == "." else amounts
    sign, unit = -1 if token["sign"] else 1, units_in(language).get(unit_key(token["currency"] or ""))
    readings = tuple((sign * float(one), 10.0 ** int(one.as_tuple().exponent)) for one in amounts)
    start = token.start("sign" if token["sign"] else "currency" if unit else "digits")
    return Numeral(start, token.end(), readings, unit, False) if readings else None


def _spelled(token: regex.Match[str], language: str) -> Numeral | None:
    numbers, openings = _number_words(language)
    if (token["word"] or "").casefold() not in openings:
        return None
    sign = -1 if token.string.endswith("minus ", 0, token.start()) else 1
    for name, end in reversed(list(_following(token.string, token.start()))):
        if name in numbers:
            return Numeral(token.start(), end, ((sign * numbers[name], 1.0),), None, True)
    return None


def _with_what_follows(numeral: Numeral, text: str, language: str) -> Numeral:
    following, units = list(_following(text, numeral.end)), units_in(language)
    if following and (scale := _scales(language).get(following[0][0])):
        scaled = tuple((amount * scale, step * scale) for amount, step in numeral.readings)
        return _with_what_follows(numeral._replace(end=following[0][1], readings=scaled), text, language)
    if following and (scale := _SHORT_SCALES.get(following[0][0])):
        scaled = tuple((amount * scale, step * scale) for amount, step in numeral.readings)
        numeral = numeral._replace(readings=numeral.readings + scaled)
    for name, end in reversed(following):
        if name in units and not numeral.unit:
            return numeral._replace(end=end, unit=units[name])
    return numeral


def _following(text: str, start: int) -> Iterator[tuple[str, int]]:
    """The next word, the next two and so on, each with where it ends."""
    name = ""
    for _ in range(_LONGEST_NAME):
        if not (match := _NEXT.match(text, start)):
            return
        yield (name := name + unit_key(match[1])), (start := match.end())


@cache
def _points(language: str) -> tuple[str, str]:
    from babel.numbers import get_decimal_symbol

    return (",", ".") if get_decimal_symbol(language) == "," else (".", ",")


@cache
def _number_words(language: str) -> tuple[dict[str, int], set[str]]:
    """Those up to 99, and the words that open them. One is left out, since it is also an article."""
    from unicode_rbnf import RbnfEngine

    with suppress(ValueError):
        engine = RbnfEngine.for_language(language)
        names = {
            name: n for n in (0, *range(2, 100)) for name in engine.format_number(n).text_by_ruleset.values()
        }
        names = {name: number for name, number in names.items() if not regex.search(UNSPACED, name)}
        openings = {regex.split(r"[ -]", name)[0].replace("\u00ad", "").casefold() for name in names}
        return {unit_key(name): number for name, number in names.items()}, openings
    return {}, set()


@cache
def _scales(language: str) -> dict[str, float]:
    from babel.numbers import format_compact_decimal

    scales = {"hundred": 1e2, "dozen": 12.0} if language == "en" else {}
    for scale in (10**power for power in range(12, 2, -1)):
        for count in (1, 2, 5):
            written = format_compact_decimal(count * scale, format_type="long", locale=language)
            if regex.findall(r"\d+", written) == [str(count)] and unit_key(written):
                scales[unit_key(written)] = scale
    return scales
