"""Keeping a search from ending before its required fields, or writing a value twice.

A slot counts as touched once a hypothesis has any token that could be part of stating it. That errs on
the generous side, so the finished texts are still read in full.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from nlgtool.decoding.item import Item
from nlgtool.decoding.search import Beams, Floats
from nlgtool.encoding.arrays import Ids
from nlgtool.encoding.codec import COPY_ID
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import BREAK, words_of

# In the units of log probability. Finite, since a flagged omission is better than nonsense without one.
_FAULT = 10.0
_TRACKED = 63  # Slots; each takes one bit.


Tokens = tuple[tuple[int, ...], ...]  # Some for each slot.


class Duties(NamedTuple):
    """What a record's text owes it."""

    touching: Tokens = ()  # For each required slot, the tokens that could be part of stating it.
    single: Tokens = ()  # For each slot that may be stated only once, its symbols.


class Coverage:
    """For each hypothesis, it keeps the slots that it has touched, and those whose symbol it has written."""

    def __init__(self, duties: Sequence[Duties], width: int, urge: float):
        """`urge` is held against each slot that is still untouched, so that the beam keeps fuller texts."""
        self._urge = urge
        self._touches_BW, self._untouched_BK = _bits([one.touching for one in duties], width + 1)
        self._spends_BW, singles_B1 = _bits([one.single for one in duties], width + 1)
        self._spent_BK, self._repeats_BK = np.zeros_like(singles_B1), np.zeros(singles_B1.shape, np.int64)

    def costs(self, beams: Beams, parents_BN: Ids, tokens_BN: Ids) -> Floats:
        untouched_BN, _, repeats_BN = self._after(beams, np.arange(len(parents_BN)), parents_BN, tokens_BN)
        each_BN = np.where(tokens_BN == END, _FAULT + self._urge, self._urge)
        return np.asarray(each_BN * np.bitwise_count(untouched_BN) + _FAULT * repeats_BN)

    def advance(self, beams: Beams, rows_B: Ids, parents_BK: Ids, tokens_BK: Ids) -> None:
        self._untouched_BK, self._spent_BK, self._repeats_BK = self._after(
            beams, rows_B, parents_BK, tokens_BK
        )

    def _after(self, beams: Beams, rows_B: Ids, parents: Ids, tokens: Ids) -> tuple[Ids, Ids, Ids]:
        before = rows_B[:, None], parents
        taken = beams.records_B[rows_B, None], tokens.clip(max=self._touches_BW.shape[1] - 1)
        spent, spends = self._spent_BK[before], self._spends_BW[taken]
        repeats = self._repeats_BK[before] + (spent & spends != 0)
        return self._untouched_BK[before] & ~self._touches_BW[taken], spent | spends, repeats


def _bits(records: Sequence[Tokens], width: int) -> tuple[Ids, Ids]:
    """For each record and token, a bit for each slot that lists it; and for each record, all its bits."""
    kind = np.min_scalar_type((1 << min(_TRACKED, max(map(len, records)))) - 1)
    slots = [
        (row, 1 << at, own) for row, some in enumerate(records) for at, own in enumerate(some[:_TRACKED])
    ]
    # One entry for each token of each slot.
    sizes = [len(own) for _, _, own in slots]
    rows = np.array([row for row, _, _ in slots], np.int64).repeat(sizes)
    bits = np.array([bit for _, bit, _ in slots], kind).repeat(sizes)
    bits_BW, all_B = np.zeros((len(records), width), kind), np.zeros(len(records), kind)
    tokens = np.fromiter(chain.from_iterable(own for _, _, own in slots), np.int64)
    np.bitwise_or.at(bits_BW.reshape(-1), rows * width + tokens, bits)
    np.bitwise_or.at(all_B, rows, bits)
    return bits_BW, all_B[:, None]


class SlotTokens:
    """The tokens that could be part of stating each slot."""

    def __init__(self, vocabulary: Vocabulary, compiled: CompiledLexicon):
        self._size = len(vocabulary)
        self._ids_of: dict[str, list[int]] = {}
        for token, (piece, surface) in enumerate(zip(vocabulary.pieces, vocabulary.surfaces, strict=True)):
            if not is_symbol(piece):
                for word in words_of(surface.text):
                    self._ids_of.setdefault(word, []).append(token)
        self._vague = compiled.common_words | {BREAK}
        self._telling = lru_cache(1 << 12)(lambda phrase: self._ids(set(phrase) - self._vague))
        self._paraphrases = {
            category: self._ids({w for p in phrases for w in (set(p) - self._vague or p[-1:])})
            for category, phrases in compiled.matcher.phrases_for.items()
        }

    def duties(self, item: Item) -> Duties:
        return Duties(tuple(map(tuple, self._tokens_by_slot(item))), tuple(map(tuple, _single_symbols(item))))

    def _tokens_by_slot(self, item: Item) -> Iterator[list[int]]:
        indexed, source = item.indexed, item.encoded.source
        copied: dict[int, list[int]] = {}
        for slot, piece, row in zip(source.slot_of, source.pieces, item.encoded.rows, strict=True):
            if row[COPY_ID] >= self._size and not is_symbol(piece):
                copied.setdefault(slot, []).append(row[COPY_ID])
        for slot in (slot for slot in indexed.required if slot in source.entries):
            forms = zip(source.entries[slot].forms, indexed.forms[slot], strict=False)
            symbols = [item.encoded.ids[piece] for piece, form in forms if form.states]
            category = indexed.slots[slot].field, indexed.fields[slot].key_for(indexed.slots[slot].value)
            is_spelled = not source.entries[slot].replaces
            words = copied.get(slot, []) + self._telling(indexed.phrases[slot]) if is_spelled else []
            yield symbols + words + self._paraphrases.get(category, [])

    def _ids(self, words: set[str]) -> list[int]:
        return [token for word in words for token in self._ids_of.get(word, ())]


def _single_symbols(item: Item) -> Iterator[list[int]]:
    """For each slot that may be stated only once, and shares its symbols with no other."""
    entries = item.encoded.source.entries
    by_key: dict[str, list[int]] = {}
    for slot, entry in entries.items():
        by_key.setdefault(entry.symbols[0], []).append(slot)
    for slot, *others in by_key.values():
        if not others and item.indexed.fields[slot].most_mentions == 1:
            yield [item.encoded.ids[piece] for piece in entries[slot].forms]
