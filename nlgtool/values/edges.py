"""Choosing a word or an ending by a value's edges, as "an" goes with "oak" and "номера" with 23."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import msgspec
import regex

from nlgtool.thresholds import NEARLY_ALL
from nlgtool.values.numbers import quantity_of
from nlgtool.values.rendering import ITEM_MARK

Traits = tuple[str, ...]  # What a value shows of itself, from the coarsest trait to the finest.
Labelled = Sequence[tuple[str, str]]  # Values, each with what went with it.
# One language for each system of plural forms. The commonest come first, and win ties.
PLURAL_SYSTEMS = ("en", "fr", "ru", "pl", "cs", "ar", "he", "ro", "lt", "lv", "sl", "hr", "is", "ga", "cy")
_COST_OF_A_MISTAKE = 5  # In right choices. Being unsure costs nothing, since that is flagged.


def _letters(value: str) -> str:
    """Decomposed, so that a Hangul syllable shows its last sound."""
    return regex.sub(r"[^\p{L}\p{N}\p{M}]|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value)).lower()


def _opening(value: str) -> Traits:
    if quantity := quantity_of(value):
        leading = f"{int(quantity.amount):,}".partition(",")[0]  # 11 and 11,000 sound alike, unlike 110.
        return leading[0], str(len(leading)), leading
    letters, (first, *others) = _letters(value), regex.split(r"[\s'’]", value.lower())
    return letters[:1], first if others else "", *letters[1:4]


def _ending(value: str, length: int = 1, skipped: int = 0) -> Traits:
    letters = regex.sub(r"\W", "", unicodedata.normalize("NFC", value).lower())[-5:]
    last = "".join(unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else c for c in letters)[::-1] or " "
    if length > 1 or skipped:
        return last[skipped : skipped + length], *last[:5]
    return " ".join(unicodedata.name(last[0], "").split()[:2]), *last[:5]


def _plural(language: str, value: str) -> Traits:
    quantity = quantity_of(value)
    return (plural_form(language, quantity.amount) if quantity else "",)


def plural_form(language: str, amount: Decimal) -> str:
    """As Unicode names it: one, few, many, other and so on."""
    return str(_plural_rule(language)(abs(amount)))


@cache
def _plural_rule(language: str) -> Any:
    from babel import Locale

    return Locale(language).plural_form


def _unit_and_sign(value: str) -> Traits:
    quantity = quantity_of(value)
    return (quantity.unit, str(quantity.amount.compare(0))) if quantity else ("",)


WHOLE, BY_SIGN = "whole value", "unit and sign"
OF_NUMBERS: dict[str, Callable[[str], Traits]] = {
    **{f"plural as in {language}": partial(_plural, language) for language in PLURAL_SYSTEMS},
    BY_SIGN: _unit_and_sign,
    "opening": _opening,
    "ending": _ending,
}
OF_ENDINGS: dict[str, Callable[[str], Traits]] = {
    "ending": _ending,
    "last but one": partial(_ending, skipped=1),
    "last two": partial(_ending, length=2),
}
OF_WORDS: dict[str, Callable[[str], Traits]] = {
    "items": lambda value: (str(min(2, len(regex.findall(rf"[,;|/、，{ITEM_MARK}]", value)))),),
    "opening": _opening,
    **OF_ENDINGS,
}
_EDGES = OF_NUMBERS | OF_WORDS | {WHOLE: lambda value: (" ".join(value.casefold().split()),)}


@lru_cache(maxsize=1 << 15)
def _nodes(edge: str, value: str) -> list[str]:
    path = _EDGES[edge](value)
    return ["|".join(path[:depth]) for depth in range(1, len(path) + 1)]


class Trial(NamedTuple):
    """How an edge did when each example was chosen for from the others."""

    edge: str
    right: Counter[str]  # For each label.
    wrong: int

    @property
    def worth(self) -> int:
        return self.right.total() - _COST_OF_A_MISTAKE * self.wrong


class Chooser(msgspec.Struct, frozen=True):
    edge: str
    choices: tuple[tuple[str, str | None], ...]  # The finest trait that is listed decides. None is unsure.

    def choose(self, value: str) -> str | None:
        choices = _as_dict(self.choices)
        return next((choices[node] for node in reversed(_nodes(self.edge, value)) if node in choices), None)

    @classmethod
    def learn(cls, edge: str, examples: Labelled) -> Chooser:
        labels = {node: _settled(counts) for node, counts in _counts(edge, examples).items()}
        kept = {}
        for value, _ in examples:
            nodes = _nodes(edge, value)
            for parent, node in zip([None, *nodes], nodes, strict=False):
                if labels[node] != (None if parent is None else labels[parent]):
                    kept[node] = labels[node]
        return cls(edge, tuple(sorted(kept.items())))


_as_dict = lru_cache(maxsize=1 << 8)(dict[str, str | None])


def best_trial(edges: Iterable[str], examples: Labelled) -> Trial:
    return max((_trial(edge, examples) for edge in edges), key=lambda trial: trial.worth)


def _trial(edge: str, examples: Labelled) -> Trial:
    counts, right, wrong = _counts(edge, examples), Counter[str](), 0
    for (value, label), copies in Counter(examples).items():
        others = next((counts[n] for n in reversed(_nodes(edge, value)) if counts[n].total() > 1), None)
        choice = others and _settled({**others, label: others[label] - 1})
        right[label] += copies * (choice == label)
        wrong += copies * (choice not in (label, None))
    return Trial(edge, right, wrong)


def _counts(edge: str, examples: Labelled) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (value, label), copies in Counter(examples).items():
        for node in _nodes(edge, value):
            counts[node][label] += copies
    return counts


def _settled(counts: dict[str, int]) -> str | None:
    label = max(counts, key=counts.__getitem__)
    return label if counts[label] >= NEARLY_ALL * sum(counts.values()) else None
