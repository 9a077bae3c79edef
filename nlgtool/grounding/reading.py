"""A text as read against its record: which words state which value, and which nothing accounts for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.lexicon import Category
from nlgtool.grounding.matching import Match
from nlgtool.grounding.patterns import Sketch
from nlgtool.text.sentences import sentence_ends
from nlgtool.text.words import (
    Span,
    Words,
    spans_in,
    written_words,
)

_SENTENCE_ENDS = frozenset(".!?。！？।॥؟۔።\n")
_BEFORE_A_CAPITAL = _SENTENCE_ENDS | {":"}


class Mention(NamedTuple):
    """Words `start` to `end` stand for this slot."""

    start: int
    end: int
    slot: int
    verbatim: bool


class UnsupportedClaim(NamedTuple):
    """Words that the record does not support: a known value that it lacks, or else a stray word."""

    start: int
    end: int
    meaning: tuple[Category, ...] = ()


@dataclass
class Reading:
    """Places count words, unless they are called spans."""

    indexed: IndexedRecord
    text: str
    plain: str  # With blanks for its markup.
    words: Words
    matches: list[Match]
    mentions: list[Mention]
    unsupported: list[UnsupportedClaim]
    stated: set[int]
    repeated: list[Mention]  # Those after a slot's first.
    loose: list[int]  # The words that are in no match.
    sketched: list[Sketch] | None = None  # Kept by `sketches_of`.

    @cached_property
    def written(self) -> list[str]:
        return written_words(self.plain)

    @cached_property
    def spans(self) -> list[Span]:
        return spans_in(self.plain, self.written)

    @property
    def unsaid(self) -> list[int]:
        return [slot for slot in self.indexed.required if slot not in self.stated]

    @property
    def unsaid_share(self) -> float:
        return len(self.unsaid) / max(1, len(self.indexed.required))

    def span(self, start: int, end: int) -> Span:
        return self.spans[start][0], self.spans[end - 1][1]

    def has_inner_capital(self, place: int) -> bool:
        written = self.written
        return written[place][0].isupper() and place > 0 and written[place - 1] not in _BEFORE_A_CAPITAL

    @cached_property
    def sentences(self) -> list[range]:
        starts = [start for start, _ in self.spans]
        ends = (bisect_left(starts, end) for end in sentence_ends(self._disguised()))
        return [range(*pair) for pair in pairwise(sorted({0, *ends, len(self.words)}))]

    def _disguised(self) -> str:
        """With plain letters for each value, so that "Fred F. Sears" or "Yahoo! is" ends no sentence."""
        text = self.plain
        for match in (match for match in self.matches if match.own):
            start, end = self.span(match.start, match.end)
            mark = self.indexed.slots[match.own[0]].value[-1:]
            if mark in _SENTENCE_ENDS and text.startswith(mark, end):
                end += not text[end + 1 :].lstrip(" ")[:1].isupper() and text[end + 1 : end + 2] in (" ", ",")
            first = "x" if text[start].islower() else "X" if end - start > 1 else "0"
            last = "0" if text[end - 1].isdecimal() else "x"  # So that a unit may follow.
            text = text[:start] + (first.ljust(end - start - 1, "x") + last)[: end - start] + text[end:]
        return text


def surroundings(reading: Reading, start: int, end: int) -> list[str]:
    """The words on each side of a stretch, and the field that was mentioned last before it."""
    places = {"-2": start - 2, "-1": start - 1, "+1": end, "+2": end + 1}
    near = [f"{side} {reading.words[at]}" for side, at in places.items() if 0 <= at < len(reading.words)]
    before = max((mention for mention in reading.mentions if mention.end <= start), default=None)
    return [*near, f"after {reading.indexed.slots[before.slot].field}" if before else "first"]


def mention_counts(reading: Reading) -> Counter[int]:
    """For each slot that is mentioned more than once, how often."""
    counts = Counter(mention.slot for mention in reading.repeated)
    return counts + Counter(counts.keys())


def merged_claims(claims: Sequence[UnsupportedClaim]) -> Iterator[UnsupportedClaim]:
    """With neighbours as one."""
    last = None
    for claim in claims:
        if last and claim.start <= last.end:
            last = UnsupportedClaim(last.start, max(last.end, claim.end), last.meaning or claim.meaning)
            continue
        if last:
            yield last
        last = claim
    if last:
        yield last
