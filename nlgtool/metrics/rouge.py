"""ROUGE (Lin, 2004): ROUGE-L as the COCO caption scorer computes it, and ROUGE-N by rouge-score."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from rapidfuzz.distance import LCSseq

from nlgtool.metrics.result import Result, mean_of
from nlgtool.metrics.texts import System
from nlgtool.text.words import Words

_BETA = 1.2


def rouge_l(system: System) -> Result:
    scores = map(_item, system.captions, system.references.captions, strict=True)
    signature = system.references.signature("tok:ptb", f"beta:{_BETA}")
    return mean_of({"rouge_l": 100 * np.fromiter(scores, float)}, signature)


def rouge_n(order: int, system: System) -> Result:
    """The F score against the best reference, on our tokens: rouge-score's own drop all but a-z and 0-9."""
    from rouge_score.rouge_scorer import RougeScorer  # It imports NLTK, which is slow.

    scorer = RougeScorer([f"rouge{order}"], tokenizer=SimpleNamespace(tokenize=system.references.caption))
    scores = (
        scorer.score_multi(record.references, text)[f"rouge{order}"].fmeasure
        for record, text in zip(system.references.records, system.texts, strict=True)
    )
    signature = system.references.signature("tok:ptb", "beta:1")
    return mean_of({f"rouge_{order}": 100 * np.fromiter(scores, float)}, signature)


def _item(output: Words, references: Sequence[Words]) -> float:
    """The best precision and the best recall may come from different references."""
    common = [(LCSseq.similarity(output, reference), len(reference)) for reference in references]
    if not any(length for length, _ in common):
        return 0.0
    precision = max(length for length, _ in common) / len(output)
    recall = max(length / total for length, total in common if total)
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)
