"""Keeping a whole batch from ending before its required fields, at almost no cost.

A field counts as touched once a hypothesis has any token that could be part of stating it. That errs on
the generous side, so the finished texts are still read in full.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from torch import Tensor

from nlgtool.decoding.search import Beams, Extensions, Picker, most_likely
from nlgtool.encoding.arrays import Ragged
from nlgtool.encoding.codec import COPY_ID, Encoded
from nlgtool.grounding.audit import Auditor, Reader
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import BREAK, words_of

_ENDING_EARLY = 10.0  # The cost for each untouched field, in the same units as log probability.
_TRACKED = 63  # Required slots; each takes one bit.


class Coverage:
    def __init__(self, vocabulary: Vocabulary, auditor: Auditor):
        self._size = len(vocabulary)
        self._ids_of: dict[str, list[int]] = {}
        for token, (piece, surface) in enumerate(zip(vocabulary.pieces, vocabulary.surfaces, strict=True)):
            for word in () if is_symbol(piece) else words_of(surface.text):
                self._ids_of.setdefault(word, []).append(token)
        self._vague = auditor.common_words | {BREAK}
        self._telling = lru_cache(1 << 12)(lambda phrase: self._ids(set(phrase) - self._vague))
        self._paraphrases = {
            category: self._ids({w for p in phrases for w in (set(p) - self._vague or p[-1:])})
            for category, phrases in auditor.matcher.phrases_for.items()
        }

    def picker(self, records: Sequence[tuple[Encoded, Reader]], beam: int) -> Picker:
        width = self._size + max(len(encoded.rows) for encoded, _ in records)
        touches_BW = np.zeros((len(records), width + 1), np.int64)
        by_record = [self._tokens_by_slot(encoded, reader)[:_TRACKED] for encoded, reader in records]
        slots = Ragged.of_column(list(chain.from_iterable(by_record)))
        places = [(row, 1 << bit) for row, own in enumerate(by_record) for bit in range(len(own))]
        rows, bits = np.array(places, np.int64).reshape(-1, 2).repeat(slots.lengths, 0).T
        np.bitwise_or.at(touches_BW, (rows, slots.rows[:, 0]), bits)
        required_B = np.bitwise_or.reduce(touches_BW, 1)
        candidates = most_likely(2 * beam)

        def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
            extensions = candidates(log_probs_BKW, beams)
            rows, columns = (extensions.tokens_BN == END).nonzero()
            records = beams.records_B[rows]
            texts = beams.tokens_BKT[rows, extensions.parents_BN[rows, columns]]
            touched = np.bitwise_or.reduce(touches_BW[records[:, None], texts.clip(max=width)], 1)
            costs_BN = np.zeros(extensions.costs_BN.shape)
            costs_BN[rows, columns] = _ENDING_EARLY * np.bitwise_count(required_B[records] & ~touched)
            return extensions.priced(costs_BN) if costs_BN.any() else extensions

        return pick

    def _tokens_by_slot(self, encoded: Encoded, reader: Reader) -> list[list[int]]:
        by_value = {phrase: self._telling(phrase).copy() for phrase in reader.phrases}
        for slot, piece, row in zip(encoded.source.slot_of, encoded.source.pieces, encoded.rows, strict=True):
            if slot >= 0 and (is_symbol(piece) or row[COPY_ID] >= self._size):
                by_value[reader.phrases[slot]].append(row[COPY_ID])
        return [
            by_value[reader.phrases[slot]] + self._paraphrases.get(category, [])
            for category, slots in reader.categories.items()
            for slot in slots
            if slot in reader.required
        ]

    def _ids(self, words: set[str]) -> list[int]:
        return [token for word in words for token in self._ids_of.get(word, ())]
