"""Wording that a name decides from afar, as "she". A model that sees no names can only guess it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from nlgtool.grounding.cues import explained_by_values
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import normalise
from nlgtool.thresholds import EVIDENCE, HALF, SLIPS, USUAL

# No recurring first name is needed to show that these are guesses.
_PRONOUNS = ({"he", "him", "his"}, {"she", "her"})


def guessed_words(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[str]:
    """Those that no column explains."""
    rows = [one for one in readings if one.reader.is_row]
    wording = set(map(normalise, lexicon.wording or ()))
    wording -= {
        normalise(word) for f in lexicon.fields.values() for one in f.agreements for word in one.words
    }
    found = [wording.intersection(one.words[place] for place in one.loose) for one in rows]
    counts = Counter(word for own in found for word in own)
    words = sorted(word for word, count in counts.items() if USUAL <= count < len(rows))
    uses = np.array([[word in own for own in found] for word in words], np.float32).reshape(
        len(words), len(rows)
    )
    pronouns = set.union(*_PRONOUNS) if all(own.intersection(words) for own in _PRONOUNS) else set()
    namesakes = [
        _namesakes(rows, name) for name, f in lexicon.fields.items() if f.names and f.kinds == ["text"]
    ]
    for word, used, explained in zip(words, uses > 0, explained_by_values(rows, uses), strict=True):
        is_explained = explained >= HALF * counts[word] * math.log(len(rows) / counts[word])
        if not is_explained and (word in pronouns or any(_go_together(used[pairs]) for pairs in namesakes)):
            yield word


def _namesakes(rows: Sequence[Reading], name: str) -> np.ndarray:
    """Each row beside the last earlier one whose value begins with the same word."""
    last, pairs = dict[str, int](), []
    for row, reader in enumerate(one.reader for one in rows):
        for first in (
            own[0]
            for slot, own in zip(reader.slots, reader.phrases, strict=True)
            if slot.field == name and own
        ):
            if first in last and rows[last[first]].reader is not reader:
                pairs.append((last[first], row))
            last[first] = row
    return np.array(pairs, int).reshape(-1, 2)


def _go_together(used: np.ndarray) -> bool:
    """Whether namesakes nearly always agree in using a word, and that is too often for chance."""
    both, either = used.all(1).sum(), used.any(1).sum()
    if not both or both < (1 - SLIPS) * either:
        return False
    neither = len(used) - either
    return bool(-both * math.log(used.mean()) >= EVIDENCE and neither >= USUAL)
