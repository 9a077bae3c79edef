"""The tags of records' texts, kept by character position so that they serve any tokeniser."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from rapidfuzz.distance import Indel

from nlgtool.data.record import Record
from nlgtool.encoding.arrays import Ragged, ragged_file
from nlgtool.errors import UserError
from nlgtool.observer import Observer
from nlgtool.parallel import chunked
from nlgtool.text.taggers import Tagger
from nlgtool.text.tagsets import BOUNDARY, Numbering
from nlgtool.text.tokens import Token, Tokenizer

WordTag = tuple[int, int, int]  # A text's number in its record, where a word starts, and its tag.


class TextTags(NamedTuple):
    """For each text of one record."""

    texts: Sequence[str]
    rows: list[WordTag]

    @classmethod
    def of(cls, record: Record, stored: Ragged, index: int) -> Self:
        if index >= len(stored):
            raise UserError(
                "the records have changed since they were tagged. Run `nlgtool preprocess` again."
            )
        return cls(record.references, [tuple(row) for row in stored[index].tolist()])

    def for_tokens(self, number: int, text: str, tokens: Sequence[Token]) -> list[int]:
        """Each token takes the tag of its last word. `text` is text `number`, perhaps with parts cut out."""
        ends = [token.end for token in tokens]
        if text != self.texts[number]:
            edits = [edit for edit in Indel.opcodes(text, self.texts[number]) if edit.tag != "insert"]
            places = [
                min(e.dest_start + step, e.dest_end)
                for e in edits
                for step in range(1, e.src_end - e.src_start + 1)
            ]
            ends = [places[end - 1] for end in ends]
        return [
            self.rows[bisect_left(self.rows, (number, end, 0)) - 1][2] if token.piece.strip() else BOUNDARY
            for token, end in zip(tokens, ends, strict=True)
        ]


def write_tags(
    stem: Path,
    records: Iterable[Record],
    tagger: Tagger,
    tokenizer: Tokenizer,
    names: Numbering,
    observer: Observer,
) -> None:
    """Every record must have a text."""
    waiting: deque[list[list[Token]]] = deque()  # The tagger reads ahead.

    def sentences() -> Iterator[list[str]]:
        for record in records:
            waiting.append(texts := [tokenizer.units(text) for text in record.references])
            yield from ([word.piece for word in words] for words in texts)

    def tables() -> Iterator[list[WordTag]]:
        tagged = tagger.tag(sentences())
        for first in tagged:
            yield [
                (number, word.start, names[tag])
                for number, words in enumerate(waiting.popleft())
                for word, tag in zip(words, next(tagged) if number else first, strict=True)
            ]

    done = 0
    with ragged_file(stem, columns=3) as append:
        for chunk in chunked(tables(), 1000):
            append(Ragged.of(chunk, columns=3))
            observer.advanced("records tagged", done := done + len(chunk), None)
    observer.advanced("records tagged", done, done)
