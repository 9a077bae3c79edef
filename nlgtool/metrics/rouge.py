"""ROUGE-L (Lin, 2004), as the COCO caption scorer computes it."""

from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import LCSseq

from nlgtool.metrics.texts import Result, System
from nlgtool.text.words import Words

_BETA = 1.2


def rouge_l(system: System) -> Result:
    scores = map(_item, system.captions, system.references.captions)
    return Result({"rouge_l": 100 * fmean(scores)}, system.references.signature("tok:ptb", f"beta:{_BETA}"))


def _item(output: Words, references: Sequence[Words]) -> float:
    """The best precision and the best recall may come from different references."""
    common = [(LCSseq.similarity(output, reference), len(reference)) for reference in references]
    if not any(length for length, _ in common):
        return 0.0
    precision = max(length for length, _ in common) / len(output)
    recall = max(length / total for length, total in common if total)
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)
