"""Running text as arrays of words and tags, before any vocabulary is chosen."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from nlgtool.config import TextSettings
from nlgtool.data.running_text import Line
from nlgtool.observer import Observer
from nlgtool.parallel import chunked
from nlgtool.text.taggers import Tagger
from nlgtool.text.tagsets import BOUNDARY, BOUNDARY_NAME, Numbering
from nlgtool.text.tokens import GLUE, Token, Tokenizer
from nlgtool.text.vocabulary import END, SPECIALS, UNKNOWN

UNKNOWN_WORD = "<unk>"
Array = NDArray[Any]
_WORDS_PER_CHUNK = 100_000


@dataclass(frozen=True)
class NumberedText:
    """Each line ends in END. The ids are places in `types` and `tag_names`."""

    ids: Array
    tags: Array | None
    types: Sequence[str]
    tag_names: Sequence[str]


class WordReader:
    """Cuts lines into words, tags them, and numbers both as they come."""

    def __init__(self, settings: TextSettings, tagger: Tagger | None, observer: Observer):
        self.types, self.tag_names = Numbering(SPECIALS), Numbering([BOUNDARY_NAME])
        self._split, self._tagger, self._observer = line_splitter(settings), tagger, observer

    def whole(self, lines: Iterable[Line]) -> NumberedText:
        chunks = list(self.chunks(lines)) or [(np.zeros(0, np.int32), np.zeros(0, np.uint16))]
        ids, tags = map(np.concatenate, zip(*chunks, strict=True))
        return NumberedText(ids, tags if self.has_tags else None, list(self.types), list(self.tag_names))

    @property
    def has_tags(self) -> bool:
        return bool(self.tag_names.keys() - {BOUNDARY_NAME, "_"})

    def chunks(self, lines: Iterable[Line]) -> Iterator[tuple[Array, Array]]:
        """The ids and tags of some lines at a time. Without tags, each is the boundary's."""
        label, done = "words tagged" if self._tagger else "words read", 0
        for chunk in chunked(self._tagged(lines), _WORDS_PER_CHUNK, lambda line: len(line[0]) + 1):
            words = chain.from_iterable((*words, SPECIALS[END]) for words, _ in chunk)
            ids = np.fromiter(map(self.types.__getitem__, words), np.int32)
            tags = np.full(len(ids), BOUNDARY, np.uint16)
            if any(names for _, names in chunk):
                names = chain.from_iterable((*(names or ()), BOUNDARY_NAME) for _, names in chunk)
                tags = np.fromiter(map(self.tag_names.__getitem__, names), np.uint16)
            self._observer.advanced(label, done := done + len(ids), None)
            yield ids, tags
        self._observer.advanced(label, done, done)

    def _tagged(self, lines: Iterable[Line]) -> Iterator[tuple[list[str], list[str] | None]]:
        split = (
            (_spaced_words(line.text) if line.tags else self._split(line.text), line.tags) for line in lines
        )
        if self._tagger is None:
            yield from split
            return
        waiting: deque[list[str]] = deque()  # The tagger reads ahead.

        def sentences() -> Iterator[list[str]]:
            for words, _ in split:
                waiting.append(words)
                yield [_as_written(word) for word in words if word.strip()]

        for tags in map(iter, self._tagger.tag(sentences())):
            words = waiting.popleft()
            yield words, [next(tags) if word.strip() else BOUNDARY_NAME for word in words]


def line_splitter(settings: TextSettings) -> Callable[[str], list[str]]:
    if settings.pretokenized:
        return _spaced_words
    tokenizer = Tokenizer(lang=settings.lang)

    def split(text: str) -> list[str]:
        if UNKNOWN_WORD not in text:
            return tokenizer.pieces(text)
        unknowns = [Token(SPECIALS[UNKNOWN], *match.span()) for match in regex.finditer(UNKNOWN_WORD, text)]
        return [token.piece for token in tokenizer.split(text, unknowns)]

    return split


def _spaced_words(text: str) -> list[str]:
    words = text.split()
    if UNKNOWN_WORD not in text:
        return words
    return [SPECIALS[UNKNOWN] if word == UNKNOWN_WORD else word for word in words]


def _as_written(word: str) -> str:
    return UNKNOWN_WORD if word == SPECIALS[UNKNOWN] else word.strip(GLUE)
