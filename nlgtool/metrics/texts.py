"""Outputs and references, tokenised and counted once for all metrics."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from nlgtool.data.record import Record
from nlgtool.metrics.tokenizers import caption_tokens, segmentation_of, split_characters, tokens_13a
from nlgtool.text.words import Words

LONGEST_NGRAM = 5
Ngrams = Counter[Words]


class Result(NamedTuple):
    scores: dict[str, float]
    signature: str


def ngrams(tokens: Words, longest: int = LONGEST_NGRAM) -> Ngrams:
    shifted = [tokens[start:] for start in range(longest)]
    return Counter(chain.from_iterable(zip(*shifted[:n], strict=False) for n in range(1, longest + 1)))


class References:
    """Records with their references. Several systems can be scored against one instance."""

    def __init__(self, records: Sequence[Record]):
        self.records = records
        self.segmentation = segmentation_of(text for record in records for text in record.references)

    def tokens(self, text: str) -> Words:
        return tokens_13a(text if self.segmentation == "given" else split_characters(text))

    def caption(self, text: str) -> Words:
        return tuple(text.split()) if self.segmentation == "given" else caption_tokens(split_characters(text))

    def signature(self, *parts: str) -> str:
        counts = {len(record.references) for record in self.records}
        references = str(min(counts)) if len(counts) == 1 else f"{min(counts)}-{max(counts)}"
        return "|".join((f"refs:{references}", *parts, f"segmentation:{self.segmentation}"))

    @cached_property
    def tokenised(self) -> list[list[Words]]:
        return self._each(self.tokens)

    @cached_property
    def captions(self) -> list[list[Words]]:
        return self._each(self.caption)

    @cached_property
    def counts(self) -> list[list[Ngrams]]:
        return [[ngrams(tokens) for tokens in texts] for texts in self.tokenised]

    def _each(self, tokenise: Callable[[str], Words]) -> list[list[Words]]:
        return [[tokenise(text) for text in record.references] for record in self.records]


class System:
    """One text for each record of `references`."""

    def __init__(self, texts: Sequence[str], references: References):
        if len(texts) != len(references.records):
            raise ValueError(f"{len(texts)} texts for {len(references.records)} records")
        self.texts, self.references = texts, references

    @cached_property
    def tokenised(self) -> list[Words]:
        return [self.references.tokens(text) for text in self.texts]

    @cached_property
    def captions(self) -> list[Words]:
        return [self.references.caption(text) for text in self.texts]

    @cached_property
    def counts(self) -> list[Ngrams]:
        return [ngrams(tokens) for tokens in self.tokenised]

    @cached_property
    def matches(self) -> Ngrams:
        """Over all records, each n-gram's count clipped to the most that one reference has."""
        matched: Ngrams = Counter()
        for output, references in zip(self.counts, self.references.counts, strict=True):
            for ngram in set[Words]().union(*(output.keys() & counts.keys() for counts in references)):
                count = output[ngram]
                matched[ngram] += 1 if count == 1 else min(count, max(counts[ngram] for counts in references))
        return matched

    def total(self, order: int) -> int:
        return sum(max(0, len(tokens) - order + 1) for tokens in self.tokenised)
