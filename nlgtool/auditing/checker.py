"""Texts and records in, findings out, in three stages: the values, a model's wording, and the judge."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from msgspec.structs import replace

from nlgtool.auditing.judging.hearing import Answering, Hearing
from nlgtool.auditing.judging.rounds import hear
from nlgtool.auditing.layout import layout_of
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.ruling import by_rules
from nlgtool.auditing.table import Table
from nlgtool.auditing.verified import Verifier
from nlgtool.data.outputs import Audited, Finding, Verdict
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Pair, Record, field_name
from nlgtool.errors import UserError
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import SEVERITY, factual_findings
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.score import soundness
from nlgtool.phrasebook.book import Phrasebook
from nlgtool.text.languages import has_locale
from nlgtool.text.mecab import language_of
from nlgtool.text.words import BREAK, Span
from nlgtool.thresholds import HALF
from nlgtool.values.kinds import marks_no_value

_WEAK = 0.25  # What a doubt weighs, as a share of a finding.


class Checker:
    def __init__(
        self,
        lexicon: Lexicon | None,
        required: Iterable[str],
        judge: Answering | None,
        language: str | None,
        book: Phrasebook | None = None,
    ):
        fields = {field_name(key): Field(required=True) for key in required}
        self._bare = CompiledLexicon(Lexicon(fields=fields))
        self._bare.unseen_field = Field(required="*" in fields)
        self._learned = CompiledLexicon(lexicon.with_every_field()) if lexicon else None
        self._verifier = Verifier(book, lexicon) if book and lexicon and judge else None
        self._judge, self._language = judge, language and language_of(language)
        if self._language and not has_locale(self._language):
            raise UserError(f"--lang takes a language's code, such as en or de, not '{language}'.")

    def knows(self, record: Record) -> bool:
        """Whether the lexicon is for records like this one."""
        known = self._learned.lexicon.fields if self._learned else {}
        slots = record.slots()
        return bool(known) and sum(slot.field in known for slot in slots) >= HALF * len(slots)

    def check(self, pairs: Sequence[Pair], table: Table | None = None) -> list[Audited]:
        """`table` is what the file's other rows show. Without it, each text is checked on its own."""
        hearings = [self._before_the_judge(record, text, table or Table()) for record, text in pairs]
        if self._judge:
            hear(self._judge, hearings)
        return [_audited(*pair, hearing) for pair, hearing in zip(pairs, hearings, strict=True)]

    def _before_the_judge(self, record: Record, written: str, table: Table) -> Hearing:
        compiled = self._learned if self._learned and self.knows(record) else self._bare
        written = written[:MAX_TEXT_CHARACTERS]
        verifier = self._verifier if compiled is self._learned else None
        verified = list(verifier.sentences(record, written)) if verifier else []
        unknown = (key for key, value, _ in record.facts if marks_no_value(value))
        record = replace(record, absent=(*record.absent, *unknown))
        layout = layout_of(written, [fact.value for fact in record.facts])
        language = self._language or table.language_of(record, layout.plain)
        text = ParsedText(align(index_record(record, compiled), layout.plain), layout, language)
        # The values.
        ruling = by_rules(text, table)
        text.reading.stated = ruling.stated
        # The lexicon. Without one, this finds only the required fields that are left out.
        findings = [*factual_findings(text.reading), *ruling.findings]
        ruling.checks.extend(["lexicon"] * (compiled is self._learned) + ["phrasebook"] * bool(verifier))
        return Hearing(text, ruling, findings, _places_in(text, verified))


def _places_in(text: ParsedText, written: Sequence[Span]) -> set[int]:
    """The words in these spans of the text as it was written."""
    starts = enumerate(text.layout.origins[start] for start, _ in text.reading.spans) if written else ()
    return {place for place, start in starts if any(a <= start < b for a, b in written)}


def _audited(record: Record, written: str, hearing: Hearing) -> Audited:
    findings = sorted(_marked(hearing.text, hearing.findings), key=lambda one: (one.start, one.reason))
    if len(written) > MAX_TEXT_CHARACTERS:
        reason = f"only the first {MAX_TEXT_CHARACTERS:,} characters were checked"
        findings.append(Finding("truncated", MAX_TEXT_CHARACTERS, len(written), None, reason))
    verdict = Verdict.of(written, findings)
    risk = _risk(hearing, findings)
    return Audited(record.id, written, risk, findings, bool(findings), *verdict, hearing.ruling.checks)


def _marked(text: ParsedText, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Each over its whole phrase, in the text as it was written. Of those about the same words, the first."""
    taken: set[int] = set()
    for finding in dict.fromkeys(findings):
        if not (places := text.places((finding.start, finding.end))) or finding.start == finding.end:
            yield finding
        elif taken.isdisjoint(places):
            taken.update(places)
            is_closed = text.words[places[-1]] == BREAK
            start, end = text.span(text.phrase(range(places.start, places.stop - is_closed)))
            start, end = min(start, finding.start), max(end, finding.end)
            yield replace(finding, start=text.layout.origins[start], end=text.layout.origins[end])


def _risk(hearing: Hearing, findings: Sequence[Finding]) -> float:
    """Every finding but an omission counts as false, since an audit reports nothing that is only clumsy."""
    false = sum(finding.kind != "missing" for finding in findings) + _WEAK * hearing.ruling.doubts
    support, unsaid = fmean(hearing.entailed or [1]), hearing.text.reading.unsaid_share
    return round(1 - soundness(false * SEVERITY["unsupported"], support, unsaid), 4)
