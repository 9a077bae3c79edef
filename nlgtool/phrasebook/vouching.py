"""Whether the examples vouch for a text that was not composed from their sentences."""

from collections.abc import Callable
from statistics import harmonic_mean
from typing import NamedTuple

from nlgtool.data.outputs import Finding
from nlgtool.grounding.lexicon import Rule
from nlgtool.grounding.patterns import Token
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.phrasebook.book import Phrasebook
from nlgtool.thresholds import HALF


class Backing(NamedTuple):
    findings: list[Finding]
    examples: float  # How many vouch for the text. Its rarest wording counts most.


Vouch = Callable[[Reading], Backing]


def vouching_by(book: Phrasebook | None) -> Vouch:
    """A model of format 3 or earlier has no phrasebook, and its texts are held to nothing here."""
    windows = {window.pattern: window for window in book.windows} if book else {}

    def vouch(reading: Reading) -> Backing:
        findings, counts = list[Finding](), list[float]()
        for tokens in (one for sketch in sketches_of(reading) for one in sketch.windows()):
            window = windows.get(tuple([token.text for token in tokens]))
            doubt = _doubt(reading, tokens, window)
            findings += [doubt] if doubt and not findings else []
            counts.append(window.support if window and not doubt else HALF)
        return Backing(findings, harmonic_mean(counts or [0.0]))

    return vouch if book else lambda _: Backing([], 0)


def _doubt(reading: Reading, tokens: list[Token], window: Rule | None) -> Finding | None:
    start, end = tokens[not tokens[0].field].start, tokens[-1].end
    if not window:
        return Finding(
            "unverified", start, end, None, f"too few examples are worded like '{reading.text[start:end]}'"
        )
    for condition in window.when if reading.indexed.is_row else ():
        if not condition.answer(reading.indexed.cells):
            field = condition.term.fields[0]
            return Finding(
                "unverified",
                start,
                end,
                field,
                f"no example has such a {field} in '{reading.text[start:end]}'",
            )
    return None
