"""Wording that the texts always continue in one of a few ways, as "packed on" with a date.

Given an unusual row, such as one without that date, a model may begin the phrase and then break it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from nlgtool.grounding.cuts import Cutter
from nlgtool.grounding.frames import is_a_place, place_of, stretch
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, Span, Words
from nlgtool.thresholds import FEW_VALUES, SLIPS, USUAL

_SHORTENED_TEXTS = 500


def learn_continuations(readings: Sequence[Reading], lexicon: Lexicon) -> dict[str, list[str]]:
    """For each two words or values that hardly ever lead to something new, all that they lead to."""
    following: dict[Words, Counter[str]] = defaultdict(Counter)
    for reading in readings:
        for lead, word, _ in _steps(reading):
            following[lead][word] += 1
    enough = max(USUAL, SLIPS / 5 * len(readings))
    settled = {
        lead: set(counts)
        for lead, counts in sorted(following.items())
        if counts.total() >= enough
        and len(counts) <= FEW_VALUES
        and list(counts.values()).count(1) <= SLIPS * counts.total()
    }
    for reading in _shortened(readings, lexicon):
        for lead, word, _ in _steps(reading):
            settled.get(lead, set()).add(word)
    kept = {*lexicon.known_words(), *map(place_of, lexicon.fields)}  # No name may be stored.
    return {" ".join(lead): sorted(kept & words) for lead, words in settled.items() if kept.issuperset(lead)}


def _shortened(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[Reading]:
    """Texts that have lost a field with its clause or its last link, as training will show them."""
    cutter = Cutter(())  # It knows no junction. A cut that relies on one must be attested like any wording.
    for name in (name for name, field in lexicon.fields.items() if field.omissible):
        for reading in readings[:: 1 + len(readings) // _SHORTENED_TEXTS]:
            if text := cutter.without(reading, name):
                yield reading.reader.read(text)


def broken_phrases(reading: Reading) -> Iterator[Span]:
    """Where a lead is continued as in no training text."""
    lexicon = reading.reader.auditor.lexicon
    known = lexicon.continuations or {}
    for lead, word, (start, end) in _steps(reading):
        if word in known.get(" ".join(lead), (word,)):
            continue
        # Nothing is stored of a word that only its own record gives, such as a column's name.
        if word not in reading.reader.words or word in lexicon.known_words():
            yield reading.span(start, min(end, len(reading.words)))


def _steps(reading: Reading) -> Iterator[tuple[Words, str, Span]]:
    """Each lead, what follows it, and the places of all three. Any sentence or clause may follow another."""
    framed = stretch(reading, 0, len(reading.words))
    values, ends = iter(framed.values), [0, 0]
    for word in framed.frame:
        ends.append(next(values).end if is_a_place(word) else ends[-1] + 1)
    words, ends = (BREAK, *framed.frame, BREAK), [*ends, ends[-1] + 1]
    if reading.reader.auditor.lexicon.english_articles:
        words = tuple("a" if word == "an" else word for word in words)
    for at in range(1, len(words) - 1):
        if words[at] != BREAK:
            yield words[at - 1 : at + 1], words[at + 1], (ends[at - 1], ends[at + 2])
