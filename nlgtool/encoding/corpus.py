"""From records to a corpus that a model can train on: repaired, tokenised and encoded.

A first pass makes examples and counts their pieces, and a second encodes them with the vocabulary that
the counts gave. Both take a chunk at a time, on all cores, and the examples wait on disk in between.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import msgspec

from nlgtool.collector import no_cycle_collection
from nlgtool.config import TextSettings
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import Pairs, Ragged, ragged_file
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.examples import (
    Example,
    TagsOf,
    disguised_example,
    encode_examples,
    example_of,
    target_columns,
)
from nlgtool.encoding.placeholders import learn_placeholders
from nlgtool.encoding.splits import Chunk, Split
from nlgtool.encoding.text_tags import TextTags
from nlgtool.errors import UserError
from nlgtool.files import json_line, read_json, write_json
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import key_words
from nlgtool.grounding.facts import interpreted
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.recombine import recombined
from nlgtool.grounding.repair import REPAIRS_FILE, Repairer, TrainingPair
from nlgtool.observer import Observer
from nlgtool.parallel import on_cores
from nlgtool.text.checkpoint_tokens import Checkpoint
from nlgtool.text.subwords import learn_subwords
from nlgtool.text.tagsets import renumbering
from nlgtool.text.tokens import Token, is_symbol
from nlgtool.text.vocabulary import SPECIALS, Census, Vocabulary, build_vocabulary
from nlgtool.text.words import words_of

_SPLITS, _SIDES = ("train", "valid"), ("sources", "targets")


@dataclass(frozen=True)
class Corpus:
    codec: Codec
    train: Pairs
    valid: Pairs

    @classmethod
    def load(cls, folder: Path) -> Corpus:
        train, valid = (
            Pairs(*(Ragged.load(folder / f"{split}-{side}") for side in _SIDES)) for split in _SPLITS
        )
        return cls(read_json(folder / CODEC_FILE, Codec), train, valid)


class Recipe(NamedTuple):
    """How records become a corpus."""

    lexicon: Lexicon
    text: TextSettings
    repair: bool
    tag_names: tuple[str, ...] = ()
    checkpoint: Checkpoint | None = None
    base: Codec | None = None  # A codec to extend.


class _ChunkExamples(NamedTuple):
    examples: bytes
    census: Census
    fields: set[str]
    repairs: bytes


def build_corpus(
    folder: Path, train: Split, valid: Split, recipe: Recipe, observer: Observer, threads: int | None = None
) -> Corpus:
    """Validation pairs are repaired like the training pairs, so that their loss measures the same task."""
    sample = train.sample
    codec = _partial_codec([interpreted(record, recipe.lexicon) for record in sample], recipe)
    repairer = Repairer([*sample, *valid.sample], recipe.lexicon)
    invented = list(recombined(sample, repairer.compiled, recipe.text.recombine))
    maker = _ExampleMaker(codec, repairer, renumbering(recipe.tag_names, codec.tags), recipe)
    census, fields, sizes = Census(), set[str](), []
    with TemporaryFile(dir=folder) as waiting, (folder / REPAIRS_FILE).open("wb") as repairs:
        for made in on_cores(maker.training_chunk, train.chunks(), threads):
            sizes.append(waiting.write(made.examples))
            repairs.write(made.repairs)
            census.add(made.census)
            fields |= made.fields
            observer.advanced("records read", census.records, None)
        if invented:  # They are left out of the census, or a name would seem common.
            made = maker.make([(record, None) for record in invented], seed=0)
            sizes.append(waiting.write(made.examples))
        if not fields:
            raise UserError("no text states anything that its record holds, so there is nothing to learn.")
        if recipe.repair and codec.has_whole_words and codec.placeholders.enabled:
            _keep_known_words(census, recipe.lexicon)
        vocabulary = build_vocabulary(census, recipe.text)
        codec = msgspec.structs.replace(codec, vocabulary=vocabulary, fields=tuple(sorted(fields)))
        codec = recipe.base.extended(codec) if recipe.base else codec
        waiting.seek(0)
        encoded = on_cores(partial(_encoded, codec), map(waiting.read, sizes), threads)
        _write_pairs(folder, "train", codec, encoded)
    maker = maker._replace(codec=codec)
    _write_pairs(folder, "valid", codec, on_cores(maker.held_out_chunk, valid.chunks(), threads))
    observer.advanced("records read", census.records, census.records)
    write_json(folder / CODEC_FILE, codec)
    return Corpus.load(folder)


def _keep_known_words(census: Census, lexicon: Lexicon) -> None:
    """What the vocabulary lacks can be neither written nor leaked."""
    known = lexicon.known_words().union(*map(key_words, lexicon.fields))
    for piece in [piece for piece in census.pieces if not is_symbol(piece)]:
        if lexicon.wording is not None and not known.issuperset(words_of(piece)):
            del census.pieces[piece]


def _partial_codec(sample: Sequence[Record], recipe: Recipe) -> Codec:
    """All of a codec but its vocabulary and fields."""
    settings, base = recipe.text, recipe.base
    texts = ((text, 1) for r in sample for text in (*r.references, *(slot.value for slot in r.slots())))
    checkpoint = base.checkpoint if base else recipe.checkpoint
    placeholders = learn_placeholders(sample, recipe.lexicon, settings, base.placeholders if base else None)
    return Codec(
        vocabulary=Vocabulary(SPECIALS),
        fields=(),
        placeholders=msgspec.structs.replace(placeholders, spells_usual=bool(checkpoint)),
        pretokenized=settings.pretokenized,
        subwords=base.subwords if base else None if checkpoint else learn_subwords(texts, settings),
        lang=settings.lang,
        tags=tuple(dict.fromkeys((*(base.tags if base else ()), *recipe.tag_names))),
        checkpoint=checkpoint,
    )


class _ExampleMaker(NamedTuple):
    codec: Codec
    repairer: Repairer
    tag_ids: list[int]  # The codec's, for each of the folder's.
    recipe: Recipe

    def training_chunk(self, chunk: Chunk) -> _ChunkExamples:
        return self.make(chunk.records(), seed=chunk.numbered_lines[0][0])

    @no_cycle_collection()
    def make(self, records: Iterable[tuple[Record, TextTags | None]], seed: int) -> _ChunkExamples:
        lineariser, rng = self.codec.lineariser, random.Random(seed)
        examples, census, fields, repairs = list[msgspec.Raw](), Census(), set[str](), list[bytes]()
        for record, tags in records:
            own, last, source = list[Example](), None, None
            for number, pair in self._training_pairs(record, rng):
                if pair.repair:
                    repairs.append(json_line(pair.repair))
                if not pair.reading.text:
                    continue
                if source is None or pair.reading.indexed is not last:
                    source = lineariser.source(last := pair.reading.indexed)
                    fields.update(source.fields)
                parts = (pair, lineariser, source, self._tags_of(tags, number))
                own.append(disguised_example(*parts, rng) or example_of(*parts))
            in_records = chain.from_iterable([example.source.pieces for example in own])
            texts = [example.sound_pieces if self.recipe.repair else example.pieces for example in own]
            census.count_record(in_records, texts, self.recipe.text.lowercase)
            for example in own:  # Encoding does not need them.
                example.source.entries.clear()
                example.source.slot_of.clear()
            examples += [msgspec.Raw(msgspec.msgpack.encode(example)) for example in own]
        return _ChunkExamples(msgspec.msgpack.encode(examples), census, fields, b"".join(repairs))

    def _training_pairs(self, record: Record, rng: random.Random) -> Iterator[tuple[int, TrainingPair]]:
        """Each with the number of the text that it came from."""
        repairer, indexed = self.repairer, index_record(record, self.repairer.compiled)
        for number, reading in enumerate(align(indexed, text) for text in record.references):
            pair = repairer.repaired(reading) if self.recipe.repair else repairer.untouched(reading)
            yield number, pair
            if self.recipe.repair:
                yield from ((number, TrainingPair(one)) for one in repairer.shortened(pair.reading, rng))

    @no_cycle_collection()
    def held_out_chunk(self, chunk: Chunk) -> Pairs:
        """A text of which repair would leave nothing stays whole, so that there is always a loss."""
        lineariser, repairer, examples = self.codec.lineariser, self.repairer, []
        for record, tags in chunk.records():
            for number, reading in enumerate(
                align(index_record(record, repairer.compiled), text) for text in record.references
            ):
                pair = repairer.repaired(reading) if self.recipe.repair else None
                pair = pair if pair and pair.reading.text else repairer.untouched(reading)
                source = lineariser.source(pair.reading.indexed)
                examples.append(example_of(pair, lineariser, source, self._tags_of(tags, number)))
        return encode_examples(examples, self.codec)

    def _tags_of(self, tags: TextTags | None, number: int) -> TagsOf | None:
        def tags_of(text: str, tokens: Sequence[Token]) -> list[int]:
            return [self.tag_ids[tag] for tag in tags.for_tokens(number, text, tokens)] if tags else []

        return tags_of if tags else None


@no_cycle_collection()
def _encoded(codec: Codec, examples: bytes) -> Pairs:
    packed = msgspec.msgpack.decode(examples, type=list[msgspec.Raw])
    return encode_examples(map(msgspec.msgpack.Decoder(Example).decode, packed), codec)


def _write_pairs(folder: Path, split: str, codec: Codec, parts: Iterable[Pairs]) -> None:
    with (
        ragged_file(folder / f"{split}-sources", codec.source_columns) as append_sources,
        ragged_file(folder / f"{split}-targets", target_columns(codec)) as append_targets,
    ):
        for pairs in parts:
            append_sources(pairs.sources)
            append_targets(pairs.targets)
