"""Outputs and references, tokenised and counted once for all metrics."""

from collections.abc import Callable, Sequence
from functools import cached_property

from nlgtool.data.record import Record
from nlgtool.errors import UserError
from nlgtool.metrics.ngrams import Ngrams
from nlgtool.metrics.tokenizers import (
    caption_tokens,
    segmentation_of,
    segmented,
    split_characters,
    tokens_13a,
)
from nlgtool.text.mecab import uses_mecab
from nlgtool.text.words import Words


class References:
    """Records with their references. Several systems can be scored against one instance."""

    def __init__(self, records: Sequence[Record], lang: str | None = None):
        self.records = records
        texts = (text for record in records for text in record.references)
        self.segmentation = "mecab" if uses_mecab(lang) else segmentation_of(texts)

    def spaced(self, text: str) -> str:
        """With spaces between the words of unspaced scripts."""
        if self.segmentation == "given":
            return text
        return segmented(text) if self.segmentation == "mecab" else split_characters(text)

    def tokens(self, text: str) -> Words:
        return tokens_13a(self.spaced(text))

    def caption(self, text: str) -> Words:
        is_in_words = self.segmentation in ("given", "mecab")
        return tuple(self.spaced(text).split()) if is_in_words else caption_tokens(self.spaced(text))

    def signature(self, *parts: str) -> str:
        counts = {len(record.references) for record in self.records}
        references = str(min(counts)) if len(counts) == 1 else f"{min(counts)}-{max(counts)}"
        return "|".join((f"refs:{references}", *parts, f"segmentation:{self.segmentation}"))

    @cached_property
    def tokenised(self) -> list[list[Words]]:
        return self.each(self.tokens)

    @cached_property
    def captions(self) -> list[list[Words]]:
        return self.each(self.caption)

    def each(self, tokenise: Callable[[str], Words]) -> list[list[Words]]:
        return [[tokenise(text) for text in record.references] for record in self.records]


class System:
    """One text for each record of `references`."""

    def __init__(self, texts: Sequence[str], references: References):
        if len(texts) != len(references.records):
            raise ValueError(f"{len(texts)} texts for {len(references.records)} records")
        if references.segmentation == "given" and segmentation_of(texts) == "characters":
            raise UserError(
                "the references have spaces between their words, and the outputs have none. "
                "Segment both alike or, for Japanese, give --lang ja."
            )
        self.texts, self.references = texts, references

    @cached_property
    def captions(self) -> list[Words]:
        return list(map(self.references.caption, self.texts))

    @cached_property
    def ngrams(self) -> Ngrams:
        """Of 13a tokens."""
        return Ngrams(list(map(self.references.tokens, self.texts)), self.references.tokenised)
