"""The composer: a writer that builds each text from a phrasebook's sentences, with no network.

It knows what it has put into a text, so the findings need no second reading.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise, product
from typing import NamedTuple

import regex

from nlgtool.data.outputs import Finding, Output
from nlgtool.data.record import Record, field_name
from nlgtool.grounding.articles import is_english
from nlgtool.grounding.facts import cells_of
from nlgtool.grounding.findings import confidence, over_length, severity, untried
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.terms import Cells
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.planner import Entry, Plan, Planner, Situation, Trust
from nlgtool.phrasebook.templates import has_a_stop
from nlgtool.text.words import Span
from nlgtool.thresholds import HALF
from nlgtool.values.kinds import kind_of
from nlgtool.values.markup import closed, is_block_boundary

_TRIED = 200  # Texts, in looking for a row's variants.
_NEEDS_NO_SPACE = regex.compile(r"[。！？」』）]")
_NO_FIELDS = frozenset[str]()
Vouches = Callable[[Record, str], float]  # How many examples vouch for one sentence about a record.


class _Row(NamedTuple):
    record: Record
    cells: Cells
    situation: Situation


class Composer:
    def __init__(
        self, sentences: Sequence[Sentence], lexicon: Lexicon, is_users: bool, vouches: Vouches | None = None
    ):
        self.lexicon, self.planner = lexicon, Planner(sentences, lexicon, is_users)
        self._is_users, self._vouches, self._escapes = is_users, vouches, str.maketrans(lexicon.escapes)
        entries = self.planner.entries
        wording = " ".join(words for entry in entries for words in entry.template.words) if is_users else ""
        self._english = {
            entry.place
            for entry in entries
            if entry.template.has_article
            and (
                is_english(" ".join(entry.template.words), wording) if is_users else lexicon.english_articles
            )
        }

    def write(self, record: Record, variants: int = 1, limit: int | None = None) -> Output:
        """`limit` is in characters."""
        row = self._row(record)
        texts = self._within(row, limit) if limit else self._texts(row, _NO_FIELDS)
        first = next(texts)
        if variants == 1:
            return first
        return first.with_variants(
            (one.text for one in islice(texts, _TRIED) if severity(one.findings) <= severity(first.findings)),
            variants,
        )

    def chosen_for(self, record: Record) -> list[tuple[Entry, str]]:
        """The sentences of its text, filled in."""
        row = self._row(record)
        ranked = self._ranked(self.planner.plans(row.situation, _NO_FIELDS)[0], row)
        return [(own[0], self._filled(own[0], row)[0]) for own in ranked]

    def _row(self, record: Record) -> _Row:
        return _Row(record, cells := cells_of(record, self.lexicon), self.planner.situation(cells))

    def _filled(self, entry: Entry, row: _Row) -> tuple[str, list[str]]:
        return entry.template.filled(row.cells, self._escapes, entry.place in self._english)

    def sentences_for(self, record: Record) -> Iterator[tuple[Entry, str]]:
        """Each that applies to it, filled in."""
        row = self._row(record)
        return ((entry, self._filled(entry, row)[0]) for entry in self.planner.applicable(row.situation))

    def _texts(self, row: _Row, dropped: frozenset[str]) -> Iterator[Output]:
        """The row's own text, then those that differ in every sentence that can, and then the rest."""
        plans = self.planner.plans(row.situation, dropped)
        plans = [plan for plan in plans if plan.stated >= plans[0].stated - dropped]
        ranked = ((plan, self._ranked(plan, row)) for plan in plans)
        later = []
        for plan, alternatives in ranked:
            for turn in range(max(map(len, alternatives), default=1)):
                yield self._output(row, plan, [own[turn % len(own)] for own in alternatives])
            later.append((plan, alternatives))
        for plan, alternatives in later:
            yield from (self._output(row, plan, entries) for entries in product(*alternatives))

    def _ranked(self, plan: Plan, row: _Row) -> list[Sequence[Entry]]:
        """The user's alternatives are drawn by the row's name, so that no other cell changes the wording."""
        alternatives: list[Sequence[Entry]] = [choice.alternatives for choice in plan.choices]
        if not self._is_users or all(len(own) == 1 for own in alternatives):
            return alternatives
        values = row.cells.values
        names = (values.get(name) for name in (self.lexicon.subject, *values) if name in plan.stated)
        seed = next((value for value in names if value and kind_of(value) in ("text", "code")), "")
        return [sorted(own, key=lambda entry: _draw(seed, entry.sentence.text)) for own in alternatives]

    def _within(self, row: _Row, limit: int) -> Iterator[Output]:
        """It tries other wording, and then drops facts from the end: the optional ones first."""
        choices, owed = self.planner.plans(row.situation, _NO_FIELDS)[0].choices, self.lexicon.fields
        entries = (choice.alternatives[0] for choice in reversed(choices))
        facts = dict.fromkeys(
            chain.from_iterable(sorted(one.fields) or [one.sentence.text] for one in entries)
        )
        order = sorted(
            facts.keys() - {self.lexicon.subject},
            key=lambda name: (name in owed and owed[name].required, list(facts).index(name)),
        )
        tried = list[Output]()
        for count in range(len(order) + 1):
            tried = [
                one for one in islice(self._texts(row, frozenset(order[:count])), _TRIED) if one.text
            ] or tried
            if fitting := [one for one in tried if len(one.text) <= limit]:
                return iter(sorted(fitting, key=lambda one: severity(one.findings)))
        shortest = min(tried, key=lambda one: len(one.text), default=next(self._texts(row, _NO_FIELDS)))
        return iter([shortest.with_findings(over_length(shortest.text, limit))])

    def _output(self, row: _Row, plan: Plan, entries: Sequence[Entry]) -> Output:
        parts = [self._filled(entry, row) for entry in entries]
        sentences = [sentence for sentence, _ in parts]
        text, spans = _joined(closed(sentences) if self._escapes else sentences)
        findings, examples = list(self._omissions(row, plan, entries, text)), math.inf if entries else 0
        for entry, choice, (sentence, unsuited), span in zip(
            entries, plan.choices, parts, spans, strict=True
        ):
            backing = self._examples(entry, choice.trust, row.record, sentence)
            findings += self._doubts(entry, row, unsuited, span, bool(backing))
            examples = min(examples, backing or HALF * min(entry.sentence.examples, 2))
        return Output.of(row.record.id, text, confidence(findings, examples), findings)

    def _examples(self, entry: Entry, trust: Trust, record: Record, filled: str) -> float:
        if entry.sentence.approved:
            return math.inf
        if trust != Trust.UNVERIFIED:
            return entry.sentence.support
        return self._vouches(record, filled) if self._vouches else 0

    def _doubts(
        self, entry: Entry, row: _Row, unsuited: list[str], span: Span, is_verified: bool
    ) -> Iterator[Finding]:
        if not is_verified:
            yield Finding("unverified", *span, None, _why_unverified(entry.sentence), entry.sentence.text)
        for name in unsuited:
            yield Finding(
                "unsure",
                *span,
                _key(row.record, name),
                f"this {_key(row.record, name)} does not suit its format",
            )
        for condition in entry.sentence.when:
            yield from untried(condition, row.cells, span)

    def _omissions(self, row: _Row, plan: Plan, entries: Sequence[Entry], text: str) -> Iterator[Finding]:
        record, subject = row.record, self.lexicon.subject
        if not text:
            yield Finding("garbled", 0, 0, None, "no sentence applies to this record")
            return
        stated = plan.stated.union(*(entry.worded for entry in entries))
        for key in (_key(record, name) for name in self._owed(row) if name not in stated):
            yield Finding("missing", 0, 0, key, f"the text does not state {key}")
        for key in (_key(record, name) for name in sorted(plan.repeated)):
            yield Finding("repeated", 0, 0, key, f"{key} is stated twice")
        if subject and subject not in row.cells.values:
            yield Finding(
                "lacking", 0, 0, subject, f"the record lacks {subject}, which says what a text is about"
            )
        elif not plan.opens and plan.stated:
            yield Finding("unverified", 0, 0, None, "no example opens as this text does")
        elif not self._is_users and _runs_on(plan):
            yield Finding(
                "unverified", 0, 0, None, "no example has these sentences without a stop between them"
            )
        elif plan.stated == {subject} and not any(
            one.alternatives[0].sentence.approved for one in plan.choices
        ):
            yield Finding("unverified", 0, 0, None, f"the text states nothing but {_key(record, subject)}")

    def _owed(self, row: _Row) -> list[str]:
        """What was dropped to fit a length is owed only if it is required."""
        fullest = self.planner.plans(row.situation, _NO_FIELDS)[0].stated
        fields = self.lexicon.fields
        return [
            name for name in self.planner.owed(row.situation) if name not in fullest or fields[name].required
        ]


def _runs_on(plan: Plan) -> bool:
    sentences = (choice.alternatives[0].sentence.text for choice in plan.choices)
    return any(
        not has_a_stop(first.removeprefix("\\n")) and not second.startswith(("\\n", "<"))
        for first, second in pairwise(sentences)
    )


def _draw(seed: str, sentence: str) -> bytes:
    """Each sentence draws by itself, so adding one changes only the rows that then take it."""
    return hashlib.blake2b(f"{seed}\0{sentence}".encode(), digest_size=8).digest()


def _joined(sentences: Sequence[str]) -> tuple[str, list[Span]]:
    text, spans = "", []
    for sentence in sentences:
        if not text:
            sentence = sentence.lstrip("\n")
        elif not (
            sentence[:1] == "\n"
            or text[-1] == "\n"
            or _NEEDS_NO_SPACE.match(text[-1])
            or is_block_boundary(text, sentence)
        ):
            text += " "
        spans.append((len(text), len(text := text + sentence)))
    return text, spans


def _why_unverified(sentence: Sentence) -> str:
    if sentence.row:
        return f"the sentence in row {sentence.row} of the phrasebook is not approved"
    return (
        "no example has such values in this sentence"
        if sentence.vouched is not None
        else "too few examples have this sentence"
    )


def _key(record: Record, name: str) -> str:
    """The field as the record spells it."""
    return next((fact.key for fact in record.facts if field_name(fact.key) == name), name)
