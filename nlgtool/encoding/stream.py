"""Running text in a model's own ids, and the vocabulary for it."""

from collections import Counter
from dataclasses import dataclass

import msgspec
import numpy as np

from nlgtool.config import TextSettings
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.placeholders import Placeholders
from nlgtool.encoding.words import Array, NumberedText
from nlgtool.text.subwords import learn_subwords
from nlgtool.text.tagsets import renumbering
from nlgtool.text.tokens import GLUE, Tokenizer, is_symbol
from nlgtool.text.vocabulary import END, SPECIALS, UNKNOWN, Census, Vocabulary, build_vocabulary

_BLOCK = 1 << 20
_TINY_CORPUS = 1000  # In words.


@dataclass(frozen=True)
class Stream:
    tokens: Array
    tags: Array | None

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def line_ends(self) -> Array:
        return np.flatnonzero(self.tokens == END) + 1

    def lines(self) -> list[Array]:
        return np.split(self.tokens, self.line_ends[:-1])

    def first_lines(self, count: int) -> Stream:
        end = self.line_ends[count - 1]
        return Stream(self.tokens[:end], None if self.tags is None else self.tags[:end])


def frequencies(ids: Array, size: int) -> Array:
    blocks = (
        np.bincount(ids[start : start + _BLOCK], minlength=size) for start in range(0, len(ids), _BLOCK)
    )
    return sum(blocks, np.zeros(size, np.int64))


def learn_codec(words: NumberedText, settings: TextSettings, base: Codec | None = None) -> Codec:
    """A codec for the words. It extends `base`, if one is given."""
    counts = frequencies(words.ids, len(words.types))
    seen = [
        (word, n) for word, n in zip(words.types, counts.tolist(), strict=True) if n and not is_symbol(word)
    ]
    subwords = base.subwords if base else learn_subwords(seen, settings)
    codec = Codec(Vocabulary(SPECIALS), (), Placeholders(), settings.pretokenized, subwords, settings.lang)
    written: Counter[str] = Counter()
    for word, count in seen:
        for piece in _pieces(word, codec.tokenizer if subwords else None):
            written[piece] += count
    census = Census(pieces=written)
    if settings.lowercase:
        census = Census(inner=written, openings=_openings(words))
        for piece, count in written.items():
            census.pieces[piece.lower()] += count
    # Unless some training words are unknown, the model learns that new words never come.
    min_count = settings.min_count or (1 if counts[UNKNOWN] or len(words.ids) < _TINY_CORPUS else 2)
    vocabulary = build_vocabulary(census, msgspec.structs.replace(settings, min_count=min_count))
    tags = () if words.tags is None else tuple(words.tag_names)
    codec = msgspec.structs.replace(codec, vocabulary=vocabulary, tags=tags)
    return base.extended(codec) if base else codec


def encode_words(words: NumberedText, codec: Codec) -> Stream:
    vocabulary, tokenizer = codec.vocabulary, codec.tokenizer if codec.subwords else None
    by_type = [
        [
            vocabulary.ids.get(piece) or vocabulary.stand_in(piece)
            for piece in vocabulary.fold(_pieces(word, tokenizer))
        ]
        for word in words.types
    ]
    table = np.array([token for tokens in by_type for token in tokens], np.int32)
    tags = None
    if words.tags is not None and codec.tags:
        tags = np.array(renumbering(words.tag_names, codec.tags), np.uint16)[words.tags]
    if len(table) == len(by_type):
        return Stream(table[words.ids], tags)
    sizes = np.array([len(tokens) for tokens in by_type])
    lengths = sizes[words.ids]
    places = np.arange(lengths.sum()) + np.repeat(sizes.cumsum()[words.ids] - lengths.cumsum(), lengths)
    return Stream(table[places], None if tags is None else np.repeat(tags, lengths))


def _pieces(word: str, subwords: Tokenizer | None) -> list[str]:
    if subwords is None or is_symbol(word) or not word.strip():
        return [word]
    pieces = [token.piece for token in subwords.split(word.strip(GLUE))]
    pieces[0] = GLUE * word.startswith(GLUE) + pieces[0]
    pieces[-1] += GLUE * word.endswith(GLUE)
    return pieces


def _openings(words: NumberedText) -> Counter[bool]:
    """Whether the first lines open with capitals."""
    ids = words.ids[:_BLOCK]
    firsts = (words.types[first] for first in ids[np.roll(ids, 1) == END])
    return Counter(word[0].isupper() for word in firsts if word[:1].isalpha())
