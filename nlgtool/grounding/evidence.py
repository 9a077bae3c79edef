"""Counts of how each n-gram of the training texts goes with the values that are not yet explained."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nlgtool.data.record import Pair, Slot
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.dependence import Array
from nlgtool.grounding.indexed import IndexedRecord, index_each
from nlgtool.grounding.lexicon import Category, Lexicon
from nlgtool.grounding.matching import NEGATION_REACH
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, Words, words_of
from nlgtool.thresholds import RECURS

LONGEST_PHRASE = 5
Meanings = dict[Words, tuple[Category, ...]]  # For each phrase, the values that it may state.


class UseCounts(NamedTuple):
    """Over the uses of each n-gram that no longer match swallows."""

    uses: Array  # [n-gram]
    uses_with_field: sparse.csr_array  # [n-gram, field]
    explains: sparse.coo_array  # [n-gram, category]: uses where the record holds it and no words state it.
    unexplained: Array  # [category], over all pairs.
    with_field: Array  # [field], over all pairs.


class Evidence:
    def __init__(self, pairs: Sequence[Pair], lexicon: Lexicon):
        self.pairs = pairs
        self.categories: list[Category] = [
            (name, value) for name, field in lexicon.fields.items() for value in field.phrases
        ]
        self.category_ids = {category: index for index, category in enumerate(self.categories)}
        field_ids = {name: index for index, name in enumerate(lexicon.fields)}
        self.field_of = np.array([field_ids[name] for name, _ in self.categories], dtype=np.int64)

        indexed_pairs = list(index_each(pairs, CompiledLexicon(lexicon)))
        self.indexes = [indexed for indexed, _ in indexed_pairs]
        texts = [words_of(indexed.plain(text)) for indexed, text in indexed_pairs]
        self._words = [word for text in texts for word in (*text, BREAK)]
        self._offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
        self._index_ngrams()
        held = [self._known(indexed.categories) for indexed in self.indexes]
        self._held = _incidence(held, len(self.categories)).tocsc()
        self.held_counts: Array = self._held.sum(axis=0)
        fields = [{field_ids[slot.field] for slot in indexed.slots} for indexed in self.indexes]
        self._has_field = _incidence(fields, len(field_ids))

        self._field_ids = field_ids
        # Texts state these whether or not records hold them, so only the holders' texts are evidence.
        self.overstated: set[str] = set()

        size = len(self._words)
        self._match_length = np.zeros(size, np.int64)
        self._needed, self._in_name, self._after_flag = (np.zeros(size, bool) for _ in range(3))
        self._unexplained: list[set[int]] = [set() for _ in pairs]
        self.readings: dict[int, Reading] = {}

    def _index_ngrams(self) -> None:
        """List every use of an n-gram that is common enough and crosses no punctuation."""
        ids = {BREAK: 0}
        word = np.array([ids.setdefault(word, len(ids)) for word in self._words], dtype=np.int64)
        starts = np.flatnonzero(word)
        keys, total, levels = word[starts], 0, []
        for length in range(1, LONGEST_PHRASE + 1):
            _, gram, counts = np.unique(keys, return_inverse=True, return_counts=True)
            common = counts >= RECURS
            starts, gram = starts[common[gram]], (np.cumsum(common) - 1)[gram[common[gram]]]
            levels.append((starts, starts + length, gram + total))
            total += int(common.sum())
            goes_on = word[starts + length] > 0
            starts, keys = starts[goes_on], (gram * len(ids) + word[starts + length])[goes_on]
        start, end, gram = (np.concatenate(column) for column in zip(*levels, strict=True))
        order = np.argsort(gram, kind="stable")
        self._start, self._end = start[order], end[order]
        self._pair = np.searchsorted(self._offsets, self._start, side="right") - 1
        self._first_use = np.searchsorted(gram[order], np.arange(total + 1))
        first = self._first_use[:-1]
        self.ngrams: list[Words] = [
            tuple(self._words[a:b]) for a, b in zip(self._start[first], self._end[first], strict=True)
        ]
        self.ngram_ids = {ngram: index for index, ngram in enumerate(self.ngrams)}

    def pairs_with(self, ngram: Words) -> Array:
        if (index := self.ngram_ids.get(ngram)) is None:
            return np.zeros(0, np.int64)
        return np.unique(self._pair[self._first_use[index] : self._first_use[index + 1]])

    def holders(self, category: Category) -> Array:
        index = self.category_ids[category]
        return np.asarray(self._held.indices[self._held.indptr[index] : self._held.indptr[index + 1]])

    def have_field(self, name: str) -> Array:
        """For each pair, whether its record holds the field."""
        return np.asarray(self._has_field[:, [self._field_ids[name]]].toarray()[:, 0] > 0)

    def wrong_places(self, reading: Reading) -> set[int]:
        """Where the text claims a value that its record gives reason to doubt."""
        unknown = self.overstated.difference(slot.field for slot in reading.indexed.slots)
        return {
            claim.start
            for claim in reading.unsupported
            if claim.meaning and claim.meaning[0][0] not in unknown
        }

    def held_share(self, ngram: Words, category: Category) -> float:
        """Of the pairs whose text has the n-gram, the share whose record has the value."""
        users = self.pairs_with(ngram)
        users = users[self.have_field(category[0])[users]] if category[0] in self.overstated else users
        return float(np.isin(users, self.holders(category)).sum() / max(1, len(users)))

    def reread(self, lexicon: Lexicon, pairs: Iterable[int]) -> None:
        """Read these pairs again, since the lexicon has changed."""
        compiled = CompiledLexicon(lexicon)
        for pair in pairs:
            indexed = self.indexes[pair]
            indexed.compiled = compiled
            self.readings[pair] = align(indexed, self.pairs[pair][1])
            self._mark(pair, indexed, self.readings[pair])

    def _mark(self, pair: int, indexed: IndexedRecord, reading: Reading) -> None:
        offset, limit = self._offsets[pair : pair + 2].tolist()
        self._match_length[offset:limit] = self._needed[offset:limit] = self._after_flag[offset:limit] = 0
        for match in reading.matches:
            self._match_length[offset + match.start] = match.end - match.start
        meanings = {match.start: match.meaning for match in reading.matches}
        slots = [mention.slot for mention in reading.mentions if mention.start in meanings]
        stated = set(reading.stated)
        for start, end, slot, verbatim in reading.mentions:
            field = indexed.fields[slot]
            if (
                field.closed
                and slots.count(slot) == 1
                and _other_field(meanings.get(start), indexed.slots[slot])
            ):
                stated.discard(slot)  # A value that two fields share needs phrases that tell them apart.
            elif slots.count(slot) <= 1:
                self._needed[offset + start : offset + end] = True
            if field.names and verbatim:
                self._in_name[offset + start : offset + end] = True
            # Unless it is a name, it may yet prove to be a negator, so what follows is no evidence.
            if field.flag and not (end == start + 1 and reading.has_inner_capital(start)):
                self._after_flag[offset + end : min(limit, offset + end + NEGATION_REACH + 1)] = True
        negators = {word for field in indexed.fields for word in field.negators}
        for after, word in enumerate(reading.words, offset + 1):
            if word in negators:
                self._after_flag[after : min(limit, after + NEGATION_REACH + 1)] = True
        unsaid = (category for category, held in indexed.categories.items() if stated.isdisjoint(held))
        self._unexplained[pair] = self._known(unsaid)

    def counts(self, for_flags: bool) -> UseCounts:
        start, end = self._start, self._end
        ends = np.arange(len(self._words)) + self._match_length
        reach_before = np.concatenate([[0], np.maximum.accumulate(ends)[:-1]])
        swallowed = (reach_before[start] >= end) | (ends[start] > end)
        needed = self._overlaps(self._needed)
        counted = ~swallowed & ~self._overlaps(self._in_name) & ~(needed & (ends[start] == end))
        if for_flags:
            counted &= ~self._after_flag[start]
        uses = self._uses(counted)
        unexplained = _incidence(self._unexplained, len(self.categories))
        return UseCounts(
            uses.sum(axis=1),
            uses @ self._has_field,
            (self._uses(counted & ~needed) @ unexplained).tocoo(),
            unexplained.sum(axis=0),
            self._has_field.sum(axis=0),
        )

    def _overlaps(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        before = np.concatenate([[0], np.cumsum(marked, dtype=np.int32)], dtype=np.int32)
        return np.asarray(before[self._end] > before[self._start])

    def _uses(self, chosen: NDArray[np.bool_]) -> sparse.csr_array:
        rows = np.concatenate([[0], np.cumsum(chosen)])[self._first_use]
        columns = self._pair[chosen]
        return sparse.csr_array((np.ones(len(columns)), columns, rows), (len(self.ngrams), len(self.pairs)))

    def _known(self, categories: Iterable[Category]) -> set[int]:
        return {self.category_ids[category] for category in categories if category in self.category_ids}


def _other_field(meaning: tuple[Category, ...] | None, slot: Slot) -> bool:
    return bool(meaning and meaning[0][0] != slot.field)


def _incidence(rows: Sequence[set[int]], width: int) -> sparse.csr_array:
    columns = np.array([column for row in rows for column in row], dtype=np.int64)
    return sparse.csr_array(
        (np.ones(len(columns)), columns, np.cumsum([0, *map(len, rows)])), (len(rows), width)
    )
