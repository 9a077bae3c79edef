"""Whether the examples vouch for a text that was not composed from their sentences."""

from collections.abc import Callable
from typing import NamedTuple

from nlgtool.data.outputs import Finding
from nlgtool.grounding.conditions import Condition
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
            unmet = reading.indexed.first_unmet(window.when) if window and reading.indexed.is_row else None
            counts.append(window.support if window and not unmet else HALF)
            if not findings and (unmet or not window):
                findings.append(_doubt(reading, tokens, unmet))
        return Backing(findings, _harmonic_mean(counts))

    return vouch if book else lambda _: Backing([], 0)


def _harmonic_mean(counts: list[float]) -> float:
    """The standard library's works in fractions, and is slow."""
    return len(counts) / sum(1 / count for count in counts) if counts and all(counts) else 0


def _doubt(reading: Reading, tokens: list[Token], unmet: Condition | None) -> Finding:
    start, end = tokens[not tokens[0].field].start, tokens[-1].end
    words, field = reading.text[start:end], unmet.term.fields[0] if unmet else None
    reason = f"no example has such a {field} in" if unmet else "too few examples are worded like"
    return Finding("unverified", start, end, field, f"{reason} '{words}'")
