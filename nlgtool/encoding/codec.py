"""Records and texts to ids, and ids back to text.

With a vocabulary of V pieces, the id V + s means "the token at position s of this record". That is how
a model copies what it has never seen.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import msgspec

from nlgtool.encoding.linearise import FEATURES, Linearised, Lineariser
from nlgtool.encoding.placeholders import Placeholders
from nlgtool.text.checkpoint_tokens import Checkpoint, CheckpointTokens
from nlgtool.text.subwords import subword_splitter
from nlgtool.text.tokens import Surface, Tokenizer, is_symbol, surface
from nlgtool.text.vocabulary import END, Vocabulary

CODEC_FILE = "codec.json"
# The columns of an encoded record: what the model reads, the id that copies it, its field, its features.
WORD, COPY_ID, FIELD, FIRST_FEATURE = range(4)
CHECKPOINT_ID = FIRST_FEATURE + len(FEATURES)  # This last column is there only with a checkpoint.
_LACKING = -1
_LEADING_MARKS, _TRAILING_MARKS = frozenset("$€£¥#"), frozenset(".!?%")
_WIDE_MARKS = frozenset("。、，．：；！？「」『』（）【】")


class Encoded(NamedTuple):
    source: Linearised
    rows: list[tuple[int, ...]]
    ids: dict[str, int]  # For each of the record's pieces.


class Codec(msgspec.Struct, frozen=True, dict=True):
    vocabulary: Vocabulary
    fields: tuple[str, ...]
    placeholders: Placeholders
    pretokenized: bool
    subwords: bytes | None
    lang: str | None = None
    tags: tuple[str, ...] = ()
    checkpoint: Checkpoint | None = None

    @property
    def source_columns(self) -> int:
        return CHECKPOINT_ID + bool(self.checkpoint)

    @property
    def has_whole_words(self) -> bool:
        return not self.subwords and not self.checkpoint

    @cached_property
    def checkpoint_tokens(self) -> CheckpointTokens | None:
        return CheckpointTokens(self.checkpoint) if self.checkpoint else None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if self.checkpoint_tokens:
            return Tokenizer(self.pretokenized, self.checkpoint_tokens.split, self.lang)
        splitter = subword_splitter(self.subwords) if self.subwords else None
        return Tokenizer(self.pretokenized, splitter, self.lang)

    @cached_property
    def lineariser(self) -> Lineariser:
        return Lineariser(self.tokenizer, self.placeholders, self.field_ids)

    def extended(self, other: Codec) -> Codec:
        """The other codec, in which every piece, field and tag of this one keeps its id."""
        return msgspec.structs.replace(
            other,
            vocabulary=self.vocabulary.extended(other.vocabulary),
            fields=tuple(dict.fromkeys((*self.fields, *other.fields))),
            tags=tuple(dict.fromkeys((*self.tags, *other.tags))),
        )

    @cached_property
    def field_ids(self) -> dict[str, int]:
        """Counted from 1; a field never seen has 0."""
        return {name: index for index, name in enumerate(self.fields, 1)}

    def encode(self, source: Linearised) -> Encoded:
        columns, _ = self.columns(source)
        ids = dict(zip(self.vocabulary.fold(source.pieces), columns[COPY_ID], strict=True))
        return Encoded(source, list(zip(*columns, strict=True)), ids)

    def columns(self, source: Linearised) -> tuple[list[Sequence[int]], dict[str, int]]:
        """With the ids that copy the pieces which the vocabulary lacks."""
        vocabulary, pieces = self.vocabulary, self.vocabulary.fold(source.pieces)
        words, copies = list(map(vocabulary.ids.get, pieces, repeat(_LACKING))), dict[str, int]()
        copy_ids, size = words.copy(), len(vocabulary)
        for position in [position for position, word in enumerate(words) if word == _LACKING]:
            words[position] = vocabulary.stand_in(piece := pieces[position])
            copy_ids[position] = copies.setdefault(piece, size + position)
        columns: list[Sequence[int]] = [
            words,
            copy_ids,
            list(map(self.field_ids.get, source.fields, repeat(0))),
        ]
        columns += [source.features[first :: len(FEATURES)] for first in range(len(FEATURES))]
        if tokens := self.checkpoint_tokens:
            columns.append([tokens.ids(piece)[0] for piece in source.pieces])
        return columns, copies

    def target_ids(self, copies: Mapping[str, int], pieces: Sequence[str]) -> list[int]:
        vocabulary, known = self.vocabulary, self.vocabulary.ids
        ids = [
            known.get(piece) or copies.get(piece) or vocabulary.stand_in(piece)
            for piece in vocabulary.fold(pieces)
        ]
        return [*ids, END]

    def own_surfaces(self, record: Encoded) -> dict[int, Surface]:
        """How to write the ids whose text depends on the record: its placeholders and unknown tokens."""
        source, surfaces = record.source, dict[int, Surface]()
        for piece, slot, row in zip(source.pieces, source.slot_of, record.rows, strict=True):
            if slot >= 0 and (form := source.entries[slot].forms.get(piece)):
                surfaces.setdefault(row[COPY_ID], Surface(form))
            elif row[COPY_ID] >= len(self.vocabulary) and not is_symbol(piece):
                surfaces.setdefault(row[COPY_ID], surface(piece))
        return surfaces

    @cached_property
    def _shared_surfaces(self) -> list[Surface]:
        """A mark such as 。 has its space built in, even if the model picks a piece that asks for one."""
        wide = () if self.pretokenized else _WIDE_MARKS
        return [
            Surface(one.text, True, True) if one.text in wide else one for one in self.vocabulary.surfaces
        ]

    def surfaces(self, own: dict[int, Surface], ids: Sequence[int]) -> list[Surface]:
        shared = self._shared_surfaces
        written = [own[token] if token in own else shared[token] for token in ids]
        for index in (index for index, token in enumerate(ids) if token in own):
            _drop_doubled_marks(written, index)
        return self.vocabulary.recase(written, (token in own for token in ids))


def _drop_doubled_marks(written: list[Surface], index: int) -> None:
    """A value may bring the mark that the sentence puts beside it: "$" + "$5", or "Acme Inc." + "."."""
    value, before, after = written[index].text, max(0, index - 1), min(len(written) - 1, index + 1)
    if written[before].glues_right and before < index and written[before].text == value[:1] in _LEADING_MARKS:
        written[before] = written[before]._replace(text="")
    if written[after].glues_left and after > index and written[after].text == value[-1:] in _TRAILING_MARKS:
        written[after] = written[after]._replace(text="")
