"""Corpus BLEU-4 (Papineni et al., 2002), as mteval-v13a computes it."""

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from nlgtool.metrics.result import Result, Scores
from nlgtool.metrics.texts import System

_ORDERS = 4


def bleu(system: System) -> Result:
    ngrams = system.ngrams
    orders, lengths = [ngrams.order(n) for n in range(1, _ORDERS + 1)], ngrams.reference_lengths
    nearest = lengths[ngrams.best(lengths, abs(lengths - ngrams.output_lengths[ngrams.item_of]))]
    matched = [order.outputs.sum(order.clipped) for order in orders]
    totals = [order.outputs.sum(order.outputs.count) for order in orders]
    signature = system.references.signature("case:lower", "tok:13a", "smooth:exp")
    return Result(np.column_stack([*matched, *totals, nearest]), _score, signature)


def _score(sums: list[float]) -> Scores:
    *counts, nearest = map(round, sums)
    matched, totals = counts[:_ORDERS], counts[_ORDERS:]
    # An order with no n-grams at all counts as wholly right.
    matched = [count if total else 1 for count, total in zip(matched, totals, strict=True)]
    score = BLEU.compute_bleu(matched, [total or 1 for total in totals], totals[0], nearest, "exp").score
    return {"bleu": min(score, 100.0) if totals[0] else 0.0}
