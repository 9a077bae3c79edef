"""The n-grams of a system's outputs and of their references, counted once as arrays for all metrics."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Counts:
    """One entry for each distinct n-gram of each text, sorted by text."""

    text: Array
    gram: Array
    count: Array
    place: Array  # Where it first stands in `Ngrams.tokens`.
    texts: int

    def sum(self, values: Array) -> Array:
        """For each text."""
        return np.bincount(self.text, values, self.texts)


@dataclass(frozen=True)
class Order:
    """All that is counted of the n-grams of one length."""

    outputs: Counts
    references: Counts
    item_of: Array  # For each reference.
    prefix: Array  # For each n-gram, the id of all but its last token, in the order before.

    @cached_property
    def _partner(self) -> Array:
        """For each entry of the references, the same n-gram's entry in its item's output, or -1."""
        size = len(self.prefix)
        held = np.append(self.outputs.text * size + self.outputs.gram, np.iinfo(np.int64).max)
        wanted = self.item_of[self.references.text] * size + self.references.gram
        places = np.searchsorted(held, wanted)
        return np.where(held[places] == wanted, places, -1)

    @cached_property
    def shared(self) -> Array:
        """For each entry of the references, how many of its occurrences the output matches."""
        return np.minimum(self.references.count, np.append(self.outputs.count, 0)[self._partner])

    @cached_property
    def clipped(self) -> Array:
        """For each entry of the outputs, its count, or the most that one reference has if that is less."""
        most = np.zeros(len(self.outputs.count) + 1, np.int64)
        np.maximum.at(most, self._partner, self.shared)
        return most[:-1]


class Ngrams:
    def __init__(
        self, outputs: Sequence[Sequence[Hashable]], references: Sequence[Sequence[Sequence[Hashable]]]
    ):
        texts = [*outputs, *chain.from_iterable(references)]
        self.ids = {token: id for id, token in enumerate(dict.fromkeys(chain.from_iterable(texts)))}
        self.tokens = np.fromiter(map(self.ids.__getitem__, chain.from_iterable(texts)), np.int64)
        self.items, lengths = len(outputs), np.fromiter(map(len, texts), np.int64)
        self.output_lengths, self.reference_lengths = lengths[: self.items], lengths[self.items :]
        self.item_of = np.repeat(np.arange(self.items), list(map(len, references)))
        self._text_of = np.repeat(np.arange(len(texts)), lengths)
        self._room = np.repeat(lengths.cumsum(), lengths) - np.arange(len(self.tokens))
        self._grams, self._orders = np.zeros_like(self.tokens), list[Order]()

    def order(self, n: int) -> Order:
        while len(self._orders) < n:
            self._orders.append(self._count(len(self._orders) + 1))
        return self._orders[n - 1]

    @property
    def item_of_token(self) -> Array:
        return np.concatenate([np.arange(self.items), self.item_of])[self._text_of]

    def per_item(self, values: Array) -> Array:
        """The sum over each item's references."""
        return np.bincount(self.item_of, values, self.items)

    def best(self, *keys: Array) -> Array:
        """For each item, the first of its references with the lowest keys. The last key counts most."""
        return np.lexsort((*keys, self.item_of))[np.searchsorted(self.item_of, np.arange(self.items))]

    def _count(self, n: int) -> Order:
        """An n-gram's id is made from that of the one it extends, so only pairs are compared."""
        places, size = np.flatnonzero(self._room >= n), max(1, len(self.ids))
        pairs, grams = np.unique(
            self._grams[places] * size + self.tokens[places + n - 1], return_inverse=True
        )
        self._grams[places] = grams
        keys, first, counts = np.unique(
            self._text_of[places] * len(pairs) + grams, return_index=True, return_counts=True
        )
        text, gram = np.divmod(keys, max(1, len(pairs)))
        split = np.searchsorted(text, self.items)
        outputs = Counts(text[:split], gram[:split], counts[:split], places[first[:split]], self.items)
        references = Counts(
            text[split:] - self.items, gram[split:], counts[split:], places[first[split:]], len(self.item_of)
        )
        return Order(outputs, references, self.item_of, pairs // size)


def ratio(part: Array, whole: Array, otherwise: float = 0.0) -> Array:
    return np.divide(part, whole, out=np.full(np.shape(part), otherwise, float), where=whole != 0)
