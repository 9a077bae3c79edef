"""The composer: a writer that builds each text from a phrasebook's sentences, with no network.

It knows what it has put into a text, so the findings need no second reading.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from operator import lt
from typing import NamedTuple

import msgspec

from nlgtool.data.outputs import Finding, Output
from nlgtool.data.record import KEY, Record, field_name
from nlgtool.grounding.articles import is_english
from nlgtool.grounding.facts import values_of
from nlgtool.grounding.findings import over_length, severity, untried
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.score import UNBACKED, confidence
from nlgtool.grounding.terms import Cells
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.choices import Entry, Trust
from nlgtool.phrasebook.planner import Plan, Planner
from nlgtool.phrasebook.situations import Situation
from nlgtool.phrasebook.templates import Filler, Template, has_a_stop
from nlgtool.text.words import Span
from nlgtool.values.kinds import kind_of
from nlgtool.values.markup import closed, is_block_boundary

_TRIED = 200  # Texts, in looking for a row's variants.
_NEEDS_NO_SPACE = "\n。！？」』）"
_REMEMBERED = 1 << 13
_NO_TEXT = (Finding("garbled", 0, 0, None, "no sentence applies to this record"),)
_NO_FIELDS = frozenset[str]()
Vouches = Callable[[Record, str], float]  # How many examples vouch for one sentence about a record.


class _Row(msgspec.Struct, frozen=True):
    record: Record
    cells: Cells
    situation: Situation
    keys: tuple[str, ...]  # As the record spells them.


class _Wording(NamedTuple):
    """One sentence for each of a plan's choices, with all that is the same for every row that takes them."""

    fillers: list[Filler]
    omissions: list[Finding]
    examples: list[float | None]  # How many vouch for each sentence. None is for an unverified one.
    fewest: float | None  # The least of those, unless a sentence needs a look at each row.


class Composer:
    def __init__(
        self, sentences: Sequence[Sentence], lexicon: Lexicon, is_users: bool, vouches: Vouches | None = None
    ):
        self.lexicon, self.planner = lexicon, Planner(sentences, lexicon, is_users)
        self._is_users, self._vouches, self._escapes = is_users, vouches, str.maketrans(lexicon.escapes)
        self._renderings = {name: field.renderings for name, field in lexicon.fields.items()}
        templates = [entry.template for entry in self.planner.entries]
        wording = " ".join(words for template in templates for words in template.words) if is_users else ""

        def fits_articles(template: Template) -> bool:
            if not is_users:
                return lexicon.english_articles
            return template.has_article and is_english(" ".join(template.words), wording)

        self._fillers = [one.filler(self._escapes, fits_articles(one)) for one in templates]
        self._wording = lru_cache(_REMEMBERED)(self._wording_for)

    def write(self, record: Record, variants: int = 1, limit: int | None = None) -> Output:
        """`limit` is in characters."""
        row = self._row(record)
        if variants == 1 and not limit:
            plan = self.planner.plans(row.situation, _NO_FIELDS)[0]
            return self._output(row, plan, self._preferred(plan, row))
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
        entries = self._preferred(self.planner.plans(row.situation, _NO_FIELDS)[0], row)
        return [(entry, self._filled(entry, row)) for entry in entries]

    def _row(self, record: Record) -> _Row:
        cells = Cells(values_of(record, self.lexicon), self._renderings)
        return _Row(record, cells, self.planner.situation(cells), tuple(map(KEY, record.facts)))

    def _filled(self, entry: Entry, row: _Row) -> str:
        return self._fillers[entry.place].fill(row.cells, [])

    def sentences_for(self, record: Record) -> Iterator[tuple[Entry, str]]:
        """Each that applies to it, filled in."""
        row = self._row(record)
        return ((entry, self._filled(entry, row)) for entry in self.planner.choices.applicable(row.situation))

    def _texts(self, row: _Row, dropped: frozenset[str]) -> Iterator[Output]:
        """The row's own text, then those that differ in every sentence that can, and then the rest."""
        plans = self.planner.plans(row.situation, dropped)
        plans = [plan for plan in plans if plan.stated >= plans[0].stated - dropped]
        ranked = ((plan, self._ranked(plan, row)) for plan in plans)
        later = []
        for plan, alternatives in ranked:
            for turn in range(max(map(len, alternatives), default=1)):
                yield self._output(row, plan, tuple(own[turn % len(own)] for own in alternatives))
            later.append((plan, alternatives))
        for plan, alternatives in later:
            yield from (self._output(row, plan, entries) for entries in product(*alternatives))

    def _preferred(self, plan: Plan, row: _Row) -> tuple[Entry, ...]:
        """The first of each of `_ranked`."""
        if not plan.is_drawn:
            return plan.firsts
        draw = self._draw(plan, row)
        return tuple([min(own, key=draw) if len(own) > 1 else own[0] for own, _ in plan.choices])

    def _ranked(self, plan: Plan, row: _Row) -> list[Sequence[Entry]]:
        if not plan.is_drawn:
            return [own for own, _ in plan.choices]
        draw = self._draw(plan, row)
        return [sorted(own, key=draw) for own, _ in plan.choices]

    def _draw(self, plan: Plan, row: _Row) -> Callable[[Entry], bytes]:
        """The user's alternatives are drawn by the row's name, so that no other cell changes the wording.

        Each sentence draws by itself, so adding one changes only the rows that then take it.
        """
        values, seed = row.cells.values, ""
        for name in (self.lexicon.subject, *values):
            if name in plan.stated and (value := values.get(name)) and kind_of(value) in ("text", "code"):
                seed = value
                break
        seeded = hashlib.blake2b(f"{seed}\0".encode(), digest_size=8)

        def draw(entry: Entry) -> bytes:
            (own := seeded.copy()).update(entry.encoded)
            return own.digest()

        return draw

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

    def _output(self, row: _Row, plan: Plan, entries: tuple[Entry, ...]) -> Output:
        wording, unsuited = self._wording(row.situation, row.keys, plan, entries), list[str]()
        sentences = [filler.fill(row.cells, unsuited) for filler in wording.fillers]
        text, spans = _joined(closed(sentences) if self._escapes else sentences)
        findings = list(wording.omissions if text else _NO_TEXT)
        if unsuited or (examples := wording.fewest) is None:
            examples = math.inf
            for entry, backing, span in zip(entries, wording.examples, spans, strict=True):
                sentence = self._fillers[entry.place].fill(row.cells, unsuited := [])
                if backing is None:
                    backing = self._vouches(row.record, sentence) if self._vouches else 0
                findings += self._doubts(entry, row, unsuited, span, bool(backing))
                examples = min(examples, backing or UNBACKED * min(entry.sentence.examples, 2))
        return Output.of(row.record.id, text, confidence(findings, examples), findings)

    def _wording_for(
        self, situation: Situation, keys: tuple[str, ...], plan: Plan, entries: tuple[Entry, ...]
    ) -> _Wording:
        examples = [_examples(entry, one.trust) for entry, one in zip(entries, plan.choices, strict=True)]
        may_be_guessed = any(lt(*one.untried) for entry in entries for one in entry.sentence.when)
        fewest = min(filter(None, examples), default=0) if all(examples) and not may_be_guessed else None
        fillers = [self._fillers[entry.place] for entry in entries]
        return _Wording(fillers, list(self._omissions(situation, keys, plan, entries)), examples, fewest)

    def _doubts(
        self, entry: Entry, row: _Row, unsuited: list[str], span: Span, is_verified: bool
    ) -> Iterator[Finding]:
        if not is_verified:
            yield Finding("unverified", *span, None, _why_unverified(entry.sentence), entry.sentence.text)
        for name in unsuited:
            yield Finding(
                "unsure",
                *span,
                _key(row.keys, name),
                f"this {_key(row.keys, name)} does not suit its format or unit",
            )
        for condition in entry.sentence.when:
            yield from untried(condition, row.cells, span)

    def _omissions(
        self, situation: Situation, keys: tuple[str, ...], plan: Plan, entries: Sequence[Entry]
    ) -> Iterator[Finding]:
        subject = self.lexicon.subject
        stated = plan.stated.union(*(entry.worded for entry in entries))
        for key in (_key(keys, name) for name in self._owed(situation) if name not in stated):
            yield Finding("missing", 0, 0, key, f"the text does not state {key}")
        for key in (_key(keys, name) for name in sorted(plan.repeated)):
            yield Finding("repeated", 0, 0, key, f"{key} is stated twice")
        if subject and subject not in situation.given:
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
            yield Finding("unverified", 0, 0, None, f"the text states nothing but {_key(keys, subject)}")

    def _owed(self, situation: Situation) -> list[str]:
        """What was dropped to fit a length is owed only if it is required."""
        fullest = self.planner.plans(situation, _NO_FIELDS)[0].stated
        fields = self.lexicon.fields
        return [name for name in self.planner.owed(situation) if name not in fullest or fields[name].required]


def _runs_on(plan: Plan) -> bool:
    sentences = (choice.alternatives[0].sentence.text for choice in plan.choices)
    return any(
        not has_a_stop(first.removeprefix("\\n")) and not second.startswith(("\\n", "<"))
        for first, second in pairwise(sentences)
    )


def _examples(entry: Entry, trust: Trust) -> float | None:
    if entry.sentence.approved:
        return math.inf
    return None if trust == Trust.UNVERIFIED else entry.sentence.support


def _joined(sentences: Sequence[str]) -> tuple[str, list[Span]]:
    text, spans = "", []
    for sentence in sentences:
        if not text:
            sentence = sentence.lstrip("\n")
        elif not (
            sentence[:1] == "\n"
            or text[-1] in _NEEDS_NO_SPACE
            or ((text[-1] == ">" or sentence[:1] == "<") and is_block_boundary(text, sentence))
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


def _key(keys: Sequence[str], name: str) -> str:
    """The field as the record spells it."""
    return next((key for key in keys if field_name(key) == name), name)
