"""Metrics that match the official scorers. A new one is one function and one entry in `METRICS`."""

from collections.abc import Callable
from functools import partial

from nlgtool.metrics.bleu import bleu
from nlgtool.metrics.chrf import chrf
from nlgtool.metrics.cider import cider
from nlgtool.metrics.nist import nist
from nlgtool.metrics.parent import parent, parent_auto
from nlgtool.metrics.result import Result
from nlgtool.metrics.rouge import rouge_l, rouge_n
from nlgtool.metrics.texts import References, System
from nlgtool.metrics.variety import distinct, length, repetition

__all__ = ["DEFAULT_METRICS", "METRICS", "References", "Result", "System"]

METRICS: dict[str, Callable[[System], Result]] = {
    "bleu": bleu,
    "nist": nist,
    "rouge_l": rouge_l,
    "rouge_1": partial(rouge_n, 1),
    "rouge_2": partial(rouge_n, 2),
    "cider": cider,
    "parent": parent,
    "parent_auto": parent_auto,
    "chrf": chrf,
    "length": length,
    "distinct": distinct,
    "repetition": repetition,
}
DEFAULT_METRICS = ("bleu", "nist", "rouge_l", "cider", "parent")
