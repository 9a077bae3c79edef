"""The first stage: a text's values against the record's, by rules that need no training and no model."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nlgtool.auditing.fields import FieldNames
from nlgtool.auditing.parsed import ParsedText, doubt
from nlgtool.auditing.rules.answers import denied_values, wrong_absences, wrong_answers
from nlgtool.auditing.rules.categories import other_rows_values, unfinished_lists, wrong_labels
from nlgtool.auditing.rules.framing import is_framing
from nlgtool.auditing.rules.hours import Hours
from nlgtool.auditing.rules.names import unexplained, unknown_names
from nlgtool.auditing.rules.numbers import Numbers
from nlgtool.auditing.rules.swaps import reversed_triples, swapped_ends, swapped_labels
from nlgtool.auditing.rules.times import Times
from nlgtool.auditing.table import Table
from nlgtool.data.outputs import Finding
from nlgtool.values.kinds import marks_no_value


class Ruling(NamedTuple):
    findings: list[Finding]
    doubts: int  # How many more there were, on evidence too weak to report.
    checks: list[str]
    stated: set[int]  # The slots that the text states.
    names: FieldNames
    numbers: Numbers
    unexplained: list[int]  # The words that are left for the judge.
    framing: list[int]  # Those that are not the record's either, but claim nothing.


def by_rules(text: ParsedText, table: Table) -> Ruling:
    names = FieldNames(text)
    times, hours = Times(text, table), Hours(text, names)
    numbers = Numbers(text, names, times, times.places | hours.places)
    left = unexplained(text, times.places | hours.places | numbers.places | names.spellings)
    findings = [*_emptiness(text), *numbers.findings(), *hours.findings(), *times.findings()]
    findings += [*wrong_labels(text, names), *unknown_names(text, left)]
    findings += _unless_retold(text, (*other_rows_values(text, table), *swapped_labels(text, names)))
    checks = ["numbers", "names", "categories"]
    if text.grammar.negators:
        findings += [*_unless_retold(text, denied_values(text)), *wrong_answers(text, names, table)]
        checks.append("negation")
    if text.language == "en":
        findings += _unless_retold(
            text, (*wrong_absences(text, names), *swapped_ends(text), *reversed_triples(text))
        )
        checks.append("direction")
    stated = (text.reading.stated | numbers.slots) - set(unfinished_lists(text))
    habitual = table.habitual_words(text.reading.indexed.record)
    sure = [
        one for one in findings if one.kind != "unverified" and not _is_a_habit(text, table, habitual, one)
    ]
    left = [at for at in left if text.words[at] not in habitual]
    framing = [at for at in left if is_framing(text, table, numbers.places | times.places, at)]
    doubtful = sorted(set(left).difference(framing))
    return Ruling(sure, len(findings) - len(sure), checks, stated, names, numbers, doubtful, framing)


def _is_a_habit(text: ParsedText, table: Table, habitual: set[str], finding: Finding) -> bool:
    """A part of it may be in all texts alike, as a phone number's area code is."""
    if not habitual or finding.kind != "unsupported" or finding.field:
        return False
    places = text.places((finding.start, finding.end))
    is_usual = set(text.at(places)) <= habitual | table.wording
    return is_usual and not habitual.isdisjoint(text.at(text.phrase(places)))


def _unless_retold(text: ParsedText, findings: Iterable[Finding]) -> Iterator[Finding]:
    """These rest on which words stand together, and free text may bring any words together."""
    for one in findings:
        yield doubt(one) if text.retells(text.places((one.start, one.end)).start) else one


def _emptiness(text: ParsedText) -> list[Finding]:
    said = set(range(len(text.words))).difference(*text.courtesies)
    has_words = any(character.isalnum() for at in said for character in text.words[at])
    is_empty = not has_words or marks_no_value(text.plain.strip().rstrip("."))
    return [Finding("garbled", 0, 0, None, "the text says nothing")] if is_empty else []
