"""Terms: what can be asked about a row, such as a cell, which of two is larger, or how a name ends."""

import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache

import msgspec
import regex

from nlgtool.data.record import field_name
from nlgtool.values.dates import Date, Moment, moment_of
from nlgtool.values.edges import plural_form
from nlgtool.values.kinds import NUMERIC, kind_of
from nlgtool.values.lists import Listing, items_of
from nlgtool.values.numbers import Number, quantity_of
from nlgtool.values.rendering import ITEM_MARK, Rendering

ACT = "()"  # The name under which a row has its dialogue act.
EDGES = ("first sound", "last sound", "first letter", "last letter", "last vowel")
_OF_ONE = ("count", "unit", "shape", "first word", *EDGES)
_OF_TWO = {"difference": "minus", "order": "vs", "same month": "same month as", "same year": "same year as"}
_NAME_OF_ONE = regex.compile(rf"({'|'.join(_OF_ONE)}|[a-z]{{2,3}} plural) of (.+)")
_NAME_OF_TWO = regex.compile(rf"(.+) ({'|'.join(_OF_TWO.values())}) (.+)")
_NO_LETTER = regex.compile(r"[^\p{L}\p{N}]+")
_VOWEL = regex.compile(r"[aeiouyæøœıαεηιουωаеиоуыэюяіє\u1161-\u1175]")


class Term(msgspec.Struct, frozen=True, array_like=True, tag="term", cache_hash=True):
    kind: str  # "value", "presence", one of the above, or a language's code and "plural".
    fields: tuple[str, ...]

    @property
    def name(self) -> str:
        if self.kind in _OF_TWO:
            return f" {_OF_TWO[self.kind]} ".join(self.fields)
        return self.fields[0] if self.kind in ("value", "presence") else f"{self.kind} of {self.fields[0]}"

    @property
    def is_an_edge(self) -> bool:
        """Whether it is a trait with which words agree."""
        return self.kind in EDGES or self.kind.endswith("plural")


def cell(name: str) -> Term:
    return Term("value", (name,))


@lru_cache(maxsize=1 << 10)
def term_named(name: str) -> Term:
    if found := _NAME_OF_ONE.fullmatch(name):
        return Term(found[1], (found[2],))
    if found := _NAME_OF_TWO.fullmatch(name):
        return Term(next(kind for kind, link in _OF_TWO.items() if link == found[2]), (found[1], found[3]))
    return cell(field_name(name))


class Cells:
    """One row's values by field. The renderings of a field show how its cells are typed."""

    def __init__(self, values: Mapping[str, str], renderings: Mapping[str, Sequence[Rendering]]):
        self.values, self._renderings = values, renderings

    def text(self, term: Term) -> str | None:
        """None if the row lacks what the term is about."""
        kind, name = term.kind, term.fields[0]
        if kind == "presence":
            return "given" if name in self.values else "empty"
        if (value := self.values.get(name)) is None or kind == "value":
            return value
        if kind in ("count", "difference"):
            return None if (amount := self.amount(term)) is None else f"{amount:f}"
        if kind in _OF_TWO:
            return self._compared(term) if term.fields[1] in self.values else None
        if kind == "shape":
            return "list" if len(self.items(name, guess=False)) > 1 else _shape(value)
        if kind.endswith("plural"):
            return None if (amount := self._amount(name)) is None else plural_form(kind.split()[0], amount)
        return _trait(kind, value)

    def amount(self, term: Term) -> Decimal | None:
        """A number, a date's day, a list's length, or the gap between two numbers or dates."""
        if term.kind == "count":
            return Decimal(len(self.items(term.fields[0]))) if term.fields[0] in self.values else None
        first, *others = map(self._amount, term.fields)
        if first is None or not others:
            return first
        return None if others[0] is None else abs(first - others[0])

    def items(self, name: str, guess: bool = True) -> list[str]:
        style = self._style(name, Listing)
        return items_of(self.values[name], style.cell_mark if style else None if guess else "")

    def _compared(self, term: Term) -> str | None:
        if term.kind != "order":
            first, second = map(self._moment, term.fields)
            parts = 2 if term.kind == "same month" else 1
            return ("yes" if first[:parts] == second[:parts] else "no") if first and second else None
        one, other = map(self._amount, term.fields)
        if one is None or other is None:
            return "equal" if len({value_key(self.values[name]) for name in term.fields}) == 1 else "unlike"
        return "above" if one > other else "below" if one < other else "equal"

    def _amount(self, name: str) -> Decimal | None:
        if (value := self.values.get(name)) is None:
            return None
        number = self._style(name, Number)
        quantity = quantity_of(value, number.cell_point if number else None)
        return quantity.amount if quantity else _days(self._moment(name))

    def _moment(self, name: str) -> Moment | None:
        style = self._style(name, Date) or Date()
        return moment_of(self.values[name], style.cell_order, style.months)

    def _style[R: Rendering](self, name: str, kind: type[R]) -> R | None:
        return next((one for one in self._renderings.get(name, ()) if isinstance(one, kind)), None)


def value_key(value: str) -> str:
    """Values that differ only in case or spacing are one category."""
    return " ".join(value.casefold().split())


@lru_cache(maxsize=1 << 10)
def amount_of(value: str) -> Decimal | None:
    """Of a number or a date that a condition names."""
    return quantity.amount if (quantity := quantity_of(value)) else _days(moment_of(value))


def _days(moment: Moment | None) -> Decimal | None:
    if not moment:
        return None
    day = date(moment.year, moment.month, moment.day or 1).toordinal() if moment.year and moment.month else 0
    return day + Decimal(60 * (moment.hour or 0) + moment.minute) / (24 * 60)


@lru_cache(maxsize=1 << 14)
def _shape(value: str) -> str:
    """What a place in a sentence that has held one value is likely to hold as well."""
    if (kind := kind_of(value)) in NUMERIC or kind == "date":
        return "date" if kind == "date" else "one" if amount_of(value) == 1 else "number"
    if ITEM_MARK in value:
        return "list"
    if value.endswith(("'s", "’s")) and " " not in value:
        return "possessive"
    return "words" if value.partition(" ")[0].islower() else "name"


@lru_cache(maxsize=1 << 14)
def _trait(kind: str, value: str) -> str | None:
    if kind == "unit":
        return (quantity.unit or "none") if (quantity := quantity_of(value)) else None
    if kind == "first word":
        return value.partition(" ")[0] if " " in value else "none"
    # Decomposed, so that a Hangul syllable shows its last sound.
    letters = _NO_LETTER.sub("", unicodedata.normalize("NFKD", value)).lower()
    if kind == "last vowel":
        return "".join(_VOWEL.findall(letters)[-1:]) or None
    letter = letters[:1] if kind.startswith("first") else letters[-1:]
    if kind.endswith("letter") or not letter.isalpha():
        return letter or None
    return "vowel" if _VOWEL.match(letter) else "consonant"
