"""Generated texts: what `generate` writes, and what `evaluate` takes from any system."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from nlgtool.text.words import BREAK, Words, words_of

MOST_IF_FLAGGED = 0.5  # Of confidence.

Kind = Literal[
    "unsupported",
    "contradicted",
    "unaccounted",
    "disagrees",
    "repeated",
    "garbled",
    "truncated",
    "missing",
    "forced",
    "unsure",
    "lacking",
    "unverified",
    "rejected",
]
# What one text with each kind of finding does, and what several do.
SYMPTOMS: dict[Kind, str] = {
    "unsupported": "states|state something that the record lacks",
    "contradicted": "contradicts|contradict the record",
    "unaccounted": "uses|use words that neither the record nor the usual wording accounts for",
    "disagrees": "has|have a word that does not agree with its value",
    "repeated": "states|state a value too often",
    "garbled": "is|are empty, broken off or stuttering",
    "truncated": "reaches|reach the length limit",
    "missing": "leaves|leave out a required field",
    "forced": "is|are far from what the model would write",
    "unsure": "holds|hold a guess that the examples do not settle",
    "lacking": "lacks|lack a field that the texts rely on",
    "unverified": "has|have wording that neither your examples nor an approval vouches for",
    "rejected": "has|have a sentence that the phrasebook rejects",
}


def symptom(kind: Kind, count: int) -> str:
    verbs, _, rest = SYMPTOMS[kind].partition(" ")
    return f"{count:,} {verbs.split('|')[count != 1]} {rest}"


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that is wrong with a text. The span is empty if it has no place in it."""

    kind: Kind
    start: int
    end: int
    field: str | None
    reason: str
    sentence: str | None = None  # The phrasebook's sentence that needs approval, if there is one.


class Verdict(NamedTuple):
    """The two commonest kinds of finding: fields that are left out, and stretches that are false."""

    missing: list[str]
    unsupported: list[str]

    @classmethod
    def of(cls, text: str, findings: Sequence[Finding]) -> Verdict:
        false = (one for one in findings if one.kind in ("unsupported", "contradicted"))
        return cls(_fields(findings, "missing"), [text[one.start : one.end] for one in false if one.end])


def _fields(findings: Sequence[Finding], kind: Kind) -> list[str]:
    return [one.field for one in findings if one.kind == kind and one.field]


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
    support: float | None = None


class Candidate(msgspec.Struct, frozen=True):
    text: str
    score: float
    missing: list[str]
    unsupported: list[str]


class Output(msgspec.Struct, frozen=True, omit_defaults=True):
    """From `flagged` to `lacking`, all is a view of the findings."""

    id: str | int
    text: str
    confidence: float
    findings: list[Finding]
    flagged: bool
    missing: list[str]
    unsupported: list[str]
    truncated: bool = False
    garbled: bool = False
    lacking: list[str] = []
    candidates: list[Candidate] | None = None
    tokens: list[TokenTrace] | None = None
    continuation: str | None = None  # What a language model added to its prompt.
    variants: list[str] | None = None  # The text, and others that are no worse.

    @classmethod
    def of(cls, id: str | int, text: str, confidence: float, findings: list[Finding], **more: Any) -> Output:
        if not findings:
            return cls(id, text, confidence, findings, False, [], [], **more)
        kinds = {finding.kind for finding in findings}
        more |= {"truncated": "truncated" in kinds, "garbled": "garbled" in kinds}
        more["lacking"] = _fields(findings, "lacking")
        return cls(id, text, confidence, findings, bool(findings), *Verdict.of(text, findings), **more)

    def with_findings(self, more: Sequence[Finding]) -> Output:
        places = {(one.start, one.end, one.field) for one in self.findings}
        if not (new := [one for one in more if (one.start, one.end, one.field) not in places]):
            return self
        kept = {name: getattr(self, name) for name in ("candidates", "tokens", "variants")}
        return self.of(self.id, self.text, min(self.confidence, MOST_IF_FLAGGED), self.findings + new, **kept)

    def with_variants(self, others: Iterable[str], most: int) -> Output:
        """Those that differ from an earlier one only in marks or case are left out."""
        texts = {_wording(self.text): self.text}
        for text in others:
            texts.setdefault(_wording(text), text)
            if len(texts) == most:
                break
        return msgspec.structs.replace(self, variants=list(texts.values()))


def _wording(text: str) -> Words:
    return tuple(word for word in words_of(text) if word != BREAK)


class Audited(msgspec.Struct, frozen=True):
    """Anyone's text, checked. `checks` names those that ran on it."""

    id: str | int
    text: str
    risk: float
    findings: list[Finding]
    flagged: bool
    missing: list[str]
    unsupported: list[str]
    checks: list[str]


def truncation(text: str) -> Finding:
    return Finding("truncated", len(text), len(text), None, "the text reached the length limit")


class Given(msgspec.Struct, frozen=True):
    """Any system's text, with the verdict and trace that came with it."""

    text: str
    missing: list[str] | None = None
    unsupported: list[str] | None = None
    tokens: list[TokenTrace] | None = None
    findings: list[Finding] | None = None
