"""Preferring the text that the others agree with most: minimum Bayes risk over the finished beam.

The single likeliest text is often one writer's habit. The central one is closer to what most would write.
"""

import math
from collections.abc import Sequence
from itertools import combinations

from nlgtool.decoding.search import Hypothesis

# Flattens the probabilities, so that a few nats do not make one hypothesis the only judge.
_TEMPERATURE = 5.0


def by_consensus(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Sorted by their weighted Dice overlap, in 1- to 4-grams, with all of them."""
    if len(hypotheses) < 3:
        return list(hypotheses)
    scores = [hypothesis.rank - hypothesis.cost for hypothesis in hypotheses]
    weights = [math.exp((score - max(scores)) / _TEMPERATURE) for score in scores]
    ngrams = [_ngrams(hypothesis.tokens) for hypothesis in hypotheses]
    agreement = weights.copy()
    for one, other in combinations(range(len(hypotheses)), 2):
        overlap = 2 * len(ngrams[one] & ngrams[other]) / max(1, len(ngrams[one]) + len(ngrams[other]))
        agreement[one] += overlap * weights[other]
        agreement[other] += overlap * weights[one]
    return [
        hypotheses[index] for index in sorted(range(len(hypotheses)), key=lambda index: -agreement[index])
    ]


def _ngrams(tokens: list[int]) -> set[object]:
    shifted = [tokens[start:] for start in range(4)]
    return set[object](tokens).union(*(zip(*shifted[:length], strict=False) for length in (2, 3, 4)))
