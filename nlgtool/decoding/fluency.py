"""Signs of a broken text that need no knowledge of its language."""

from collections import Counter
from itertools import pairwise

from nlgtool.grounding.audit import Reader, Reading
from nlgtool.text.words import BREAK, contains

_LOOP_LENGTH, _LOOP_TURNS = 5, 3


def stutters(reader: Reader, reading: Reading) -> int:
    """How often a word follows itself, outside the record's own values."""
    return sum(
        len(word) > 1
        and word.isalpha()
        and not any(contains(value, (word, word)) for value in reader.phrases)
        for word, following in pairwise(reading.words)
        if word == following
    )


def is_unfinished(reader: Reader, text: str, reading: Reading) -> bool:
    """Whether it leaves a bracket open, or lacks the full stop that the training texts have."""

    def is_uneven(part: str) -> bool:
        return part.count("(") != part.count(")")

    if reader.auditor.lexicon.full_stops and reading.words[-1:] != (BREAK,):
        return True
    return is_uneven(text) and not any(is_uneven(slot.value) for slot in reader.slots)


def loops(reader: Reader, reading: Reading) -> bool:
    """Whether it has a run of words more often than its record has facts."""
    words, turns = reading.words, max(_LOOP_TURNS, len(reader.record.facts) + 1)
    if len(words) - len(set(words)) < turns:  # Then there is no need to count.
        return False
    runs = Counter(zip(*(words[start:] for start in range(_LOOP_LENGTH)), strict=False))
    return max(runs.values(), default=0) >= turns


def is_garbled(reader: Reader, reading: Reading) -> bool:
    """Whether it keeps stuttering, restating facts or looping."""
    return loops(reader, reading) or reading.repeats >= _LOOP_TURNS or stutters(reader, reading) > 1
