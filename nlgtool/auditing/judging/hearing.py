"""One text before the judge, and the questions and answers that pass between them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import regex

from nlgtool.auditing.judging.passages import Passage, record_passages
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.ruling import Ruling
from nlgtool.data.outputs import Finding
from nlgtool.text.words import BREAK, Span

SURE, LIKELY, RULED_OUT = 0.9, 0.5, 0.05  # The judge's probabilities.


class Answer(NamedTuple):
    entailed: float
    contradicted: float
    is_whole: bool = True  # Whether the judge could read all of the question.


Question = tuple[str, str]  # A premise and a hypothesis.
Asking = Generator[list[Question], list[Answer]]


class Answering(Protocol):
    def knows(self, language: str) -> bool: ...

    def ask(self, questions: Sequence[Question]) -> dict[Question, Answer]: ...


@dataclass
class Hearing:
    """`findings` start as those of the earlier stages, and some may be dropped."""

    text: ParsedText
    ruling: Ruling
    findings: list[Finding]
    verified: set[int]  # The words of the sentences that a phrasebook vouches for.
    entailed: list[float] = field(default_factory=list)  # For each sentence and fact that was asked about.

    @cached_property
    def passages(self) -> list[Passage]:
        return record_passages(self.text, self.ruling.names)

    @property
    def is_verified(self) -> bool:
        return self.verified.issuperset(at for at, word in enumerate(self.text.words) if word != BREAK)

    def findings_in(self, span: Span) -> list[Finding]:
        return [one for one in self.findings if span[0] <= one.start < one.end <= span[1]]

    def said(self, span: Span, without: Span | None = None) -> str:
        plain, (start, end) = self.text.plain, span
        left = plain[start : without[0]] + plain[without[1] : end] if without else plain[start:end]
        return regex.sub(r" (?=[.,;:])", "", " ".join(left.split()))
