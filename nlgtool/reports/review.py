"""The reviewer's page: how many texts need a look and why, and then those texts, riskiest first."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from nlgtool.data.outputs import Finding, Kind, symptom
from nlgtool.data.record import Record, field_name
from nlgtool.files import whole_file

_EXAMPLES = 3
_LISTED = 2000  # Texts. Only so many are kept, so memory does not grow with the input.


class _ReviewedText(NamedTuple):
    is_flagged: bool
    risk: float
    earliness: int
    record: Record
    text: str
    findings: Sequence[Finding]


class _Unapproved:
    """How many texts have one sentence, and a few of the ways in which it reads."""

    def __init__(self) -> None:
        self.count, self.examples = 0, dict[str, None]()

    def add(self, example: str) -> None:
        self.count += 1
        if len(self.examples) < _EXAMPLES:
            self.examples[example.strip()] = None


class Review:
    def __init__(self) -> None:
        self.texts = self.flagged = 0
        self.kinds: Counter[Kind] = Counter()  # How many texts have each.
        self.checks: Counter[str] = Counter()
        self.sentences: dict[tuple[str, str], _Unapproved] = {}  # By their text and the reason.
        self._riskiest: list[_ReviewedText] = []

    def add(self, record: Record, text: str, risk: float, findings: Sequence[Finding]) -> None:
        self.texts += 1
        self.flagged += bool(findings)
        self.kinds.update(dict.fromkeys((finding.kind for finding in findings), 1))
        for one in (one for one in findings if one.sentence):
            self.sentences.setdefault((one.sentence or "", one.reason), _Unapproved()).add(
                text[one.start : one.end]
            )
        push = heapq.heappush if len(self._riskiest) < _LISTED else heapq.heappushpop
        push(self._riskiest, _ReviewedText(bool(findings), risk, -self.texts, record, text, findings))

    def write(self, path: Path) -> None:
        from jinja2 import Environment

        template, style = (
            files(__package__).joinpath(name).read_text("utf-8") for name in ("review.html", "page.css")
        )
        environment = Environment(autoescape=True)
        environment.globals |= {"runs": _runs, "field_name": field_name}
        page = environment.from_string(template).render(
            review=self,
            entries=sorted(self._riskiest, reverse=True),
            symptom=symptom,
            sentences=sorted(self.sentences.items(), key=lambda entry: -entry[1].count),
            style=style,
        )
        with whole_file(path) as stream:
            stream.write(page.encode())


def _runs(entry: _ReviewedText) -> Iterator[tuple[str, list[str]]]:
    """The text in runs, each with what to say about it: its findings, and the values that they concern."""
    cuts = {0, len(entry.text)}.union(*((one.start, one.end) for one in entry.findings))
    for start, end in pairwise(sorted(cuts)):
        own = [one for one in entry.findings if one.start <= start < one.end]
        fields = {field_name(one.field) for one in own if one.field}
        values = [f"{key}: {value}" for key, value, _ in entry.record.facts if field_name(key) in fields]
        yield entry.text[start:end], [one.reason for one in own] + values
