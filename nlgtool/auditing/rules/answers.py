"""Rules for yes, no and unknown: what a text affirms, denies or calls unknown must be so in the record."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from nlgtool.auditing.english import ARTICLES, DOING, HAVING, MAY_BE_NOT_GIVEN, PLACING, SUBJECT_ARTICLES
from nlgtool.auditing.fields import FieldNames, plain_words
from nlgtool.auditing.negation import is_in_doubt, is_negated, negates, polarity
from nlgtool.auditing.parsed import ParsedText, doubt
from nlgtool.auditing.table import Table, answer_in
from nlgtool.data.outputs import Finding
from nlgtool.data.record import field_name
from nlgtool.text.words import Words, words_of
from nlgtool.thresholds import REACH
from nlgtool.values.units import units_named

_IN_PART = "true in part"


class Flag(NamedTuple):
    """A field that says whether something is so."""

    key: str
    name: Words
    answer: bool | None
    value: str


def wrong_answers(text: ParsedText, names: FieldNames, table: Table) -> Iterator[Finding]:
    flags = list(_flags(text, names, table))
    named = (
        (flag, places) for flag in (*flags, *_groups(flags, names)) for places in names.in_text(flag.name)
    )
    found = [(flag, places) for flag, places in named if _is_a_claim(text, places)]
    for flag, places in found:
        is_narrowed = any(_narrows(*other, flag, places) for other in found)
        if not is_narrowed and (finding := _wrong_answer(text, names, flag, places)):
            yield doubt(finding) if _is_weak(text, names, flag, places) else finding


def wrong_absences(text: ParsedText, names: FieldNames) -> Iterator[Finding]:
    """A field that the text calls unknown, and the record gives."""
    slots = text.reading.indexed.slots
    for slot in sorted(set(range(len(slots))) - text.reading.stated) if text.absences else ():
        name = names.name(names.labels[slots[slot].fact])
        without_unit = name[:-1] if name and units_named(name[-1], text.language) else ()
        for places in names.in_text(name) or names.in_text(without_unit):
            is_a_verb = text.words[places[-1]].endswith("ed") and text.words[places[-1]] not in name
            if places.start in text.absences and not is_a_verb and not _is_the_subject(text, places):
                finding = text.contradiction(text.span(places), slot, "is called unknown")
                # A no or a zero is often what an export writes for a blank.
                may_be_blank = answer_in(value := slots[slot].value) is False or not value.strip("0:.- ")
                yield doubt(finding) if may_be_blank or _may_be_of_another_clause(text, places) else finding


def _may_be_of_another_clause(text: ParsedText, places: range) -> bool:
    """As the gym is in "it has a pool and a gym, and no price is given"."""
    clause = text.clause(places.start)
    follows_a_claim = any(at not in text.absences for at in range(clause.start, places.start))
    return follows_a_claim and not MAY_BE_NOT_GIVEN.match(text.plain, *text.span(text.phrase(places)))


def denied_values(text: ParsedText) -> Iterator[Finding]:
    """A value after a negator."""
    indexed, reached = text.reading.indexed, 0
    # A nested list may hold names beside values, such as "camera" and "no", so its items prove nothing.
    nested = Counter(slot.field for slot in indexed.slots if "." in slot.field)
    for start, end, slot, verbatim in text.reading.mentions:
        key, value, _ = indexed.fact_of(slot)
        says_no_itself = not text.grammar.negators.isdisjoint(words_of(f"{key} {value}"))
        is_an_answer = says_no_itself or answer_in(value) is not None or indexed.fields[slot].flag
        is_plain = verbatim and not is_an_answer and nested[indexed.slots[slot].field] <= 1
        is_claimed = (
            start not in text.asides and text.word(end) != "s" and not is_in_doubt(text, range(start, end))
        )
        if is_plain and is_claimed and is_negated(text, start, max(reached, start - REACH)):
            reason = f"the text denies that {key} is {value}"
            yield Finding("contradicted", *text.reading.span(start, end), key, reason)
        reached = end


def _flags(text: ParsedText, names: FieldNames, table: Table) -> Iterator[Flag]:
    """Those that the lexicon does not answer for. Where other rows say no, "free" or "paid" is a yes."""
    indexed = text.reading.indexed
    for slot, field in zip(indexed.slots, indexed.fields, strict=True):
        key, answer = names.labels[slot.fact], table.answer(slot.field, slot.value)
        if not field.flag and (answer is not None or field_name(key) in table.flags):
            yield Flag(key, names.name(key), answer is not False, slot.value)
    for key in indexed.record.absent:
        if table.is_a_flag(field_name(key)):
            yield Flag(key, names.name(key), None, "")


def _groups(flags: list[Flag], names: FieldNames) -> Iterator[Flag]:
    """An object of flags is so if any of them is."""
    for key in dict.fromkeys(flag.key.rpartition(".")[0] for flag in flags if flag.answer):
        yield Flag(key, names.name(key)[-1:], True, _IN_PART)


def _wrong_answer(text: ParsedText, names: FieldNames, flag: Flag, places: range) -> Finding | None:
    said, span = polarity(text, places), text.span(places)
    if said == "unclear" or flag.answer == (said == "affirmed"):
        return None
    # The record's free text may know better than a no or a blank, and a text may pass on what it says.
    if (not flag.answer or text.is_reported(places.start)) and names.is_in_a_value(
        flag.name, besides=flag.key.rpartition(".")[2]
    ):
        return None
    if flag.answer is None:
        reason = f"{text.quote(span)} is {said}, but the record has no value for {flag.key}"
        return Finding("unsupported", *span, flag.key, reason)
    return Finding("contradicted", *span, flag.key, f"the text says the opposite: {flag.key} is {flag.value}")


def _is_weak(text: ParsedText, names: FieldNames, flag: Flag, places: range) -> bool:
    if MAY_BE_NOT_GIVEN.match(text.plain, *text.span(text.clause(places.start))):
        return True
    if not flag.answer:
        return _strays(text, flag, places)
    is_discussed = names.is_in_a_value(flag.name, besides="")
    if flag.value == _IN_PART and is_discussed:
        return True
    has_kinds = is_discussed or answer_in(flag.value) is None
    return text.language == "en" and _is_denied_in_part(text, flag, places, has_kinds)


def _is_denied_in_part(text: ParsedText, flag: Flag, places: range, has_kinds: bool) -> bool:
    """The garden is there in "no dogs in the garden" and "did not like the garden".

    So it is in "no private garden", if the record tells kinds of it apart. A bare yes supports no such words.
    """
    grammar, lead = text.grammar, range(text.phrase(places).start, places.start)
    start = next((at + 1 for at in reversed(lead) if negates(text, at)), lead.start)
    follows_do = not DOING.isdisjoint(text.at(range(start - 3, start - 1))) and negates(text, start - 1)
    if follows_do and start < places.start and text.word(start + 1) not in SUBJECT_ARTICLES:
        start += 1  # Any verb will do, as in "does not contain nuts".
    between = text.at(range(start, places.start))
    having = (*words_of(flag.value), *plain_words(flag.key), *grammar.verbs, *grammar.permitting, *HAVING)
    is_the_subject = any(negates(text, at) for at in range(places.stop, text.phrase(places).stop))
    kinds = takewhile(lambda word: word not in grammar.function_words, () if has_kinds else between[::-1])
    is_plain = text.telling(between) <= text.telling((*having, *kinds)) and PLACING.isdisjoint(between)
    return not is_plain and not is_the_subject


def _is_a_claim(text: ParsedText, places: range) -> bool:
    """Not an aside, a part of a proper name, a topic, or a measure such as "a lot of"."""
    is_answered = any(places.start in text.places(one.label) for one in text.layout.labelled)
    is_aside = places.start in text.asides and not (is_answered and text.written(places.stop) == ":")
    is_in_a_name = text.is_a_name(places.start - 1) and text.is_a_name(places.start)
    is_a_topic = text.word(places.start - 1) == "about"
    return not (is_aside or is_in_a_name or is_a_topic) and text.word(places.stop) != "of"


def _strays(text: ParsedText, flag: Flag, places: range) -> bool:
    """A group's member in another sense, away from the group's name.

    It is a plain noun, as "across the street" is no parking, or an occasion, as in "for a quiet evening".
    """
    group, small = plain_words(flag.key.rpartition(".")[0])[-1:], text.grammar.function_words
    goes_on = text.word(places.stop) in text.grammar.joiners or text.written(places.stop) == ","
    ends = text.divides(places.stop) or text.word(places.stop) in small
    ends &= not goes_on or text.word(places.start - 1) in SUBJECT_ARTICLES  # Not "a quiet, green place".
    is_a_noun = len(places) == 1 and ends and text.word(places.start - 1) in ARTICLES
    is_away = text.telling(group).isdisjoint(text.stemmed(text.at(text.sentence(places.start))))
    lead = text.at(range(max(text.clause(places.start).start, places.start - REACH), places.start))
    is_an_occasion = "for" in lead and "its" not in lead
    return flag.key.count(".") > 1 and (is_a_noun or is_an_occasion) and is_away


def _narrows(other: Flag, own: range, flag: Flag, places: range) -> bool:
    """A text is held to the longest name that it has, and to a group's members if it goes into them."""
    return (len(own) > len(places) and places.start in own) or other.key.startswith(f"{flag.key}.")


def _is_the_subject(text: ParsedText, places: range) -> bool:
    """As in "when the train leaves" and "the train's fare", where the train itself is not unknown."""
    following = text.word(places.stop)
    goes_on = not text.divides(places.stop) and following not in text.grammar.function_words
    return (goes_on or following == "s") and text.word(places.start - 1) in SUBJECT_ARTICLES
