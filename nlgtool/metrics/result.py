"""A metric gives statistics for each item and scores their sums, so that any subset can be scored."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nlgtool.metrics.ngrams import Array

Scores = dict[str, float]


class Result(NamedTuple):
    statistics: Array  # [item, statistic]
    reduce: Callable[[list[float]], Scores]
    signature: str
    is_additive: bool = True  # Whether an item's statistics mean anything apart from the other items.

    @property
    def scores(self) -> Scores:
        return self.reduce(self.statistics.sum(0).tolist())

    def item_scores(self) -> list[Scores]:
        return [self.reduce(row) if self.is_additive else {} for row in self.statistics.tolist()]


def scores_of(results: Iterable[Result]) -> Scores:
    return {name: score for result in results for name, score in result.scores.items()}


def mean_of(values: Mapping[str, Array], signature: str, counted: Array | None = None) -> Result:
    """The mean of each named column, over the `counted` items."""
    columns = np.column_stack(list(values.values()))
    weights = np.ones(len(columns)) if counted is None else counted

    def reduce(sums: list[float]) -> Scores:
        return {name: total / sums[-1] for name, total in zip(values, sums, strict=False)} if sums[-1] else {}

    return Result(np.column_stack([columns * weights[:, None], weights]), reduce, signature)
