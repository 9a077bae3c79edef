"""Generated texts: what `generate` writes, and what `evaluate` takes from any system."""

import msgspec


class TokenTrace(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the model made of one token. `start` and `end` place it in the text."""

    text: str
    start: int
    end: int
    probability: float
    confidence: float
    attention_score: float | None = None
    base_probability: float | None = None
    copy_share: float | None = None
    source_field: str | None = None
    keep_probability: float | None = None
    tag: str | None = None


class Candidate(msgspec.Struct, frozen=True):
    text: str
    score: float
    missing: list[str]
    unsupported: list[str]


class Output(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str | int
    text: str
    confidence: float
    missing: list[str]
    unsupported: list[str]
    # Reasons to distrust a text that the audit may pass.
    truncated: bool = False
    garbled: bool = False
    lacking: list[str] = []
    candidates: list[Candidate] | None = None
    tokens: list[TokenTrace] | None = None
    continuation: str | None = None  # What a language model added to its prompt.

    @property
    def flagged(self) -> bool:
        return bool(self.missing or self.unsupported or self.truncated or self.garbled or self.lacking)


class Given(msgspec.Struct, frozen=True):
    """Any system's text, with the verdict and trace that came with it."""

    text: str
    missing: list[str] | None = None
    unsupported: list[str] | None = None
    tokens: list[TokenTrace] | None = None
