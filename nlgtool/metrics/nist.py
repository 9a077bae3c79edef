"""Corpus NIST (Doddington, 2002), as mteval-v13a computes it: against all references together."""

import math

import numpy as np

from nlgtool.metrics.ngrams import ratio
from nlgtool.metrics.result import Result, Scores
from nlgtool.metrics.texts import System

_ORDERS = 5
_BREVITY = math.log(2) / math.log(1.5) ** 2


def nist(system: System) -> Result:
    ngrams, gains, totals = system.ngrams, [], []
    contexts = np.array([words := ngrams.reference_lengths.sum()])
    for n in range(1, _ORDERS + 1):
        order = ngrams.order(n)
        frequency = np.bincount(order.references.gram, order.references.count, len(order.prefix))
        information = np.log2(ratio(contexts[order.prefix], frequency, otherwise=1))
        gains.append(order.outputs.sum(order.clipped * information[order.outputs.gram]))
        totals.append(order.outputs.sum(order.outputs.count))
        contexts = frequency
        # The official script takes "0" for no context, as Perl takes it for false.
        if n == 1 and "0" in ngrams.ids:
            contexts[ngrams.ids["0"]] = words
    lengths = ngrams.reference_lengths
    sizes = [ngrams.per_item(lengths), ngrams.per_item(lengths > 0), np.ones(ngrams.items)]
    signature = system.references.signature("case:lower", "tok:13a")
    return Result(np.column_stack([*gains, *totals, *sizes]), _score, signature)


def _score(sums: list[float]) -> Scores:
    gains, totals, (words, references, items) = sums[:_ORDERS], sums[_ORDERS:-3], sums[-3:]
    length = totals[0] * references / items / max(1, words)
    penalty = math.exp(-_BREVITY * math.log(min(length, 1)) ** 2) if length else 0.0
    return {"nist": penalty * sum(gain / max(1, total) for gain, total in zip(gains, totals, strict=True))}
