"""Wording that a name decides from afar, as "she". A model that sees no names can only guess it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from nlgtool.grounding.cues import Array, explained_by_values
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import Words, normalise, phrase_of
from nlgtool.thresholds import EVIDENCE, HALF, SLIPS, USUAL

# No recurring first name is needed to show that these are guesses.
_PRONOUNS = ({"he", "him", "his"}, {"she", "her"})


def guessed_words(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[str]:
    """Those that no column explains. Shapes: W words, P pairs, and N couples of namesakes."""
    rows = [one for one in readings if one.reader.is_row]
    wording = set(map(normalise, lexicon.wording or ())) - lexicon.agreeing_words()
    found = [wording.intersection(one.words[place] for place in one.loose) for one in rows]
    counts = Counter(word for own in found for word in own)
    if not (words := sorted(word for word, count in counts.items() if USUAL <= count < len(rows))):
        return
    uses_WP = np.array([[word in own for own in found] for word in words], np.float32)
    pronouns = set.union(*_PRONOUNS) if all(own.intersection(words) for own in _PRONOUNS) else set()
    naming = (name for name, field in lexicon.fields.items() if field.names and field.kinds == ["text"])
    namesakes = [np.array(list(_namesakes(rows, name)), int).reshape(-1, 2) for name in naming]
    for word, used_P, explained in zip(words, uses_WP > 0, explained_by_values(rows, uses_WP), strict=True):
        if explained >= HALF * counts[word] * math.log(len(rows) / counts[word]):
            continue
        if word in pronouns or any(_go_together(used_P[rows_N2]) for rows_N2 in namesakes):
            yield word


def _namesakes(rows: Sequence[Reading], name: str) -> Iterator[tuple[int, int]]:
    """Each row, after the last other record whose value begins with the same word."""
    last: dict[Words, int] = {}
    for row, reader in enumerate(one.reader for one in rows):
        for first in (phrase_of(slot.value)[:1] for slot in reader.slots if slot.field == name):
            if first in last and rows[last[first]].reader is not reader:
                yield last[first], row
            last[first] = row


def _go_together(used_N2: Array) -> bool:
    """Whether namesakes nearly always agree in using a word, and too often for chance."""
    both, either = used_N2.all(1).sum(), used_N2.any(1).sum()
    if not both or both < (1 - SLIPS) * either or len(used_N2) - either < USUAL:
        return False
    return bool(-both * math.log(used_N2.mean()) >= EVIDENCE)
