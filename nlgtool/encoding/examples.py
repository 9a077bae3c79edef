"""A training pair as pieces, and then as ids."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nlgtool.encoding.arrays import IS_CLAIM, TAG, TOKEN, Pairs, Ragged
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.linearise import Linearised, Lineariser
from nlgtool.grounding.cuts import Doubt
from nlgtool.grounding.repair import TrainingPair
from nlgtool.text.tokens import Token

_DISGUISE_RATE = 0.3  # The share of pairs in which one slot is drawn to be passed off as unseen.
TagsOf = Callable[[str, Sequence[Token]], list[int]]


class Example(NamedTuple):
    source: Linearised
    pieces: list[str]
    doubts: Sequence[tuple[int, int]]  # DOUBT and IS_CLAIM for each piece, or nothing.
    tags: Sequence[int]


def example_of(
    pair: TrainingPair, lineariser: Lineariser, source: Linearised, tags_of: TagsOf | None = None
) -> Example:
    tokens = lineariser.target(source, pair.text)
    doubts = [_doubt_of(token, pair.doubts) for token in tokens] if pair.doubts else ()
    pieces = [token.piece for token in tokens]
    return Example(source, pieces, doubts, tags_of(pair.text, tokens) if tags_of else ())


def disguised_example(
    pair: TrainingPair, lineariser: Lineariser, source: Linearised, tags_of: TagsOf | None, rng: random.Random
) -> Example | None:
    """Now and then, the pair with one usual value passed off as unseen, if the text repeats it."""
    if not source.slots or rng.random() >= _DISGUISE_RATE:
        return None
    if not source.entries[slot := rng.randrange(len(source.slots))].usual:
        return None
    example = example_of(pair, lineariser, lineariser.source(pair.record, disguised=slot), tags_of)
    return example if example.source.entries[slot].key in example.pieces else None


def _doubt_of(token: Token, doubts: Sequence[Doubt]) -> tuple[int, int]:
    for number, doubt in enumerate(doubts, 1):
        if token.start < doubt.end and doubt.start < token.end:
            is_claim = any(token.start < end and start < token.end for start, end in doubt.claims)
            return number if doubt.removable else -number, is_claim
    return 0, 0


def target_columns(codec: Codec) -> int:
    return (TAG if codec.tags else IS_CLAIM) + 1


def encode_examples(examples: Sequence[Example], codec: Codec) -> Pairs:
    sources, texts, encoded = [], [], None
    for example in examples:
        if encoded is None or encoded.source is not example.source:
            encoded = codec.encode(example.source)
        sources.append(encoded.rows)
        texts.append(codec.target_ids(encoded, example.pieces))
    targets = Ragged.of_column(texts, target_columns(codec))
    for example, start in zip(examples, targets.offsets.tolist(), strict=False):
        rows = targets.rows[start : start + len(example.pieces)]
        if example.doubts:
            rows[:, TOKEN + 1 : IS_CLAIM + 1] = example.doubts
        if example.tags:
            rows[:, TAG] = example.tags
    return Pairs(Ragged.of(sources, codec.source_columns), targets)
