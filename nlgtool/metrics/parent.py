"""PARENT (Dhingra et al., 2019) with word overlap as entailment, as Google's scorer computes it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import LCSseq

from nlgtool.errors import UserError
from nlgtool.metrics.ngrams import Array, Ngrams, ratio
from nlgtool.metrics.result import Result, mean_of
from nlgtool.metrics.texts import System
from nlgtool.metrics.tokenizers import is_pretokenized
from nlgtool.text.words import Words

_ORDERS = 4
_SMOOTHING = 1e-5
ValueTokens = Sequence[Words]  # The tokens of each value.


def parent(system: System) -> Result:
    return _corpus(system, "parent", 0.5)


def parent_auto(system: System) -> Result:
    """With λ set for each reference to the share of the record that it leaves out."""
    return _corpus(system, "parent_auto", None)


def _corpus(system: System, name: str, weight: float | None) -> Result:
    shared, records = system.references, system.references.records
    # Published figures split tokenised corpora at spaces, and 13a would cut "u.s." further.
    given = is_pretokenized([text for record in records for text in record.references])

    @lru_cache(1 << 16)
    def tokens(text: str) -> Words:
        return tuple(text.lower().split()) if given else shared.tokens(text.lower())

    tables = [
        list(filter(None, (tokens(f"{fact.subject} {fact.value}") for fact in record.facts)))
        for record in records
    ]
    if not any(tables):
        raise UserError("PARENT needs records with values, and the references have none. Choose --metrics.")
    scores = parent_scores(list(map(tokens, system.texts)), shared.each(tokens), tables, weight)
    counted = np.array([bool(table) for table in tables])
    signature = shared.signature(
        f"tok:{'given' if given else '13a'}", f"lambda:{weight or 'auto'}", f"records:{counted.sum()}"
    )
    names = (f"{name}_{part}" for part in ("precision", "recall", "f"))
    return mean_of(dict(zip(names, 100 * scores, strict=True)), signature, counted)


def parent_scores(
    outputs: Sequence[Words],
    references: Sequence[Sequence[Words]],
    tables: Sequence[ValueTokens],
    weight: float | None,
) -> Array:
    """Each item's precision, recall and F, against the reference with the best F."""
    ngrams = Ngrams(outputs, references)
    entailed = np.append(0, _is_in_table(ngrams, tables).cumsum())
    by_order = [_order(ngrams, entailed, n) for n in range(1, _ORDERS + 1)]
    precision, recall = map(_smoothed_mean, zip(*by_order, strict=True))
    table_recall = np.array([_coverage(*pair) or _SMOOTHING for pair in zip(tables, outputs, strict=True)])
    weights: Array | float | None = weight
    if weights is None:
        pairs = zip(tables, references, strict=True)
        weights = 1 - np.array([_coverage(table, text) for table, texts in pairs for text in texts])
    recall = np.where(recall, recall, _SMOOTHING) ** (1 - weights) * table_recall[ngrams.item_of] ** weights
    f_score = 2 * precision * recall / (precision + recall + 1e-8)
    return np.stack([precision, recall, f_score])[:, ngrams.best(-f_score)]


def _order(ngrams: Ngrams, entailed: Array, n: int) -> tuple[Array, Array]:
    """P_n and R_n for each reference. `entailed` counts the tokens so far that their table holds."""
    order = ngrams.order(n)
    outputs, references = order.outputs, order.references
    in_outputs, in_references = (
        (entailed[side.place + n] - entailed[side.place]) / n for side in (outputs, references)
    )
    in_table = outputs.sum(outputs.count * in_outputs)[ngrams.item_of]
    right = in_table + references.sum(order.shared * (1 - in_references))
    recalled = references.sum(order.shared * in_references)
    possible = references.sum(references.count * in_references)
    return ratio(right, outputs.sum(outputs.count)[ngrams.item_of]), ratio(recalled, possible, otherwise=1)


def _is_in_table(ngrams: Ngrams, tables: Sequence[ValueTokens]) -> Array:
    ids, size = ngrams.ids, len(ngrams.ids)
    held = (
        item * size + ids[token]
        for item, table in enumerate(tables)
        for token in set[str]().union(*table)
        if token in ids
    )
    keys = np.sort(np.append(np.fromiter(held, np.int64), len(tables) * size))
    wanted = ngrams.item_of_token * size + ngrams.tokens
    return np.equal(keys[np.searchsorted(keys, wanted)], wanted)


def _coverage(table: ValueTokens, tokens: Words) -> float:
    return sum(LCSseq.similarity(value, tokens) / len(value) for value in table) / max(1, len(table))


def _smoothed_mean(by_order: Sequence[Array]) -> Array:
    first, *others = by_order
    return np.power(np.prod([first, *(np.where(part, part, _SMOOTHING) for part in others)], 0), 1 / _ORDERS)
