"""Corpus BLEU-4 (Papineni et al., 2002), as mteval-v13a computes it."""

from sacrebleu.metrics.bleu import BLEU

from nlgtool.metrics.texts import Result, System

_ORDERS = range(1, 5)


def bleu(system: System) -> Result:
    matched = [sum(count for ngram, count in system.matches.items() if len(ngram) == n) for n in _ORDERS]
    totals = [system.total(n) for n in _ORDERS]
    nearest = sum(
        min((abs(len(reference) - len(output)), len(reference)) for reference in references)[1]
        for output, references in zip(system.tokenised, system.references.tokenised, strict=True)
    )
    # An order with no n-grams at all counts as wholly right.
    matched = [count if total else 1 for count, total in zip(matched, totals, strict=True)]
    score = BLEU.compute_bleu(matched, [total or 1 for total in totals], totals[0], nearest, "exp").score
    signature = system.references.signature("case:lower", "tok:13a", "smooth:exp")
    return Result({"bleu": min(score, 100.0) if totals[0] else 0.0}, signature)
