"""One record, ready to be written about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from nlgtool.data.record import Record
from nlgtool.encoding.codec import Codec, Encoded
from nlgtool.grounding.articles import with_fitting_articles
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.indexed import IndexedRecord, index_record
from nlgtool.text.tokens import Surface, join, join_with_spans
from nlgtool.text.words import Span


@dataclass(frozen=True)
class Item:
    indexed: IndexedRecord
    codec: Codec
    encoded: Encoded
    own: dict[int, Surface]  # The ids that only this record can write out.

    @classmethod
    def of(cls, record: Record, compiled: CompiledLexicon, codec: Codec) -> Item:
        encoded = codec.encode(codec.lineariser.source(indexed := index_record(record, compiled)))
        return cls(indexed, codec, encoded, codec.own_surfaces(encoded))

    @property
    def is_readable(self) -> bool:
        return bool(self.encoded.source.entries or self.indexed.record.act)

    def text(self, ids: Sequence[int]) -> str:
        return join(self._surfaces(ids))

    def written(self, ids: Sequence[int]) -> tuple[str, list[Span]]:
        return join_with_spans(self._surfaces(ids))

    def _surfaces(self, ids: Sequence[int]) -> list[Surface]:
        surfaces = self.codec.surfaces(self.own, ids)
        if not (self.indexed.compiled.lexicon.english_articles and self.codec.placeholders.enabled):
            return surfaces
        return with_fitting_articles(surfaces, [at for at, token in enumerate(ids) if token in self.own])

    def word_counts(self) -> dict[int, int]:
        """How many words each of the record's tokens stands for."""
        counts = dict.fromkeys(self.encoded.ids.values(), 1)
        return counts | {token: len(surface.text.split()) for token, surface in self.own.items()}

    def miscounted(self, ids: Sequence[int]) -> int:
        """Placeholders that are missing or doubled."""
        entries = self.encoded.source.entries.values()
        expected = Counter(self.encoded.ids[entry.symbols[0]] for entry in entries if entry.replaces)
        return sum(abs(ids.count(token) - count) for token, count in expected.items())
