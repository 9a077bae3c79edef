"""Texts and their records in, findings out: the rules, then the lexicon if there is one, then the judge."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from statistics import fmean
from typing import TYPE_CHECKING

from nlgtool.auditing.english import FUNCTION_WORDS
from nlgtool.auditing.numbers import Numbers
from nlgtool.auditing.questions import Asking, Hearing, JudgeQuestion
from nlgtool.auditing.words import denials, unexplained, unfinished_lists, unknown_names, wrong_answers
from nlgtool.data.outputs import Audited, Finding, Verdict
from nlgtool.data.record import Pair, Record, field_name
from nlgtool.errors import UserError
from nlgtool.grounding.findings import factual_findings
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reader import Auditor
from nlgtool.grounding.reading import Reading
from nlgtool.text.mecab import language_of
from nlgtool.thresholds import EVIDENCE, HALF, RECURS

if TYPE_CHECKING:
    from nlgtool.auditing.judge import Judge


class Checker:
    def __init__(
        self, lexicon: Lexicon | None, required: Iterable[str], judge: Judge | None, language: str | None
    ):
        fields = {field_name(key): Field(required=True) for key in required}
        self._bare = Auditor(Lexicon(fields=fields))
        self._bare.unseen_field = Field(required="*" in fields)
        self._learned = Auditor(lexicon.with_every_field()) if lexicon else None
        self._judge, self._language = judge, language and language_of(language)
        if self._language and not _has_locale(self._language):
            raise UserError(f"--lang takes a language's code, such as en or de, not '{language}'.")

    def knows(self, record: Record) -> bool:
        """Whether the lexicon is for records like this one."""
        known = self._learned.lexicon.fields if self._learned else {}
        slots = record.slots()
        return bool(known) and sum(slot.field in known for slot in slots) >= HALF * len(slots)

    def check(self, pairs: Sequence[Pair]) -> list[Audited]:
        heard = [self._by_rules(*pair) for pair in pairs]
        if self._judge:
            _hear(
                self._judge,
                [one for hearing, checks in heard if "judge" in checks for one in hearing.checks()],
            )
        return [_audited(record, *own) for (record, _), own in zip(pairs, heard, strict=True)]

    def _by_rules(self, record: Record, text: str) -> tuple[Hearing, list[str]]:
        auditor = self._learned if self._learned and self.knows(record) else self._bare
        reading = auditor.reader(record).read(text)
        language = self._language or _guessed_language(reading)
        numbers = Numbers(reading, language)
        reading.stated.update(f.slot for one in numbers.stated for f in one.figures if f.is_whole_cell)
        reading.stated -= set(unfinished_lists(reading))
        places = unexplained(reading, numbers, language)
        findings = [
            *factual_findings(reading),
            *numbers.findings(),
            *unknown_names(reading, places, language),
        ]
        checks = ["numbers", "names", *["lexicon"] * (auditor is self._learned)]
        if language == "en":
            findings += [*denials(reading), *wrong_answers(reading)]
            checks += ["negation", "direction", *["judge"] * bool(self._judge)]
        if not text.strip():
            findings.append(Finding("garbled", 0, 0, None, "there is no text"))
        return Hearing(reading, numbers, places, findings), checks


def _hear(judge: Judge, checks: list[Asking]) -> None:
    """Run all the checks side by side, with one batch of questions for each round."""
    waiting: dict[Asking, list[JudgeQuestion] | None] = dict.fromkeys(checks)
    while waiting:
        answers = judge.ask([question for own in waiting.values() for question in own or ()])
        asked, waiting = waiting, {}
        for check, own in asked.items():
            with suppress(StopIteration):
                waiting[check] = next(check) if own is None else check.send([answers[one] for one in own])


def _audited(record: Record, hearing: Hearing, checks: list[str]) -> Audited:
    """The judge's doubt, the share of required values left out, and the false stretches each add risk."""
    reading, findings = (
        hearing.reading,
        sorted(set(hearing.findings), key=lambda one: (one.start, one.reason)),
    )
    false = 1 - HALF ** sum(finding.kind != "missing" for finding in findings)
    shares = (fmean(hearing.doubts or [0]), reading.unsaid_share, false)
    risk = 1 - math.prod(1 - HALF * share for share in shares)
    verdict = Verdict.of(reading.text, findings)
    return Audited(record.id, reading.text, round(risk, 4), findings, bool(findings), *verdict, checks)


def _guessed_language(reading: Reading) -> str:
    """Judged without the values. A few words prove little, so English has the benefit of the doubt."""
    words = [word for place in reading.loose if (word := reading.written[place].lower())[0].isalpha()]
    small = FUNCTION_WORDS.intersection(words) - {"a", "an", "in", "s"}  # Those four are in many languages.
    if len(small) > 1 and RECURS * sum(word in FUNCTION_WORDS for word in words) >= len(words):
        return "en"
    import py3langid

    scores = dict(py3langid.rank(" ".join(words)))
    best = next(language for language in scores if _has_locale(language))
    return str(best) if scores[best] - scores["en"] > EVIDENCE * HALF else "en"


@cache
def _has_locale(language: str) -> bool:
    from babel.localedata import exists

    return exists(language)
