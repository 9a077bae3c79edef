"""What scoring a system gives."""

from typing import Any

import msgspec

from nlgtool.data.outputs import Finding, TokenTrace
from nlgtool.metrics.result import Scores


class Audit(msgspec.Struct, frozen=True, omit_defaults=True):
    """One text, with what was asked for about it. The verdict needs a model."""

    id: str | int
    text: str
    missing: list[str] | None = None
    unsupported: list[str] | None = None
    tokens: list[TokenTrace] | None = None
    scores: Scores | None = None
    findings: list[Finding] | None = None


class Evaluation(msgspec.Struct, frozen=True):
    system: str
    scores: Scores
    signatures: dict[str, str]
    audits: list[Audit] = []
    intervals: dict[str, tuple[float, float]] = {}
    p_values: Scores = {}

    def to_json(self, with_audits: bool = False) -> dict[str, Any]:
        optional = {
            "intervals": self.intervals,
            "p_values": self.p_values,
            "outputs": with_audits and self.audits,
        }
        extras = {name: value for name, value in optional.items() if value}
        return {"system": self.system, **self.scores, "signatures": self.signatures, **extras}
