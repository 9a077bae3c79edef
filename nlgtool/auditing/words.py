"""Rules for a text's words: names that the record lacks, and values that the text denies."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

import regex

from nlgtool.auditing.english import AFFIRMING, NEGATORS
from nlgtool.auditing.numbers import Numbers, calendar_words
from nlgtool.data.outputs import Finding
from nlgtool.grounding.lexicon import NO, YES, value_key
from nlgtool.grounding.matching import words_before
from nlgtool.grounding.reader import key_words
from nlgtool.grounding.reading import Claim, Reading, merged_claims
from nlgtool.text.words import BREAK, is_number, occurrences, words_of

_CAPITALISES_NOUNS = ("de", "lb")


def unexplained(reading: Reading, numbers: Numbers, language: str) -> list[int]:
    """The words that are neither the record's, nor a number's, nor a name for one of its dates."""
    known, (months, weekdays) = {BREAK, *reading.reader.words}, calendar_words(language)
    for moment, _ in numbers.figures.moments:
        known.update(name for name, month in months.items() if month == moment.month)
        if moment.year and moment.month and moment.day:
            weekday = date(moment.year, moment.month, moment.day).weekday()
            known.update(name for name, day in weekdays.items() if day == weekday)
    places = sorted(set(reading.loose) - numbers.places)
    return [
        at
        for at in places
        if known.isdisjoint((word := reading.words[at], word.removesuffix("s"), f"{word}s"))
    ]


def unknown_names(reading: Reading, places: list[int], language: str) -> Iterator[Finding]:
    """With a lexicon and a text without capitals, any unknown word may be one."""
    auditor, strays = reading.reader.auditor, {claim.start for claim in reading.claims}
    is_caseless = auditor.lexicon.wording is not None and reading.text == reading.text.lower()

    def is_a_name(place: int) -> bool:
        word = reading.words[place]
        if is_caseless or is_number(word):
            return place in strays
        if word in calendar_words(language)[0] and len(word) > len("may"):
            return True
        return (
            language not in _CAPITALISES_NOUNS
            and len(word) > 1
            and reading.has_inner_capital(place)
            and word not in auditor.capitals
        )

    for start, end, _ in merged_claims([Claim(at, at + 1) for at in places if is_a_name(at)]):
        first, last = reading.span(start, end)
        yield Finding(
            "unsupported", first, last, None, f"the record does not hold '{reading.text[first:last]}'"
        )


def unfinished_lists(reading: Reading) -> Iterator[int]:
    """Most of a name's words state it, but a list needs a word of every item."""
    reader = reading.reader
    if not reader.is_row:
        return
    for slot in reading.stated:
        items = [
            set(words_of(item)) - {BREAK} for item in regex.split(r"[;|、\x1e]|, ", reader.slots[slot].value)
        ]
        is_paraphrased = reader.fields[slot].phrases or reader.fields[slot].renderings
        if (
            len(items) > 1
            and not is_paraphrased
            and any(item and item.isdisjoint(reading.words) for item in items)
        ):
            yield slot


def denials(reading: Reading) -> Iterator[Finding]:
    """A value after a negator. English only."""
    reader, reached = reading.reader, 0
    # A nested list may hold names beside values, such as "camera" and "no", so its items prove nothing.
    nested = Counter(slot.field for slot in reader.slots if "." in slot.field)
    for start, end, slot, verbatim in reading.mentions:
        key, value, _ = reader.fact_of(slot)
        says_no_itself = value_key(value) in (*NO, *YES) or not NEGATORS.isdisjoint(
            words_of(f"{key} {value}")
        )
        is_plain = not (says_no_itself or reader.fields[slot].flag or nested[reader.slots[slot].field] > 1)
        if verbatim and is_plain and _is_negated(reading, start, reached):
            reason = f"the text denies that {key} is {value}"
            yield Finding("contradicted", *reading.span(start, end), key, reason)
        reached = end


def wrong_answers(reading: Reading) -> Iterator[Finding]:
    """The name of a yes/no column with a negator, or without one, against its value. English only."""
    reader, words = reading.reader, reading.words
    for slot, field in zip(reader.slots, reader.fields, strict=True):
        key, answer = reader.record.facts[slot.fact].key, value_key(slot.value)
        if answer in (*YES, *NO) and answer.isalpha() and not field.flag:
            phrase = tuple(word for word in key_words(key) if word not in ("is", "has"))
            for start in occurrences(phrase, words):
                if _is_negated(reading, start, 0) == (answer in YES):
                    span = reading.span(start, start + len(phrase))
                    yield Finding(
                        "contradicted", *span, key, f"the text says the opposite: {key} is {slot.value}"
                    )


def _is_negated(reading: Reading, start: int, reached: int) -> bool:
    words = reading.words
    for at in range(start - len(words_before(words, start, reached)), start):
        is_contracted = words[at] == "t" and words[at - 1].endswith("n")
        is_a_prefix = words[at] == "non" and at == start - 1
        if (words[at] in NEGATORS or is_contracted or is_a_prefix) and AFFIRMING.isdisjoint(words[at:start]):
            return True
    return False
