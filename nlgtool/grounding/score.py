"""The one score. It gives our own texts their `confidence`, and what it lacks of 1 is an audit's `risk`."""

from collections.abc import Sequence

from nlgtool.data.outputs import Finding
from nlgtool.grounding.findings import severity
from nlgtool.thresholds import HALF, RECURS

_HALVING = 400  # The severity that halves a score: that of four false stretches.


def soundness(severity: float, support: float, unsaid_share: float = 0) -> float:
    """`support`, from 0 to 1, is how well the examples or the judge bear the text out."""
    return (HALF + HALF * support) * (1 - HALF * unsaid_share) / (1 + severity / _HALVING)


def confidence(findings: Sequence[Finding], examples: float) -> float:
    """Above a half only with no finding. Either way it is the higher the more `examples` vouch for it."""
    score = soundness(severity(findings), 1 - RECURS / (RECURS + examples))
    return round(HALF * score if findings else score, 4)
