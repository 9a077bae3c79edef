"""Confidence intervals and paired tests, by resampling the items (Koehn, 2004)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nlgtool.metrics.result import Result, Scores, scores_of

RESAMPLES = 1000
_LEVELS = (2.5, 97.5)


class Uncertainty(NamedTuple):
    intervals: dict[str, tuple[float, float]]  # 95%.
    p_values: Scores  # Two-sided, against the first system. The first has none.


def bootstrap(systems: Sequence[Sequence[Result]], resamples: int = RESAMPLES) -> list[Uncertainty]:
    """Every system is scored on the same draws, so that differences are paired."""
    systems = [[result for result in results if result.is_additive] for results in systems]
    if not systems[0]:
        return [Uncertainty({}, {}) for _ in systems]
    items, rng = len(systems[0][0].statistics), np.random.default_rng(0)
    observed = list(map(scores_of, systems))
    drawn = [{name: np.full(resamples, np.nan) for name in scores} for scores in observed]
    for number in range(resamples):
        weights = np.bincount(rng.integers(items, size=items), minlength=items).astype(float)
        for results, draws in zip(systems, drawn, strict=True):
            for result in results:
                for name, score in result.reduce((weights @ result.statistics).tolist()).items():
                    draws[name][number] = score
    found = []
    for scores, draws in zip(observed, drawn, strict=True):
        intervals = {name: tuple(np.nanpercentile(draws[name], _LEVELS).tolist()) for name in scores}
        compared = [] if draws is drawn[0] else [name for name in scores if name in observed[0]]
        tests = {
            name: _p_value(scores[name] - observed[0][name], draws[name] - drawn[0][name])
            for name in compared
        }
        found.append(Uncertainty(intervals, tests))
    return found


def _p_value(difference: float, drawn: np.ndarray) -> float:
    """How often a draw strays from the observed difference by as much as that strays from none."""
    drawn = drawn[~np.isnan(drawn)]
    return float(1 + np.sum(abs(drawn - difference) >= abs(difference) - 1e-12)) / (1 + len(drawn))
