"""PARENT (Dhingra et al., 2019) with word overlap as entailment, as Google's scorer computes it."""

import math
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import LCSseq

from nlgtool.errors import UserError
from nlgtool.metrics.texts import Result, System, ngrams
from nlgtool.metrics.tokenizers import is_pretokenized
from nlgtool.text.words import Words

_ORDERS = 4
_SMOOTHING = 1e-5


def parent(system: System) -> Result:
    return _corpus(system, "parent", 0.5)


def parent_auto(system: System) -> Result:
    """With λ set for each reference to the share of the record that it leaves out."""
    return _corpus(system, "parent_auto", None)


def _corpus(system: System, name: str, weight: float | None) -> Result:
    # Published figures split tokenised corpora at spaces, and 13a would cut "u.s." further.
    given = is_pretokenized([text for record in system.references.records for text in record.references])

    def tokens(text: str) -> Words:
        return tuple(text.lower().split()) if given else system.references.tokens(text.lower())

    items = []
    for record, text in zip(system.references.records, system.texts, strict=True):
        if values := list(filter(None, (tokens(f"{fact.subject} {fact.value}") for fact in record.facts))):
            items.append(parent_item(tokens(text), list(map(tokens, record.references)), values, weight))
    if not items:
        raise UserError("PARENT needs records with values, and the references have none. Choose --metrics.")
    means = (100 * fmean(column) for column in zip(*items, strict=True))
    signature = system.references.signature(
        f"tok:{'given' if given else '13a'}", f"lambda:{weight or 'auto'}", f"records:{len(items)}"
    )
    return Result(
        dict(zip((f"{name}_precision", f"{name}_recall", f"{name}_f"), means, strict=True)), signature
    )


def parent_item(
    output: Words, references: Sequence[Words], values: Sequence[Words], weight: float | None
) -> tuple[float, float, float]:
    """Precision, recall and F against the reference with the best F."""
    in_record = set[str]().union(*values)
    counts, entailed = ngrams(output, _ORDERS), _entailed(output, in_record)
    share = {ngram: sum(map(in_record.__contains__, ngram)) / len(ngram) for ngram in counts}
    record_recall, scores = _coverage(values, output) or _SMOOTHING, []
    for reference in references:
        right, recalled = entailed.copy(), [0.0] * _ORDERS
        held = ngrams(reference, _ORDERS)
        for ngram in filter(held.__contains__, counts):
            matched = min(counts[ngram], held[ngram])
            right[len(ngram) - 1] += matched * (1 - share[ngram])
            recalled[len(ngram) - 1] += matched * share[ngram]
        precision = _smoothed_mean([part / max(1, len(output) - order) for order, part in enumerate(right)])
        possible = _entailed(reference, in_record)
        recall = _smoothed_mean(
            [part / whole if whole else 1 for part, whole in zip(recalled, possible, strict=True)]
        )
        table_weight = 1 - _coverage(values, reference) if weight is None else weight
        recall = (recall or _SMOOTHING) ** (1 - table_weight) * record_recall**table_weight
        scores.append((precision, recall, 2 * precision * recall / (precision + recall + 1e-8)))
    return max(scores, key=lambda score: score[2])


def _entailed(tokens: Words, in_record: set[str]) -> list[float]:
    """For each order, the sum over n-grams of the share of their tokens that the record holds."""
    held = list(map(in_record.__contains__, tokens))
    return [
        sum(sum(held[shift : max(0, len(held) - n + 1) + shift]) for shift in range(n)) / n
        for n in range(1, _ORDERS + 1)
    ]


def _coverage(values: Sequence[Words], tokens: Words) -> float:
    return sum(LCSseq.similarity(value, tokens) / len(value) for value in values) / len(values)


def _smoothed_mean(by_order: list[float]) -> float:
    return float(math.prod([by_order[0], *(part or _SMOOTHING for part in by_order[1:])]) ** (1 / _ORDERS))
