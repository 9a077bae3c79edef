"""The quantities in running text, each read whole: "under €20k", "6 ft 2 in", "-25 to -18 °C"."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from typing import Literal, NamedTuple

import regex

from nlgtool.text.scripts import UNSPACED
from nlgtool.values.number_words import Bound, number_words
from nlgtool.values.numerals import Numeral, Value, numerals_in
from nlgtool.values.units import NO_UNITS, RATIO, Units, converted, dimension_of, units_named, unknown_unit

_SPACE = r"[ \u00a0\u202f]"
_NAME = regex.compile(
    rf"(?:{_SPACE}|-|(?<=\b\p{{L}}{{2,3}})\. |(?<=\p{{L}}) d[e'’] ?(?=\p{{L}}))?({UNSPACED}|\p{{Sc}}|[%‰″′℃℉]"
    rf"|(?:° ?)?[[\p{{L}}\p{{M}}]--{UNSPACED}]+(?:[²³]|(?<=m)[23]\b)?(?:/\p{{L}}+)?|°)",
    regex.V1,
)
_CURRENCY = regex.compile(rf"(\b\p{{Lu}}{{1,2}}\p{{Sc}}|\p{{Sc}}|\b\p{{Lu}}{{3}}|\bkr\.?){_SPACE}?$")
_SYMBOL = regex.compile(r"\p{Ll}{0,2}\p{Lu}{1,3}\p{Ll}?(?<=\w\w)(?<!\b\p{Lu}\p{Ll})")  # IU, mAh or dB.
_INCHES = regex.compile(r"""(?<=^[^"]*(?:"[^"]*"[^"]*)*)\"|”|''|'(?= ?\d)""")
_LONGEST_NAME = 5  # Of a unit, in words or in the characters of an unspaced script.
_LONGEST_BOUND = 20  # In characters.
# These follow a number as plain words more often than as units.
_ALSO_WORDS = frozenset("in a s c f real mark marks sum som sol won top all try mad pen bob gel".split())  # noqa: SIM905
_COMPOUNDING = ("duration", "length", "mass")


class Part(NamedTuple):
    """One number with its unit. "2 hours 15 minutes" has two."""

    start: int
    unit_start: int
    end: int
    number: float
    units: Units


class Amount(NamedTuple):
    start: int
    end: int
    values: tuple[Value, ...]  # Likeliest first. Those of a compound are in its last unit.
    units: Units
    form: Literal["digits", "words", "fraction"]
    parts: tuple[Part, ...]
    scale: float = 1
    bound: Bound = "exactly"
    opens_range: bool = False

    @property
    def amount(self) -> float:
        return self.values[0].amount


@lru_cache(maxsize=1 << 12)
def amounts_in(text: str, language: str) -> list[Amount]:
    found: list[Amount] = []
    for numeral in numerals_in(text, language):
        if found and numeral.start < found[-1].end:
            continue
        amount = _with_unit(numeral, text, language)
        if found and (whole := _compound(found[-1], amount, text, language)):
            found[-1] = whole
            continue
        if found and text[found[-1].end : amount.start].strip() in number_words(language).range_links:
            found[-1] = _opening(found[-1], amount)
        found.append(amount._replace(bound=_bound(amount, text, language)))
    return found


def is_also_a_word(name: str) -> bool:
    return name in _ALSO_WORDS


def _with_unit(numeral: Numeral, text: str, language: str) -> Amount:
    start, end, values, form, scale = numeral
    inside = regex.search(r"\p{Sc}", text[start:end])  # As in -$5.
    before = _CURRENCY.search(text, max(0, start - len("CHF ")), start)
    named = units_named(inside[0] if inside else before[1] if before else "", language)
    if units := frozenset(unit for unit in named if dimension_of(unit) == "currency"):
        start = before.start() if before and not inside else start
    if short := _short_scale(text, end, language, is_money=bool(units)):
        factor, after, is_sure = short
        scaled = tuple(value.times(factor) for value in values)
        values, end, scale = (scaled, after, factor) if is_sure else (values + scaled, end, scale)
    unit_start = end
    if not units:
        units, end = _unit_after(text, end, language)
    if not units and form == "fraction":
        units = frozenset([RATIO])
    return Amount(
        start, end, values, units, form, (Part(start, unit_start, end, values[0].amount, units),), scale
    )


def _short_scale(text: str, start: int, language: str, is_money: bool) -> tuple[float, int, bool] | None:
    """Its size, its end, and whether it can be nothing else: €20m is millions, and 20m may be metres."""
    name = _NAME.match(text, start)
    if not name or not (factor := number_words(language).short_scales.get(name[1].casefold())):
        return None
    return (
        factor,
        name.end(),
        is_money
        or _has_a_currency(text, name.end(), language)
        or not units_named(name[1], language)
        or name[1] == "M",
    )


def _has_a_currency(text: str, start: int, language: str) -> bool:
    return "currency" in map(dimension_of, _unit_after(text, start, language)[0])


def _unit_after(text: str, start: int, language: str) -> tuple[Units, int]:
    """The longest name that follows, and where it ends."""
    if text[start : start + 1] in "\"”'" and (mark := _INCHES.match(text, start)):
        return frozenset(["length-foot" if mark[0] == "'" else "length-inch"]), mark.end()
    names: list[regex.Match[str]] = []
    while len(names) < _LONGEST_NAME and (name := _NAME.match(text, names[-1].end() if names else start)):
        names.append(name)
    for count in range(len(names), 0, -1):
        written, end = "".join(name[1] for name in names[:count]), names[count - 1].end()
        is_a_word = (
            is_also_a_word(written) and regex.match(r" \w", text[end : end + 2]) and text[start] == " "
        )
        is_split = count > 1 and len(names[0][1]) == 1 and names[0][1].isascii()  # "5 m in" are no minutes.
        if (units := units_named(written, language)) and not is_a_word and not is_split:
            return units, end
    if names and _SYMBOL.fullmatch(names[0][1]):
        return unknown_unit(names[0][1]), names[0].end()
    return NO_UNITS, start


def _compound(first: Amount, second: Amount, text: str, language: str) -> Amount | None:
    """The two as one, if the second is less than one of the first's unit."""
    if text[first.end : second.start].strip(" ,\u00a0") not in ("", *number_words(language).links):
        return None
    for large, (small, end) in product(sorted(first.units), _smaller_units(first, second, text)):
        size = converted(1, large, small) if dimension_of(large) in _COMPOUNDING else None
        if size and size > 1 and abs(size - round(size)) < 1e-6 and 0 <= second.amount < size:
            total = Value(first.amount * round(size) + second.amount, second.values[0].step)
            units = frozenset([small])
            parts = (*first.parts, second.parts[0]._replace(end=end, units=units))
            return first._replace(end=end, values=(total,), units=units, parts=parts)
    return None


def _smaller_units(first: Amount, second: Amount, text: str) -> Iterator[tuple[str, int]]:
    """After feet a bare number is inches, and after hours an m is minutes."""
    if "duration-hour" in first.units and text[second.parts[0].unit_start : second.end].strip() == "m":
        yield "duration-minute", second.end
    yield from ((unit, second.end) for unit in sorted(second.units))
    if "length-foot" in first.units and not second.units:
        yield "length-inch", second.end + len(" in") * text.startswith(" in ", second.end)


def _opening(first: Amount, last: Amount) -> Amount:
    """A range's first number may share the unit and the scale of its last: "42–55k"."""
    is_open = first.scale == 1 and first.amount * last.scale <= last.amount
    scaled = tuple(value.times(last.scale) for value in first.values) if is_open else ()
    values = tuple(dict.fromkeys(scaled + first.values))
    is_shared = not first.units and last.parts[0].unit_start < last.end
    return first._replace(values=values, units=last.units if is_shared else first.units, opens_range=True)


def _bound(amount: Amount, text: str, language: str) -> Bound:
    if regex.match(r"\+(?!\d)|以上| or more\b", text[amount.end : amount.end + _LONGEST_BOUND]):
        return "at least"
    if regex.match(r"以下|以内| or (?:less|fewer)\b", text[amount.end : amount.end + _LONGEST_BOUND]):
        return "at most"
    before = _bounds(language).search(text[max(0, amount.start - _LONGEST_BOUND) : amount.start])
    return number_words(language).bounds.get(before[1].casefold(), "about") if before else "exactly"


@cache
def _bounds(language: str) -> regex.Pattern[str]:
    names = list(number_words(language).bounds)
    return regex.compile(rf"(?i)(?<![\w--{UNSPACED}])(\L<names>){_SPACE}?$", regex.V1, names=names)
