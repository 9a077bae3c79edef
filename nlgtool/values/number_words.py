"""A language's words for numbers, from Unicode's spelling rules, and for the words around them."""

from contextlib import suppress
from functools import cache
from typing import Literal, NamedTuple

import regex

from nlgtool.text.scripts import UNSPACED
from nlgtool.text.words import normalise

Bound = Literal["exactly", "about", "over", "under", "at least", "at most"]

_SPELLED = (*range(100), *range(200, 1000, 100))
_FRACTIONS = {
    "en": {
        "half": 1 / 2,
        "a half": 1 / 2,
        "a quarter": 1 / 4,
        "quarters": 1 / 4,
        "one-quarter": 1 / 4,
        "one quarter": 1 / 4,
    }
    | {"a third": 1 / 3, "one-third": 1 / 3, "one third": 1 / 3, "thirds": 1 / 3, "fifths": 1 / 5},
}
_LINKS = {"en": "and", "de": "und", "es": "y", "fr": "et", "it": "e", "pt": "e", "nl": "en", "zh": "零"}
_RANGE_LINKS = {"en": "to|and|or", "de": "bis|und", "es": "a|y", "fr": "à|et", "it": "a|e", "pt": "a|e"}
_RANGE_LINKS |= {"nl": "tot|en", "ru": "до", "zh": "至|到", "ja": "から"}
# Over, under, at least, at most and about. Unicode has no such lists.
_BOUNDS = {
    "en": (
        "over|more than|above|greater than|higher than|longer than|exceeding|exceeds|in excess of",
        "under|less than|fewer than|below|lower than|shorter than",
        "at least|no less than|no fewer than|not less than",
        "up to|at most|no more than|not more than|within",
        "about|around|roughly|approximately|approx.|nearly|almost|some|close to|circa",
    ),
    "de": (
        "über|mehr als",
        "unter|weniger als",
        "mindestens",
        "bis zu|höchstens",
        "etwa|rund|ca.|circa|fast|knapp",
    ),
    "es": (
        "más de",
        "menos de",
        "al menos|como mínimo",
        "hasta|como máximo",
        "unos|unas|cerca de|casi|alrededor de",
    ),
    "fr": ("plus de", "moins de", "au moins", "jusqu'à|jusqu’à|au plus", "environ|près de|presque"),
    "it": ("più di|oltre", "meno di", "almeno", "fino a|al massimo", "circa|quasi"),
    "pt": ("mais de", "menos de", "pelo menos", "até|no máximo", "cerca de|quase"),
    "nl": (
        "meer dan|ruim",
        "minder dan",
        "minstens|ten minste",
        "hooguit|maximaal",
        "ongeveer|circa|bijna|zo'n",
    ),
    "ru": ("более|больше|свыше", "менее|меньше", "не менее", "не более", "около|почти|примерно"),
    "zh": ("超过|高于|多于", "不到|低于|少于|不足", "至少", "最多|不超过", "约|大约|近"),
    "ja": ("", "", "少なくとも", "最大", "約|およそ"),
}
_BOUND_SIGNS: dict[str, Bound] = {
    ">": "over",
    "<": "under",
    "≥": "at least",
    "≤": "at most",
    "~": "about",
    "≈": "about",
}


class NumberWords(NamedTuple):
    values: dict[str, float]
    scales: dict[str, float]  # They multiply what stands before them.
    short_scales: dict[str, float]  # Those that may be something else: m is also a metre.
    fractions: dict[str, float]
    links: tuple[str, ...]  # Inside a number: "two hundred and ten".
    range_links: tuple[str, ...]
    bounds: dict[str, Bound]


@cache
def number_words(language: str) -> NumberWords:
    values, scales = _spelled(language)
    scales |= _compact_scales(language, "long")
    short = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9} | _compact_scales(language, "short")
    if language == "en":
        scales |= {"dozen": 12, "lakh": 1e5, "crore": 1e7}
        shares = {"a": 1, "half a": 1 / 2, "a quarter of a": 1 / 4}
        values |= {f"{count} {name}": shares[count] * scales[name] for count in shares for name in scales}
    kinds: tuple[Bound, ...] = ("over", "under", "at least", "at most", "about")
    listed = zip(kinds, _BOUNDS.get(language, ()), strict=False)
    return NumberWords(
        values,
        scales,
        short,
        _FRACTIONS.get(language, {}),
        links=(_LINKS[language],) if language in _LINKS else (),
        range_links=(
            "-",
            "–",
            "—",
            "~",
            "〜",
            "～",
            *filter(None, _RANGE_LINKS.get(language, "").split("|")),
        ),
        bounds=_BOUND_SIGNS | {name: kind for kind, names in listed for name in names.split("|") if name},
    )


@cache
def ordinal_words(language: str) -> dict[str, int]:
    """Those up to the twentieth."""
    from unicode_rbnf import FormatPurpose, RbnfEngine

    with suppress(ValueError):
        engine = RbnfEngine.for_language(language)
        spelled = ((n, engine.format_number(n, FormatPurpose.ORDINAL).text_by_ruleset) for n in range(1, 21))
        return {normalise(name): number for number, ways in spelled for name in ways.values() if name}
    return {}


def _spelled(language: str) -> tuple[dict[str, float], dict[str, float]]:
    """The numbers that have a word of their own, and the words for a hundred and a thousand."""
    from unicode_rbnf import RbnfEngine

    with suppress(ValueError):
        engine = RbnfEngine.for_language(language)

        def names(number: int) -> set[str]:
            ways = engine.format_number(number).text_by_ruleset.items()
            plain = (name for rules, name in ways if not regex.search("days|financial|year", rules))
            return {name.replace("\u00ad", "").casefold() for name in plain}

        values: dict[str, float] = {name: number for number in _SPELLED for name in names(number)}
        values |= {name.replace("-", " "): number for name, number in values.items()}
        values.pop(_LINKS.get(language, ""), None)
        ones = sorted(names(1), key=len, reverse=True)
        bare = regex.compile(rf"^(?:{'|'.join(map(regex.escape, ones))}) ?(?=.)")
        scales: dict[str, float] = {
            bare.sub("", name): scale for scale in (100, 1000) for name in names(scale)
        }
        scales |= {
            name.split()[0]: 100 for name in names(101) if name.split()[1:] and name.split()[0] not in values
        }
        # Korean's numerals are syllables of a great many words.
        return {name: one for name, one in values.items() if not regex.match(r"\p{Hangul}", name)}, scales
    return {}, {}


def _compact_scales(language: str, width: Literal["long", "short"]) -> dict[str, float]:
    from babel.numbers import format_compact_decimal

    scales: dict[str, float] = {}
    for scale in (10**power for power in range(3, 13)):
        for count in (1, 2, 5):
            written = format_compact_decimal(count * scale, format_type=width, locale=language)
            name = regex.fullmatch(rf"{count}\s?(\D+?)\.?", written)
            if name and (" " not in name[1] or regex.match(UNSPACED, name[1])):
                scales[name[1].casefold()] = scale
    return scales
