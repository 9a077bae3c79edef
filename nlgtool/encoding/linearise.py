"""A record as a sequence of tokens with field and position features, and its text as tokens."""

import unicodedata
from collections.abc import Container
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from nlgtool.data.record import field_name
from nlgtool.encoding.placeholders import Entry, Placeholders, place_symbols
from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.reading import Reading
from nlgtool.text.tokens import Token, Tokenizer, symbol

# Each feature has this many values; later positions share the last.
FEATURE_SIZE = 32
FEATURES = ("from_start", "from_end", "occurrence", "initial")
ACT_FIELD = ""
_LAST = FEATURE_SIZE - 1


class Linearised(NamedTuple):
    """The act, then for each slot its symbols and its value's tokens."""

    entries: dict[int, Entry]  # For the slots that the model reads.
    pieces: list[str]
    fields: list[str]
    features: bytes  # For each token, one for each of FEATURES.
    slot_of: list[int]  # For each token; the act has -1.


class Lineariser:
    def __init__(self, tokenizer: Tokenizer, placeholders: Placeholders, fields: Container[str]):
        """`fields` are those that the model knows. Until there are any, it takes all."""
        self.tokenizer, self.placeholders, self._fields = tokenizer, placeholders, fields

    def source(self, indexed: IndexedRecord, disguised: int | None = None) -> Linearised:
        record, placeholders = indexed.record, self.placeholders
        # A subject carries its predicate's field, which is what ties the two together.
        fields = [field_name(record.facts[slot.fact].key) for slot in indexed.slots]
        # The papers' systems get the record as it is, and a field that a model never saw it would misstate.
        left_out = (
            {} if placeholders.enabled and not placeholders.hides_values else indexed.compiled.lexicon.derived
        )
        known = self._fields
        read = [at for at, name in enumerate(fields) if name not in left_out and (not known or name in known)]
        entries = placeholders.entries(indexed, read, disguised)
        pieces, owners = [symbol(f"{field_name(record.act)}()")], [ACT_FIELD]
        features, slot_of = [bytes(len(FEATURES))], [-1]
        seen: dict[tuple[str, str], int] = {}
        for index, entry in entries.items():
            (name, value, _), field = indexed.slots[index], fields[index]
            own = entry.symbols + self.tokenizer.pieces(entry.shown) if entry.shown else entry.symbols
            seen[name, field] = before = seen.get((name, field), -1) + 1
            initial = _initial((entry.shown or value)[:1]) if placeholders.enabled else 0
            pieces += own
            owners += [field] * len(own)
            slot_of += [index] * len(own)
            features.append(_features(len(own), before, name != field, initial))
        return Linearised(entries, pieces, owners, b"".join(features), slot_of)

    def target(self, source: Linearised, reading: Reading) -> list[Token]:
        return self.tokenizer.split(reading.text, place_symbols(reading, source.entries))


@lru_cache(maxsize=1 << 13)
def _features(tokens: int, before: int, is_subject: bool, initial: int) -> bytes:
    """For a key and its value's tokens, when the record has had that key so many times `before`."""
    occurrence = min(before, _LAST // 2) * 2 + is_subject
    inner = ((min(place, _LAST), min(tokens - place, _LAST), occurrence, 0) for place in range(1, tokens))
    return bytes(chain((0, 0, occurrence, initial), *inner))


@lru_cache(maxsize=1 << 12)
def _initial(character: str) -> int:
    """A class for a value's first character, which can decide the article before it: a, an, l'."""
    letter = unicodedata.normalize("NFKD", character).lower()[:1]
    if "a" <= letter <= "z":
        return 1 + ord(letter) - ord("a")
    return 27 + (letter in "18") if letter.isdecimal() else 0
