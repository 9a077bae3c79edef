"""Preferring the text that the others agree with most: minimum Bayes risk over the finished beam.

The single likeliest text is often one writer's habit. The central one is closer to what most would write.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from nlgtool.decoding.search import Hypothesis

# Flattens the probabilities, so that a few nats do not make one hypothesis the only judge.
_TEMPERATURE = 4.0
_ECONOMY = 0.8  # The worth of a text that is all from its record, where full agreement is worth 1.


def by_consensus(hypotheses: Sequence[Hypothesis], from_record: Mapping[int, int]) -> list[Hypothesis]:
    """Sorted by their weighted Dice overlap, in 1- to 4-grams, with all of them.

    `from_record` gives the number of words in each of the record's tokens. A text with a larger share
    of those, and so less of its own, goes ahead.
    """
    if len(hypotheses) < 3:
        return list(hypotheses)
    scores = [hypothesis.rank - hypothesis.cost for hypothesis in hypotheses]
    weights = [math.exp((score - max(scores)) / _TEMPERATURE) for score in scores]
    ngrams = [_ngrams(hypothesis.tokens) for hypothesis in hypotheses]
    shares = (_share(hypothesis.tokens, from_record) for hypothesis in hypotheses)
    agreement = [
        weight + _ECONOMY * sum(weights) * share for weight, share in zip(weights, shares, strict=True)
    ]
    for one, other in combinations(range(len(hypotheses)), 2):
        overlap = 2 * len(ngrams[one] & ngrams[other]) / max(1, len(ngrams[one]) + len(ngrams[other]))
        agreement[one] += overlap * weights[other]
        agreement[other] += overlap * weights[one]
    return [
        hypotheses[index] for index in sorted(range(len(hypotheses)), key=lambda index: -agreement[index])
    ]


def _share(tokens: list[int], from_record: Mapping[int, int]) -> float:
    taken = [from_record[token] for token in tokens if token in from_record]
    return sum(taken) / max(1, sum(taken) + len(tokens) - len(taken))


def _ngrams(tokens: list[int]) -> set[object]:
    shifted = [tokens[start:] for start in range(4)]
    return set[object](tokens).union(*(zip(*shifted[:length], strict=False) for length in (2, 3, 4)))
