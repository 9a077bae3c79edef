"""A cell that brings its own unit into a sentence that has one: `£{price}` with "£40", or with "€40"."""

from functools import lru_cache

import regex

from nlgtool.values.amounts import amounts_in, is_also_a_word
from nlgtool.values.numbers import quantity_of
from nlgtool.values.units import NO_UNITS, Units, dimension_of, unit_name, units_named

_SIGN_BEFORE = regex.compile(r"(?:\p{Lu}{0,2}\p{Sc}|\b\p{Lu}{3})\s?$")
_NAME_AFTER = regex.compile(r"\s?[\p{L}\p{Sc}%‰°].*")
_LANGUAGE = "en"  # A sentence's own is not known, and the symbols are the same in most.


def neighbours(before: str, after: str) -> tuple[str, str]:
    """Of the words around a slot, those that could give it a unit."""
    sign, name = _SIGN_BEFORE.search(before), _NAME_AFTER.match(after)
    return sign[0] if sign else "", name[0] if name else ""


def with_one_unit(written: str, before: str, after: str) -> str | None:
    """Without a unit that the sentence repeats. None if the sentence gives it another."""
    if not (quantity := quantity_of(written)) or not quantity.unit:
        return written
    for part in (quantity.before, quantity.after):
        if part and _is_beside(part.strip(), before, after):
            return written.replace(part, "", 1)
    own, (given, name) = units_named(quantity.unit, _LANGUAGE), _unit_between(before, after)
    if own & given:
        return written.removesuffix(quantity.after) if name else written
    is_a_noun = any(name == unit_name(frozenset([unit])) for unit in given)  # "A 200 ml cup".
    are_rivals = {*map(dimension_of, own)} & {*map(dimension_of, given)} and not is_a_noun
    return None if are_rivals else written


def _is_beside(unit: str, before: str, after: str) -> bool:
    """The "$" of "US$" counts, but not the "m" of "m²"."""
    name = regex.escape(unit)
    follows = regex.match(rf"\s?{name}(?![\p{{Latin}}²³])", after) and not is_also_a_word(unit)
    return bool(follows or regex.fullmatch(rf"(?:\p{{Lu}}*(?=\p{{Sc}}))?{name}\s?", before))


@lru_cache(maxsize=1 << 10)
def _unit_between(before: str, after: str) -> tuple[Units, str]:
    """What the sentence makes of a bare number, and the unit's name if that follows it."""
    if not (amounts := amounts_in(text := f"{before}2{after}", _LANGUAGE)):
        return NO_UNITS, ""
    part = amounts[0].parts[0]
    return part.units, text[part.unit_start : part.end].strip()
