"""What can be measured of the outputs alone, in 13a tokens."""

import numpy as np

from nlgtool.metrics.ngrams import ratio
from nlgtool.metrics.result import Result, mean_of
from nlgtool.metrics.texts import System

_REPEATED_ORDER = 3


def length(system: System) -> Result:
    return mean_of({"length": system.ngrams.output_lengths}, _signature(system))


def distinct(system: System) -> Result:
    """The percentage of all the outputs' unigrams, and bigrams, that are different (Li et al., 2016)."""
    columns = []
    for outputs in (system.ngrams.order(n).outputs for n in (1, 2)):
        columns += [outputs.sum(1 / np.bincount(outputs.gram)[outputs.gram]), outputs.sum(outputs.count)]
    return Result(
        np.column_stack(columns),
        lambda sums: {f"distinct_{n}": 100 * sums[2 * n - 2] / max(1, sums[2 * n - 1]) for n in (1, 2)},
        _signature(system),
        is_additive=False,
    )


def repetition(system: System) -> Result:
    """The mean percentage of a text's trigrams that it has used before."""
    outputs = system.ngrams.order(_REPEATED_ORDER).outputs
    shares = 100 * ratio(outputs.sum(outputs.count - 1), outputs.sum(outputs.count))
    return mean_of({"repetition": shares}, _signature(system, f"order:{_REPEATED_ORDER}"))


def _signature(system: System, *parts: str) -> str:
    return system.references.signature("case:lower", "tok:13a", *parts).partition("|")[2]
