"""Corpus NIST (Doddington, 2002), as mteval-v13a computes it: against all references together."""

import math
from collections import Counter

from nlgtool.metrics.texts import LONGEST_NGRAM, Ngrams, Result, System

_BREVITY = math.log(2) / math.log(1.5) ** 2


def nist(system: System) -> Result:
    references = [tokens for texts in system.references.tokenised for tokens in texts]
    words = sum(map(len, references))
    # The start of a matched n-gram is matched too, so these counts are all that the weights need.
    frequency: Ngrams = Counter()
    for counts in (counts for texts in system.references.counts for counts in texts):
        for ngram in filter(system.matches.__contains__, counts):
            frequency[ngram] += counts[ngram]
    information: list[list[float]] = [[] for _ in range(LONGEST_NGRAM)]
    for ngram, count in system.matches.items():
        # The official script takes the context "0" for no context, as Perl takes it for false.
        context = words if ngram[:-1] in ((), ("0",)) else frequency[ngram[:-1]]
        information[len(ngram) - 1].append(count * math.log2(context / frequency[ngram]))
    score = sum(math.fsum(terms) / max(1, system.total(n)) for n, terms in enumerate(information, 1))
    ratio = system.total(1) * sum(map(bool, references)) / len(system.texts) / max(1, words)
    penalty = math.exp(-_BREVITY * math.log(min(ratio, 1)) ** 2) if ratio else 0.0
    return Result({"nist": score * penalty}, system.references.signature("case:lower", "tok:13a"))
