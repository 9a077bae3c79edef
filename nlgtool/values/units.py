"""Units of measure and currencies. Babel knows their names in each language, and pint their sizes.

A unit is named as in Babel, such as `length-meter` or `currency-EUR`. Any other is `other-` and its symbol.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import product
from typing import Any, Literal

import regex

Units = frozenset[str]  # All that one written name may mean: a pound is a weight, and several currencies.
Width = Literal["long", "short", "narrow"]

NO_UNITS: Units = frozenset()
PERCENT, RATIO = "concentr-percent", "concentr-dimensionless"
WIDTHS: tuple[Width, ...] = ("long", "short", "narrow")
PLURAL_SAMPLES = (1, 2, 5, 0, 11, 100, 1.5)  # Between them they take every plural form of any language.
# Babel has more, whose names are mostly everyday words: point, bar, drop, night.
_MEASURES = {
    "length": "meter nanometer micrometer millimeter centimeter kilometer inch foot yard mile nautical-mile",
    "mass": "gram microgram milligram kilogram tonne ton ounce pound carat",
    "volume": "liter milliliter centiliter deciliter hectoliter cubic-centimeter cubic-meter cubic-foot "
    "gallon quart pint cup fluid-ounce tablespoon teaspoon",
    "area": "square-centimeter square-meter square-kilometer hectare acre "
    "square-inch square-foot square-mile",
    "speed": "kilometer-per-hour mile-per-hour meter-per-second knot",
    "duration": "millisecond second minute hour day week month year",
    "digital": "kilobyte megabyte gigabyte terabyte megabit gigabit",
    "graphics": "megapixel",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "power": "milliwatt watt kilowatt megawatt gigawatt horsepower",
    "energy": "joule kilojoule kilocalorie kilowatt-hour",
    "electric": "milliampere ampere volt",
    "pressure": "hectopascal kilopascal millibar pound-force-per-square-inch",
    "temperature": "celsius fahrenheit",
    "concentr": "percent permille",
}
_DEGREES = "temperature-celsius temperature-fahrenheit angle-degree"
_INFORMAL = {
    **dict.fromkeys(("°", "degree", "degrees"), _DEGREES),
    **dict.fromkeys(("ton", "tons"), "mass-tonne"),
    **dict.fromkeys(("calorie", "calories"), "energy-kilocalorie"),
    **dict.fromkeys(("pct", "percent"), PERCENT),
    **dict.fromkeys(("mcg", "ug"), "mass-microgram"),
    **dict.fromkeys(("kilo", "kilos", "kgs"), "mass-kilogram"),
    **{"kph": "speed-kilometer-per-hour", "lbs": "mass-pound", "sqm": "area-square-meter"},
    **dict.fromkeys(("celsius", "C"), "temperature-celsius"),
    **dict.fromkeys(("fahrenheit", "F"), "temperature-fahrenheit"),
    **{"cc": "volume-cubic-centimeter", "元": "currency-CNY currency-TWD"},
}


def units_named(written: str, language: str) -> Units:
    """Case counts where it tells two units apart, as it does mW and MW."""
    exact, folded = _names(language)
    key = _key(written)
    if not key.islower() and (key in exact or len(key) == 1):
        return exact.get(key, NO_UNITS)
    return folded.get(key.casefold(), NO_UNITS)


def unknown_unit(symbol: str) -> Units:
    return frozenset([f"other-{symbol}"])


def dimension_of(unit: str) -> str:
    return unit.partition("-")[0]


def unit_name(units: Units) -> str:
    return min(units).partition("-")[2].replace("-", " ") if len(units) == 1 else "the record's unit"


def converted(amount: float, unit: str, into: str) -> float | None:
    """None if the two measure different things. No currency converts to another."""
    if unit.casefold() == into.casefold():
        return amount
    dimensions = {dimension_of(unit), dimension_of(into)}
    if "currency" in dimensions or len(dimensions - {"other"}) > 1 or not (line := _conversion(unit, into)):
        return None
    return line[0] + line[1] * amount


def written_unit(count: float, unit: str, width: Width, language: str) -> str:
    """What follows the number, with the space before it if there is one."""
    from babel.units import format_unit

    return regex.split(r"\d", format_unit(count, unit, width, locale=language))[-1]


@lru_cache(maxsize=1 << 10)
def _conversion(unit: str, into: str) -> tuple[float, float] | None:
    """What 0 becomes, and what each 1 adds."""
    from pint import PintError

    source, target = (name.partition("-")[2].replace("-per-", "/") for name in (unit, into))
    source, target = (
        regex.sub(r"(?<=square|cubic)-", " ", one).replace("-", "_") for one in (source, target)
    )
    try:
        zero, one = (_registry().Quantity(amount, source).m_as(target) for amount in (0.0, 1.0))
    except PintError, ValueError:
        return None
    return zero, one - zero


@cache
def _registry() -> Any:
    from pint import UnitRegistry  # It takes half a second, and most texts convert nothing.

    return UnitRegistry()


def _key(written: str) -> str:
    """So that `km/h` in a text and `kmh` in a column's name are one, as are m² and m2."""
    plain = regex.sub(r"[^\p{L}\p{M}\p{Sc}\d%‰°²³℃℉″′]", "", written)
    return plain.translate(str.maketrans({"²": "2", "³": "3", "µ": "μ", "℃": "°C", "℉": "°F"}))


@cache
def _names(language: str) -> tuple[dict[str, Units], dict[str, Units]]:
    """By their spelling, and by that in lower case."""
    exact, folded = defaultdict[str, Units](frozenset), defaultdict[str, Units](frozenset)
    informal = ((name, unit) for name, units in _INFORMAL.items() for unit in units.split())
    for name, unit in (*_measure_names(language), *_currency_names(language), *informal):
        if key := _key(name):
            exact[key] |= {unit}
            folded[key.casefold()] |= {unit}
    return dict(exact), dict(folded)


def _measure_names(language: str) -> Iterator[tuple[str, str]]:
    units = [f"{dimension}-{unit}" for dimension, names in _MEASURES.items() for unit in names.split()]
    for locale, unit, width in product({language, "en", "en_GB"}, units, WIDTHS):
        for count in PLURAL_SAMPLES[: 2 if locale != language else None]:
            name = written_unit(count, unit, width, locale)
            # One letter is too little for the narrowest forms, where m is a minute, a month and a mile.
            if width != "narrow" or len(name.strip()) > 1 or not name.isascii() or unit == "duration-hour":
                yield name, unit


def _currency_names(language: str) -> Iterator[tuple[str, str]]:
    """Each one's code, its signs at home and abroad, and its name with and without its country."""
    from babel import Locale
    from babel.numbers import get_currency_name, get_currency_symbol

    for code, home in _currencies().items():
        signs = {get_currency_symbol(code, locale) for locale in (language, "en", home)}
        signs |= {sign[-1] for sign in signs if regex.search(r"\p{Sc}$", sign)}
        signs = {sign.replace("￥", "¥") for sign in signs} | signs
        names = {get_currency_name(code, count, language) for count in PLURAL_SAMPLES[:3]}
        is_noun_first = get_currency_name("AUD", 1, language)[:3] == get_currency_name("CAD", 1, language)[:3]
        nouns = {regex.split(r"[ -]", name)[0 if is_noun_first else -1] for name in names}
        is_at_home = Locale.parse(home).language == language
        # Letters, as in zł, are a currency's sign only where it is at home.
        signs = {one for one in signs if regex.search(r"\p{Sc}|^kr", one) or (is_at_home and one[1:])}
        yield from ((name, f"currency-{code}") for name in (code, *signs, *names, *nouns))


@cache
def _currencies() -> dict[str, str]:
    """Each ISO code in use, with a locale that uses it."""
    from babel.core import get_global
    from babel.localedata import exists
    from babel.numbers import get_territory_currencies

    homes = {}
    for territory in get_global("territory_currencies"):
        language = str(get_global("likely_subtags").get(f"und_{territory}", "en")).partition("_")[0]
        home = f"{language}_{territory}"
        for code in get_territory_currencies(territory):
            if code not in homes or code[:2] == territory:
                homes[code] = home if exists(home) else "en"
    return homes
