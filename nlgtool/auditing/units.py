"""Units of measure and currencies, by the names and signs that Babel's locales give them."""

from contextlib import suppress
from functools import cache
from itertools import product

import regex

# Each unit in its dimension's first.
_SIZES: dict[str, dict[str, float]] = {
    "length": {"meter": 1.0, "millimeter": 1e-3, "centimeter": 1e-2, "kilometer": 1e3, "inch": 0.0254}
    | {"foot": 0.3048, "yard": 0.9144, "mile": 1609.344},
    "mass": {"gram": 1, "milligram": 1e-3, "kilogram": 1e3, "tonne": 1e6, "ounce": 28.3495, "pound": 453.592},
    "volume": {"liter": 1, "milliliter": 1e-3, "centiliter": 1e-2, "gallon": 3.78541},
    "area": {"square-meter": 1, "square-kilometer": 1e6, "hectare": 1e4, "square-foot": 0.092903},
    "speed": {"kilometer-per-hour": 1, "mile-per-hour": 1.609344, "meter-per-second": 3.6, "knot": 1.852},
    "duration": {"second": 1.0, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
    | {"month": 2629800.0, "year": 31557600},
    "digital": {"megabyte": 1, "kilobyte": 1e-3, "gigabyte": 1e3, "terabyte": 1e6},
    "frequency": {"hertz": 1, "megahertz": 1e6, "gigahertz": 1e9},
    "power": {"watt": 1, "kilowatt": 1e3, "horsepower": 745.7},
    "temperature": {"celsius": 1, "fahrenheit": 5 / 9},
    "concentr": {"percent": 1},
}
PERCENT = "concentr-percent"
_FREEZING = {"temperature-fahrenheit": 32}
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "INR", "KRW", "RUB", "CHF", "TRY")
_ALSO_WORDS = ("in", "a", "d", "j", "s", "y", "")


def unit_key(written: str) -> str:
    """So that `km/h` in a text and `kmh` in a column's name are one."""
    return regex.sub(r"[^\p{L}\p{Sc}%²]", "", written.casefold())


@cache
def units_in(language: str) -> dict[str, str]:
    from babel.numbers import get_currency_name, get_currency_symbol
    from babel.units import UnknownUnitError, format_unit

    names = {
        "pct": PERCENT,
        "kph": "speed-kilometer-per-hour",
        "lbs": "mass-pound",
        "sqm": "area-square-meter",
    }
    units = [f"{dimension}-{unit}" for dimension, sizes in _SIZES.items() for unit in sizes]
    for locale in dict.fromkeys((language, "en", "en_GB")):
        for length, unit, count in product(("long", "short", "narrow"), units, (1, 2, 5)):
            with suppress(UnknownUnitError):
                names.setdefault(unit_key(format_unit(count, unit, length, locale=locale)), unit)  # type: ignore[arg-type]
    for code in _CURRENCIES:
        words = [get_currency_name(code, count, language).split()[-1] for count in (1, 2)]
        for written in (code, get_currency_symbol(code, "en"), *words):
            names.setdefault(unit_key(written), f"currency-{code}")
    return {name: unit for name, unit in names.items() if name not in _ALSO_WORDS}


def are_alike(first: str, second: str) -> bool:
    """Whether they may be one unit. A pound is a weight and a currency, and $ is many dollars."""
    return first == second or {first, second} == {"mass-pound", "currency-GBP"}


def converted(amount: float, unit: str, into: str) -> float | None:
    (dimension, name), (other, target) = unit.split("-", 1), into.split("-", 1)
    if dimension != other or dimension not in _SIZES:
        return None
    size = (amount - _FREEZING.get(unit, 0)) * _SIZES[dimension][name] / _SIZES[dimension][target]
    return size + _FREEZING.get(into, 0)


def unit_name(unit: str) -> str:
    return unit.partition("-")[2].replace("-", " ")
