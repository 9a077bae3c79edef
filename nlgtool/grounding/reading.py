"""A text as read against its record: which words state which value, and which nothing accounts for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from nlgtool.grounding.lexicon import Category
from nlgtool.grounding.matching import Match
from nlgtool.text.words import (
    Span,
    Words,
    word_spans,
    written_words,
)

if TYPE_CHECKING:
    from nlgtool.grounding.reader import Reader

_SENTENCE_ENDS = frozenset(".!?。！？।॥؟۔።\n")


class Mention(NamedTuple):
    """Words `start` to `end` stand for this slot."""

    start: int
    end: int
    slot: int
    verbatim: bool


class Claim(NamedTuple):
    """Words that the record does not support: a known value that it lacks, or else a stray word."""

    start: int
    end: int
    meaning: tuple[Category, ...] = ()


@dataclass
class Reading:
    """Places count words, unless they are called spans."""

    reader: Reader
    text: str
    plain: str  # With blanks for its markup.
    words: Words
    matches: list[Match]
    mentions: list[Mention]
    claims: list[Claim]
    stated: set[int]
    repeated: list[Mention]  # Those after a slot's first.
    loose: list[int]  # The words that are in no match.

    @cached_property
    def written(self) -> list[str]:
        return written_words(self.plain)

    @cached_property
    def spans(self) -> list[Span]:
        return word_spans(self.plain)

    @property
    def unsaid(self) -> list[int]:
        return [slot for slot in self.reader.required if slot not in self.stated]

    @property
    def unsaid_share(self) -> float:
        return len(self.unsaid) / max(1, len(self.reader.required))

    def span(self, start: int, end: int) -> Span:
        return self.spans[start][0], self.spans[end - 1][1]

    def has_inner_capital(self, place: int) -> bool:
        written = self.written
        return written[place][0].isupper() and place > 0 and written[place - 1] not in (*_SENTENCE_ENDS, ":")

    @cached_property
    def sentences(self) -> list[range]:
        inside = {place for match in self.matches for place in range(match.start, match.end)}
        ends = [place + 1 for place in range(len(self.words)) if place not in inside and self._ends(place)]
        return [range(*pair) for pair in pairwise(sorted({0, *ends, len(self.words)}))]

    def _ends(self, place: int) -> bool:
        if self.written[place] != ".":
            return self.written[place] in _SENTENCE_ENDS
        start, end = self.spans[place]
        goes_on = "".join(self.written[place + 1 : place + 2])[:1].islower()
        return self.plain[start - 1 : start].isspace() or not (goes_on or self.plain[end : end + 1].isalnum())


def surroundings(reading: Reading, start: int, end: int) -> list[str]:
    """The words on each side of a stretch, and the field that was mentioned last before it."""
    places = {"-2": start - 2, "-1": start - 1, "+1": end, "+2": end + 1}
    near = [f"{side} {reading.words[at]}" for side, at in places.items() if 0 <= at < len(reading.words)]
    before = max((mention for mention in reading.mentions if mention.end <= start), default=None)
    return [*near, f"after {reading.reader.slots[before.slot].field}" if before else "first"]


def mention_counts(reading: Reading) -> Counter[int]:
    """For each slot that is mentioned more than once, how often."""
    counts = Counter(mention.slot for mention in reading.repeated)
    return counts + Counter(counts.keys())


def merged_claims(claims: Sequence[Claim]) -> Iterator[Claim]:
    """With neighbours as one."""
    last = None
    for claim in claims:
        if last and claim.start <= last.end:
            last = Claim(last.start, max(last.end, claim.end), last.meaning or claim.meaning)
            continue
        if last:
            yield last
        last = claim
    if last:
        yield last
