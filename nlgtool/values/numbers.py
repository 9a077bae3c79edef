"""Numbers: reading a cell's amount and unit, and writing them as the texts do."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import regex
from msgspec.structs import replace

from nlgtool.text.words import EXPONENT
from nlgtool.values.digits import DIGITS, GROUPING, amount_of, without_marks
from nlgtool.values.rendering import Rendering, ValueExamples

_CELL = regex.compile(
    rf"(?P<sign>[-−+]?)(?P<before>\p{{Lu}}{{0,2}}\p{{Sc}} ?|\p{{Lu}}{{3}} )?(?P<sign>[-−+]?)"
    rf"(?P<digits>\d[\d.,٫{GROUPING}]{{0,30}}(?<=\d))(?P<exponent>{EXPONENT})?"
    rf"(?P<after>\s?[\p{{L}}\p{{Sc}}%‰°][^\d\s]{{0,11}})?"
)
_NUMERAL = regex.compile(rf"([-−–+]?)({DIGITS})")
_SCALES = (0, 2, -3, -6, -9)  # Powers of ten: as it is, a percentage, thousands, millions and billions.
_MOST_SEEDS = 3  # Formats that are tried as a start.
_ROUNDING = Context(prec=200, rounding=ROUND_HALF_UP)


class Quantity(NamedTuple):
    amount: Decimal
    before: str
    after: str

    @property
    def unit(self) -> str:
        return (self.before + self.after).strip()


@lru_cache(maxsize=1 << 14)
def quantity_of(value: str, point: str | None = None) -> Quantity | None:
    """`point` is the cell's decimal mark. Without it, a full stop is tried first."""
    if point is None:
        return quantity_of(value, ".") or quantity_of(value, ",")
    if not (cell := _CELL.fullmatch(value)):
        return None
    if (amount := amount_of(cell["digits"], point, cell["exponent"] or "")) is None:
        return None
    amount = amount.copy_negate() if "".join(cell.captures("sign")).strip("+") else amount
    return Quantity(amount, cell["before"] or "", cell["after"] or "")


class Number(Rendering, frozen=True):
    cell_point: str = "."
    point: str = "."
    group: str = ""
    grouped_from: int = 4  # Digits. Spanish has 1200 but 12.000.
    group_size: int = 3  # Of all groups but the last. India has 12,00,000.
    places: int | None = None  # The fewest decimals. None keeps the cell's.
    rounds: bool = False  # Whether `places` is also the most.
    pads_whole: bool = True
    scale: int = 0
    minus: str = "-"
    plus: str = ""
    zero: str = "0"
    units: tuple[str, ...] = ()  # If any, the cell has one of these, and the text puts it in its own words.

    def write(self, value: str) -> str | None:
        quantity = quantity_of(value, self.cell_point)
        if not quantity or (self.units and quantity.unit not in self.units):
            return None
        amount = quantity.amount.scaleb(self.scale, _ROUNDING)
        if self.scale < 0 and abs(amount) < 1:
            return None
        if self.rounds:
            amount = _rounded(amount, self.places or 0)
        whole, _, decimals = f"{amount.copy_abs():f}".partition(".")
        if self.places is not None:
            decimals = decimals.rstrip("0")
            decimals = decimals.ljust(self.places, "0") if decimals or self.pads_whole else ""
        if len(whole) >= self.grouped_from:
            whole = self.group.join(regex.split(rf"(?<=\d)(?=(?:\d{{{self.group_size}}})*\d{{3}}$)", whole))
        digits = (whole + self.point + decimals if decimals else whole).translate(_script(self.zero))
        sign = self.minus if amount < 0 else self.plus if amount else ""
        return sign + (digits if self.units else quantity.before + digits + quantity.after)


def number_renderings(examples: ValueExamples) -> Iterator[Number]:
    """Each starts as the format of one numeral, and changes a trait at a time to explain more of them."""
    seeds = Counter(seed for value, text in examples for seed in set(_formats(value, text)))
    units = tuple(sorted({q.unit for value, _ in examples if (q := quantity_of(value)) and q.unit}))
    # Of equals the first wins, so each list opens with what loses least.
    traits: dict[str, list[Any]] = {
        "places": [None, *sorted({seed.places or 0 for seed in seeds} | {0})],
        "rounds": [False, True],
        "pads_whole": [True, False],
        "group": sorted({seed.group for seed in seeds} | {""}),
        "grouped_from": [4, 5],
        "group_size": [3, 2],
        "cell_point": [".", ","],
        "minus": ["-", "−", "–", ""],
        "plus": ["", "+"],
    }
    ranked = sorted(seeds, key=lambda seed: (-seeds[seed], seed.rounds, abs(seed.scale), repr(seed)))
    for seed, own_units in product(ranked[:_MOST_SEEDS], {(): 0, units: 0}):
        best = replace(seed, units=own_units)
        for name, options in [*traits.items()] * 2:
            best = max((_with(best, name, option) for option in options), key=lambda f: _fit(f, examples))
        yield best


def _with(number: Number, name: str, option: object) -> Number:
    changed = replace(number, **{name: option})
    is_clash = changed.group == changed.point
    return replace(changed, point="," if changed.group == "." else ".") if is_clash else changed


def _fit(number: Number, examples: ValueExamples) -> float:
    """How many texts have it as a numeral of its own. A sign in the text counts too."""
    fit = 0.0
    for value, text in examples:
        if (form := number.write(value)) and form in text:
            sign, digits = _numerals(form)[0]
            fit += any(digits == other for _, other in _numerals(text)) + ((sign, digits) in _numerals(text))
    return fit


def _formats(value: str, text: str) -> Iterator[Number]:
    """Those in which the value would be one of the text's numerals."""
    for cell_point, scale in product(".,", _SCALES):
        if not (quantity := quantity_of(value, cell_point)):
            continue
        amount = quantity.amount.copy_abs().scaleb(scale, _ROUNDING)
        if scale < 0 and amount < 1:  # Any zero in the text would pass for so many millions.
            continue
        for _, numeral in _numerals(text):
            marks, digits = regex.findall(r"\D", numeral), without_marks(numeral)
            for places in {0, len(regex.split(r"[.,٫]", numeral)[-1]) % len(numeral)}:
                if places < 9 and (shown := Decimal(digits).scaleb(-places)) == _rounded(amount, places):
                    group = marks[0] if len(marks) > bool(places) else ""
                    point = marks[-1] if places else "." if group in ",'’" else ","
                    zero = chr(ord(numeral[0]) - unicodedata.decimal(numeral[0]))
                    rounds = shown != amount
                    size = 2 if group and regex.search(r"\D\d\d\D", numeral) else 3
                    yield Number(cell_point, point, group, 4, size, places, rounds, scale=scale, zero=zero)


@lru_cache(maxsize=1 << 11)
def _numerals(text: str) -> list[tuple[str, str]]:
    return _NUMERAL.findall(text)


def _rounded(amount: Decimal, places: int) -> Decimal:
    return amount.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)


@lru_cache
def _script(zero: str) -> dict[int, int]:
    return {ord("0") + digit: ord(zero) + digit for digit in range(10)}
