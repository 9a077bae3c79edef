"""Whether the examples vouch for a text that was not composed from their sentences."""

from collections.abc import Callable
from typing import NamedTuple

from nlgtool.data.outputs import Finding
from nlgtool.grounding.conditions import Condition
from nlgtool.grounding.patterns import Token
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.score import UNBACKED
from nlgtool.grounding.sketching import sketches_of
from nlgtool.phrasebook.book import Phrasebook
from nlgtool.text.words import words_of


class Backing(NamedTuple):
    findings: list[Finding]
    examples: float  # How many vouch for the text. Its rarest wording counts most.


class Vouch(NamedTuple):
    backing: Callable[[Reading], Backing]
    # A quick look. If it says yes, the backing has a finding.
    surely_doubts: Callable[[Reading], bool] = lambda _: False

    def __call__(self, reading: Reading) -> Backing:
        return self.backing(reading)


def vouching_by(book: Phrasebook | None) -> Vouch:
    """A model of format 3 or earlier has no phrasebook, and its texts are held to nothing here."""
    windows = {window.pattern: window for window in book.windows} if book else {}
    words = {"an"}.union(*map(words_of, set[str]().union(*windows)))  # A pattern may have "a" for "an".

    def vouch(reading: Reading) -> Backing:
        findings, counts = list[Finding](), list[float]()
        for tokens in (one for sketch in sketches_of(reading) for one in sketch.windows()):
            window = windows.get(tuple([token.text for token in tokens]))
            unmet = reading.indexed.first_unmet(window.when) if window and reading.indexed.is_row else None
            counts.append(window.support if window and not unmet else UNBACKED)
            if not findings and (unmet or not window):
                findings.append(_doubt(reading, tokens, unmet))
        return Backing(findings, _harmonic_mean(counts))

    def has_a_word_of_no_window(reading: Reading) -> bool:
        unseen = {reading.words[at] for at in reading.loose}.difference(words, reading.indexed.words)
        return any(word.isascii() and word.isalpha() for word in unseen)

    return Vouch(vouch, has_a_word_of_no_window) if book else Vouch(lambda _: Backing([], 0))


def _harmonic_mean(counts: list[float]) -> float:
    """The standard library's works in fractions, and is slow."""
    return len(counts) / sum(1 / count for count in counts) if counts and all(counts) else 0


def _doubt(reading: Reading, tokens: list[Token], unmet: Condition | None) -> Finding:
    start, end = tokens[not tokens[0].field].start, tokens[-1].end
    words, field = reading.text[start:end], unmet.term.fields[0] if unmet else None
    reason = f"no example has such a {field} in" if unmet else "too few examples are worded like"
    return Finding("unverified", start, end, field, f"{reason} '{words}'")
