"""A record as a sequence of tokens with field and position features, and its text as tokens."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from nlgtool.data.record import Record, Slot, field_name
from nlgtool.encoding.placeholders import Entry, Placeholders, place_symbols
from nlgtool.text.tokens import Token, Tokenizer, symbol

# Each feature has this many values; later positions share the last.
FEATURE_SIZE = 32
FEATURES = ("from_start", "from_end", "occurrence", "initial")
ACT_FIELD = ""
_LAST = FEATURE_SIZE - 1


class Linearised(NamedTuple):
    """The act, then for each slot its key and its value's tokens."""

    slots: list[Slot]
    entries: list[Entry]
    pieces: list[str]
    fields: list[str]
    features: list[tuple[int, int, int, int]]
    slot_of: list[int]  # For each token; the act has -1.


class Lineariser:
    def __init__(self, tokenizer: Tokenizer, placeholders: Placeholders):
        self.tokenizer, self.placeholders = tokenizer, placeholders

    def source(self, record: Record, disguised: int | None = None) -> Linearised:
        slots = record.slots()
        entries = self.placeholders.entries(slots, disguised)
        act = symbol(f"{field_name(record.act)}()")
        source = Linearised(slots, entries, [act], [ACT_FIELD], [(0, 0, 0, 0)], [-1])
        seen: dict[tuple[str, str], int] = {}
        for index, (slot, entry) in enumerate(zip(slots, entries, strict=True)):
            # A subject carries its predicate's field, which is what ties the two together.
            field = field_name(record.facts[slot.fact].key)
            pieces = [entry.key, *self.tokenizer.pieces(entry.shown)] if entry.shown else [entry.key]
            seen[slot.field, field] = before = seen.get((slot.field, field), -1) + 1
            occurrence = min(before, _LAST // 2) * 2 + (slot.field != field)
            initial = _initial((entry.shown or slot.value)[:1]) if self.placeholders.enabled else 0
            source.pieces.extend(pieces)
            source.fields.extend([field] * len(pieces))
            source.slot_of.extend([index] * len(pieces))
            source.features.extend(_features(len(pieces), occurrence, initial))
        return source

    def target(self, source: Linearised, text: str) -> list[Token]:
        symbols = place_symbols(text, source.slots, source.entries) if self.placeholders.enabled else []
        return self.tokenizer.split(text, symbols)


@lru_cache(maxsize=1 << 12)
def _features(tokens: int, occurrence: int, initial: int) -> list[tuple[int, int, int, int]]:
    """For a key and its value's tokens."""
    inner = ((min(place, _LAST), min(tokens - place, _LAST), occurrence, 0) for place in range(1, tokens))
    return [(0, 0, occurrence, initial), *inner]


@lru_cache(maxsize=1 << 12)
def _initial(character: str) -> int:
    """A class for a value's first character, which can decide the article before it: a, an, l'."""
    letter = unicodedata.normalize("NFKD", character).lower()[:1]
    if "a" <= letter <= "z":
        return 1 + ord(letter) - ord("a")
    return 27 + (letter in "18") if letter.isdecimal() else 0
