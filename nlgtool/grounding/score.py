"""The one score. It gives our own texts their `confidence`, and what it lacks of 1 is an audit's `risk`."""

from collections.abc import Sequence

from nlgtool.data.outputs import MOST_IF_FLAGGED, Finding
from nlgtool.grounding.findings import severity
from nlgtool.thresholds import RECURS

_HALVING = 400  # The severity that halves a score: that of four false stretches.
UNBACKED = 0.5  # Wording that the examples do not vouch for counts as so much of an example.


def soundness(severity: float, support: float, unsaid_share: float = 0) -> float:
    """`support`, from 0 to 1, is how well the examples or the judge bear the text out."""
    return (1 + support) / 2 * (1 - unsaid_share / 2) / (1 + severity / _HALVING)


def confidence(findings: Sequence[Finding], examples: float) -> float:
    """Above a half only with no finding. Either way it is the higher the more `examples` vouch for it."""
    score = soundness(severity(findings), 1 - RECURS / (RECURS + examples))
    return round(MOST_IF_FLAGGED * score if findings else score, 4)
