"""Preferring the text that the others agree with most: minimum Bayes risk over the finished beam.

The single likeliest text is often one writer's habit. The central one is closer to what most would write.
Shapes: B records and K hypotheses.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from nlgtool.decoding.search import Floats, Hypothesis
from nlgtool.encoding.arrays import Ids, Ragged

# Flattens the probabilities, so that a few nats do not make one hypothesis the only judge.
_TEMPERATURE = 4.0
_ECONOMY = 0.8  # The worth of a text that is all from its record, where full agreement is worth 1.
# In nats. A text that lacks a sentence lies between those that word it in two ways, however unlikely it is.
_PLAUSIBLE = 3.0
_LONGEST_NGRAM = 4
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def by_consensus(
    found: Sequence[Sequence[Hypothesis]], beam: int, from_records: Sequence[Mapping[int, int]]
) -> list[list[Hypothesis]]:
    """Each record's leading `beam`, sorted by their weighted Dice overlap in n-grams with all of them.

    `from_records` gives the number of words in each of a record's tokens. A text with a larger share
    of those, and so less of its own, goes ahead.
    """
    texts: list[list[int]] = [[]] * (len(found) * beam)
    scores_BK, shares_BK = np.full((len(found), beam), -np.inf), np.zeros((len(found), beam))
    for record, (hypotheses, from_record) in enumerate(zip(found, from_records, strict=True)):
        for place, hypothesis in enumerate(hypotheses[:beam]):
            texts[record * beam + place] = hypothesis.tokens
            scores_BK[record, place] = hypothesis.rank - hypothesis.cost
            shares_BK[record, place] = _share(hypothesis.tokens, from_record) if from_record else 0
    behind_BK = scores_BK.max(1, keepdims=True) - scores_BK
    weights_BK = np.exp(-behind_BK / _TEMPERATURE)
    agreement_BK = (_overlaps(Ragged.of_column(texts), beam) * weights_BK[:, None]).sum(-1)
    agreement_BK += _ECONOMY * weights_BK.sum(1, keepdims=True) * shares_BK
    orders = np.where(behind_BK < _PLAUSIBLE, -agreement_BK, behind_BK).argsort(1, kind="stable").tolist()
    return [
        [*(own[place] for place in order[: len(own)]), *own[beam:]] if len(own) > 2 else list(own)
        for own, order in zip(found, orders, strict=True)
    ]


def _share(tokens: list[int], from_record: Mapping[int, int]) -> float:
    taken = [from_record[token] for token in tokens if token in from_record]
    return sum(taken) / max(1, sum(taken) + len(tokens) - len(taken))


def _overlaps(texts: Ragged, beam: int) -> Floats:
    """[B, K, K]. Sorting brings together the texts of one record that hold one n-gram."""
    grams, holders = _distinct_ngrams(texts, beam)
    shared = np.zeros(len(texts) * beam)
    for gap in range(1, beam):
        firsts = np.flatnonzero(grams[gap:] == grams[:-gap])
        shared += np.bincount(holders[firsts] * beam + holders[firsts + gap] % beam, minlength=len(shared))
    shared_BKK = shared.reshape(-1, beam, beam)
    sizes_BK = np.bincount(holders, None, len(texts)).reshape(-1, beam)
    return 2 * (shared_BKK + shared_BKK.mT) / (sizes_BK[..., None] + sizes_BK[:, None]).clip(1) + np.eye(beam)


def _distinct_ngrams(texts: Ragged, beam: int) -> tuple[Ids, Ids]:
    """A hash of each n-gram with its record, in order, and the text that holds it."""
    tokens = texts.rows[:, 0].astype(np.uint64)
    holders = np.repeat(np.arange(len(texts)), texts.lengths)
    left, bits = texts.offsets[1:][holders] - np.arange(len(tokens)), len(texts).bit_length()
    hashes, entries = (holders // beam + 1).astype(np.uint64) * _MIXER, []
    for skipped in range(_LONGEST_NGRAM):
        hashes = ((hashes ^ hashes >> 32) + np.roll(tokens, -skipped)) * _MIXER
        entries.append((hashes.view(np.int64) >> bits << bits | holders)[left > skipped])
    ordered = np.sort(np.concatenate(entries))
    ordered = ordered[np.diff(ordered, prepend=0) != 0]
    return ordered >> bits, ordered & (1 << bits) - 1
