"""From records to a corpus that a model can train on: repaired, tokenised and encoded."""

import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from nlgtool.config import TextSettings
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import TARGET_COLUMNS, Pairs, Ragged
from nlgtool.encoding.codec import SOURCE_COLUMNS, Codec, make_lineariser
from nlgtool.encoding.linearise import Linearised, Lineariser
from nlgtool.encoding.placeholders import Placeholders, learn_placeholders
from nlgtool.grounding.cuts import Doubt
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.repair import Repair, TrainingPair, training_pairs
from nlgtool.text.subwords import learn_subwords
from nlgtool.text.tokens import Token
from nlgtool.text.vocabulary import build_vocabulary

_DISGUISE_RATE = 0.3  # The share of pairs in which one slot is drawn to be passed off as unseen.
_CHUNK = 10_000


@dataclass(frozen=True)
class Corpus:
    codec: Codec
    train: Pairs
    valid: Pairs
    repairs: Sequence[Repair]


class Example(NamedTuple):
    record_id: str | int
    source: Linearised
    pieces: list[str]
    doubts: Sequence[tuple[int, int]]  # DOUBT and IS_CLAIM for each piece, or nothing.


def build_corpus(
    train: Sequence[Record], valid: Sequence[Record], lexicon: Lexicon, settings: TextSettings, repair: bool
) -> Corpus:
    """Validation pairs are repaired like the training pairs, so that their loss measures the same task."""
    placeholders = learn_placeholders(train, lexicon) if settings.placeholders else Placeholders()
    subwords = None
    if settings.subwords:
        texts = (text for r in train for text in (*r.references, *(slot.value for slot in r.slots())))
        subwords = learn_subwords(texts, settings.subwords, settings.pretokenized)
    lineariser = make_lineariser(placeholders, settings.pretokenized, subwords)
    pairs = list(training_pairs([*train, *valid], lexicon, repair))
    size = sum(len(record.references) for record in train)
    examples = list(_training_examples(pairs[:size], lineariser))
    by_record = (list(group) for _, group in groupby(examples, key=lambda example: example.record_id))
    pieces = [set[str]().union(*(e.pieces + e.source.pieces for e in group)) for group in by_record]
    vocabulary = build_vocabulary(pieces, (example.pieces for example in examples), settings)
    fields = tuple(sorted(set[str]().union(*(example.source.fields for example in examples))))
    codec = Codec(vocabulary, fields, placeholders, settings.pretokenized, subwords)
    held_out = [
        example_of(pair, lineariser, lineariser.source(codec.readable(pair.record))) for pair in pairs[size:]
    ]
    repairs = [pair.repair for pair in pairs[:size] if pair.repair]
    return Corpus(codec, encode_examples(examples, codec), encode_examples(held_out, codec), repairs)


def _training_examples(pairs: Iterable[TrainingPair], lineariser: Lineariser) -> Iterator[Example]:
    rng = random.Random(0)
    record = source = None
    for pair in pairs:
        if source is None or pair.record is not record:
            record, source = pair.record, lineariser.source(pair.record)
        disguised = None
        if source.slots and rng.random() < _DISGUISE_RATE:
            disguised = _disguised(pair, lineariser, source, rng.randrange(len(source.slots)))
        yield disguised or example_of(pair, lineariser, source)


def _disguised(pair: TrainingPair, lineariser: Lineariser, source: Linearised, slot: int) -> Example | None:
    """The pair with one usual value passed off as unseen, if the text has that value as it stands."""
    if not source.entries[slot].usual:
        return None
    example = example_of(pair, lineariser, lineariser.source(pair.record, disguised=slot))
    return example if example.source.entries[slot].key in example.pieces else None


def example_of(pair: TrainingPair, lineariser: Lineariser, source: Linearised) -> Example:
    tokens = lineariser.target(source, pair.text)
    doubts = [_doubt_of(token, pair.doubts) for token in tokens] if pair.doubts else ()
    return Example(pair.record.id, source, [sys.intern(token.piece) for token in tokens], doubts)


def _doubt_of(token: Token, doubts: Sequence[Doubt]) -> tuple[int, int]:
    for number, doubt in enumerate(doubts, 1):
        if token.start < doubt.end and doubt.start < token.end:
            is_claim = any(token.start < end and start < token.end for start, end in doubt.claims)
            return number if doubt.removable else -number, is_claim
    return 0, 0


def encode_examples(examples: Sequence[Example], codec: Codec) -> Pairs:
    starts = range(0, max(1, len(examples)), _CHUNK)
    chunks = [_encode_chunk(examples[start : start + _CHUNK], codec) for start in starts]
    return Pairs(
        Ragged.joined([chunk.sources for chunk in chunks]), Ragged.joined([c.targets for c in chunks])
    )


def _encode_chunk(examples: Sequence[Example], codec: Codec) -> Pairs:
    sources, targets, encoded = [], [], None
    for example in examples:
        if encoded is None or encoded.source is not example.source:
            encoded = codec.encode(example.source)
        ids = codec.target_ids(encoded, example.pieces)
        doubts = [*example.doubts, *[(0, 0)] * (len(ids) - len(example.doubts))]
        sources.append(encoded.rows)
        targets.append([(token, *doubt) for token, doubt in zip(ids, doubts, strict=True)])
    return Pairs(Ragged.of(sources, SOURCE_COLUMNS), Ragged.of(targets, TARGET_COLUMNS))
