"""CIDEr-D (Vedantam et al., 2015), as the COCO caption scorer computes it."""

import numpy as np

from nlgtool.metrics.ngrams import Array, Ngrams, Order, ratio
from nlgtool.metrics.result import Result, mean_of
from nlgtool.metrics.texts import System

_ORDERS = 4
_SIGMA = 6


def cider(system: System) -> Result:
    ngrams = Ngrams(system.captions, system.references.captions)
    similarity = np.mean([_similarity(ngrams.order(n)) for n in range(1, _ORDERS + 1)], 0)
    gap = ngrams.output_lengths.clip(1)[ngrams.item_of] - ngrams.reference_lengths.clip(1)
    length_penalty = np.exp(-(gap**2) / (2 * _SIGMA**2))
    scores = ngrams.per_item(10 * similarity * length_penalty) / np.bincount(ngrams.item_of)
    return mean_of({"cider": scores}, system.references.signature("tok:ptb", "variant:D"))


def _similarity(order: Order) -> Array:
    """The clipped cosine of each reference with its output."""
    outputs, references, size = order.outputs, order.references, max(1, len(order.prefix))
    keys = np.sort(order.item_of[references.text] * size + references.gram)
    documents = np.bincount(keys[np.diff(keys, prepend=-1) > 0] % size, minlength=size)
    squared_idf = np.log(outputs.texts / documents.clip(1)) ** 2
    own, theirs = (side.sum(side.count**2 * squared_idf[side.gram]) for side in (outputs, references))
    dot_product = references.sum(order.shared * references.count * squared_idf[references.gram])
    return ratio(dot_product, np.sqrt(own[order.item_of] * theirs))
