"""CIDEr-D (Vedantam et al., 2015), as the COCO caption scorer computes it."""

import math
from collections import Counter
from statistics import fmean

from nlgtool.metrics.texts import Ngrams, Result, System, ngrams
from nlgtool.text.words import Words

_ORDERS = 4
_SIGMA = 6


def cider(system: System) -> Result:
    captions = system.references.captions
    counts = [[ngrams(tokens, _ORDERS) for tokens in texts] for texts in captions]
    documents = Counter(ngram for texts in counts for ngram in set[Words]().union(*texts))
    unseen = math.log(len(captions)) ** 2
    squared_idf = {ngram: math.log(len(captions) / count) ** 2 for ngram, count in documents.items()}

    def norms(text: Ngrams) -> list[float]:
        squares = [0.0] * _ORDERS
        for ngram, count in text.items():
            squares[len(ngram) - 1] += count * count * squared_idf.get(ngram, unseen)
        return [math.sqrt(square) or math.inf for square in squares]

    def item(tokens: Words, references: list[Words], reference_counts: list[Ngrams]) -> float:
        output = ngrams(tokens, _ORDERS)
        output_norms, total = norms(output), 0.0
        for reference, held in zip(references, reference_counts, strict=True):
            scale = [a * b for a, b in zip(output_norms, norms(held), strict=True)]
            similarity = math.fsum(
                min(output[ngram], held[ngram]) * held[ngram] * squared_idf[ngram] / scale[len(ngram) - 1]
                for ngram in output.keys() & held.keys()
            )
            total += similarity * math.exp(
                -((max(1, len(tokens)) - max(1, len(reference))) ** 2) / (2 * _SIGMA**2)
            )
        return 10 * total / _ORDERS / len(references)

    score = fmean(map(item, system.captions, captions, counts))
    return Result({"cider": score}, system.references.signature("tok:ptb", "variant:D"))
