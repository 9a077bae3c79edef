"""One record, ready to be written about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nlgtool.data.record import Record
from nlgtool.encoding.codec import Codec, Encoded
from nlgtool.grounding.audit import Reader, Reading
from nlgtool.text.tokens import Surface, is_symbol, join


@dataclass(frozen=True)
class Item:
    record: Record
    reader: Reader  # Of the fields that the model knows.
    codec: Codec
    encoded: Encoded
    own: dict[int, Surface]

    def text(self, ids: Sequence[int]) -> str:
        return join(self.codec.surfaces(self.own, ids))

    def broken_joins(self, ids: Sequence[int]) -> int:
        return self.codec.joins.broken(ids, self._words)

    @cached_property
    def _words(self) -> set[int]:
        """The record's own words may be new, and so may stand anywhere."""
        return {token for piece, token in self.encoded.ids.items() if not is_symbol(piece)}

    def word_counts(self) -> dict[int, int]:
        """How many words each of the record's tokens stands for."""
        counts = dict.fromkeys(self.encoded.ids.values(), 1)
        return counts | {token: len(surface.text.split()) for token, surface in self.own.items()}

    def slot_errors(self, tokens: Sequence[int], reading: Reading) -> int:
        """Placeholders that are missing or doubled, and whatever else the audit finds."""
        expected = Counter(
            self.encoded.ids[entry.key] for entry in self.encoded.source.entries if entry.replaces
        )
        miscounted = sum(abs(tokens.count(token) - count) for token, count in expected.items())
        return max(miscounted, len(self.reader.unsaid(reading)) + reading.repeats) + len(reading.claims)
