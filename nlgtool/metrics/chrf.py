"""chrF (Popović, 2015) with sacreBLEU's defaults, against the best reference."""

import numpy as np

from nlgtool.metrics.ngrams import Array, Ngrams, Order, ratio
from nlgtool.metrics.result import Result, Scores
from nlgtool.metrics.texts import System

_ORDERS, _BETA = 6, 2


def chrf(system: System) -> Result:
    references = [
        ["".join(text.split()) for text in record.references] for record in system.references.records
    ]
    ngrams = Ngrams(["".join(text.split()) for text in system.texts], references)
    counts = np.stack([_counts(ngrams.order(n)) for n in range(1, _ORDERS + 1)], -1)
    best = counts[ngrams.best(-_f_score(counts))].reshape(ngrams.items, -1)
    signature = system.references.signature("case:mixed", f"chars:{_ORDERS}", f"beta:{_BETA}")
    return Result(best, _score, signature.rpartition("|")[0])


def _score(sums: list[float]) -> Scores:
    return {"chrf": float(_f_score(np.reshape(sums, (1, 3, _ORDERS)))[0])}


def _counts(order: Order) -> Array:
    """For each reference: its output's n-grams, its own, and those that they share."""
    wanted = order.references.sum(order.references.count)
    given = order.outputs.sum(order.outputs.count)[order.item_of] * (wanted > 0)
    return np.column_stack([given, wanted, order.references.sum(order.shared)])


def _f_score(counts: Array) -> Array:
    given, wanted, shared = counts.swapaxes(0, 1)
    orders = ((given > 0) & (wanted > 0)).sum(-1)
    precision, recall = (ratio(ratio(shared, whole).sum(-1), orders) for whole in (given, wanted))
    return 100 * ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)
