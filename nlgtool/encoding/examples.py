"""A training pair as pieces, and then as ids."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from nlgtool.encoding.arrays import IS_CLAIM, TAG, Columns, Pairs
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.linearise import Linearised, Lineariser
from nlgtool.grounding.reading import Reading, merged_claims
from nlgtool.grounding.repair import TrainingPair
from nlgtool.text.tokens import Token
from nlgtool.text.words import Span

_DISGUISE_RATE = 0.3  # The share of pairs in which one slot is drawn to be passed off as unseen.
TagsOf = Callable[[str, Sequence[Token]], list[int]]


class Example(NamedTuple):
    source: Linearised
    pieces: list[str]
    stretches: Sequence[tuple[int, int]]  # STRETCH and IS_CLAIM for each piece, or nothing.
    tags: Sequence[int]

    @property
    def sound_pieces(self) -> list[str]:
        if not self.stretches:
            return self.pieces
        return [
            piece for piece, (_, is_claim) in zip(self.pieces, self.stretches, strict=True) if not is_claim
        ]


def example_of(
    pair: TrainingPair, lineariser: Lineariser, source: Linearised, tags_of: TagsOf | None = None
) -> Example:
    tokens = lineariser.target(source, pair.reading)
    stretches = _stretches(tokens, pair.reading, pair.removable) if pair.reading.unsupported else ()
    pieces = [token.piece for token in tokens]
    return Example(source, pieces, stretches, tags_of(pair.reading.text, tokens) if tags_of else ())


def disguised_example(
    pair: TrainingPair, lineariser: Lineariser, source: Linearised, tags_of: TagsOf | None, rng: random.Random
) -> Example | None:
    """Now and then, the pair with one usual value passed off as unseen, if the text repeats it."""
    if not source.entries or rng.random() >= _DISGUISE_RATE:
        return None
    if not source.entries[slot := rng.choice(list(source.entries))].usual:
        return None
    example = example_of(pair, lineariser, lineariser.source(pair.reading.indexed, disguised=slot), tags_of)
    return None if example.source.entries[slot].forms.keys().isdisjoint(example.pieces) else example


def _stretches(tokens: Sequence[Token], reading: Reading, removable: Sequence[Span]) -> list[tuple[int, int]]:
    claims = [reading.span(start, end) for start, end, _ in merged_claims(reading.unsupported)]
    removable = [(a, b) for a, b in removable if any(a <= start < b for start, _ in claims)]
    numbers = zip(_numbered(tokens, removable), _numbered(tokens, claims), strict=True)
    return [(cut or -(claim and claim + len(removable)), min(claim, 1)) for cut, claim in numbers]


def _numbered(tokens: Sequence[Token], spans: Sequence[Span]) -> list[int]:
    """For each token, the first of the spans that it overlaps, counted from 1; or else 0."""
    numbers = [0] * len(tokens)
    for number, (start, end) in enumerate(spans, 1):
        first = bisect_right(tokens, start, key=attrgetter("end"))
        for at in range(first, bisect_left(tokens, end, key=attrgetter("start"))):
            numbers[at] = numbers[at] or number
    return numbers


def target_columns(codec: Codec) -> int:
    return (TAG if codec.tags else IS_CLAIM) + 1


def encode_examples(examples: Iterable[Example], codec: Codec) -> Pairs:
    """Each is let go once it is encoded, so that only flat columns grow."""
    sources, targets = Columns(codec.source_columns), Columns(target_columns(codec))
    last = None
    for source, pieces, stretches, tags in examples:
        if source != last:
            last, (columns, copies) = source, codec.columns(source)
        sources.append(columns)
        # The last row is that of the end, which has no stretch or tag.
        marks = zip(*(stretches or [(0, 0)] * len(pieces)), (0, 0), strict=True)
        tag_column = [[*(tags or [0] * len(pieces)), 0]] if codec.tags else []
        targets.append([codec.target_ids(copies, pieces), *marks, *tag_column])
    return Pairs(sources.ragged(), targets.ragged())
