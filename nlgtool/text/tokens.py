"""Reversible tokens: `join` of the pieces of `Tokenizer.split(text)` is `text`, for any text.

Tokens are joined by one space unless a piece says otherwise. Punctuation carries a glue mark on the
side where it touches a neighbour, so a word or number is the same piece wherever it stands and can be
copied from a record. Unspaced scripts and unusual whitespace glue on both sides without a mark.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import msgspec
import regex

from nlgtool.text.mecab import japanese_words, uses_mecab
from nlgtool.text.scripts import LETTERS, NUMBER, UNSPACED

GLUE = "\x1f"  # Counts as whitespace, so it never occurs inside a piece of text.
_VISIBLE = r"[^\s\x1c-\x1f]"
_UNIT = regex.compile(rf"{LETTERS}|{NUMBER}|{_VISIBLE}\p{{M}}*", regex.V1)
_UNIT_WITH_RUNS = regex.compile(rf"{LETTERS}|{NUMBER}|{UNSPACED}+|{_VISIBLE}\p{{M}}*", regex.V1)
_SPACED_UNIT = regex.compile(rf"{_VISIBLE}+")
_UNSPACED = regex.compile(UNSPACED)
Splitter = Callable[[str], list[str]]  # Its parts join back into what it was given.


class Token(msgspec.Struct, frozen=True, gc=False):
    piece: str
    start: int
    end: int


class _Kind(IntEnum):
    """Of two tokens that touch, the higher kind carries the glue mark."""

    FIXED = 0
    WORD = 1
    PUNCTUATION = 2
    SELF_GLUING = 3


def symbol(name: str) -> str:
    """A piece that no text can give, since it holds a space."""
    return f"< {name}>"


def is_symbol(piece: str) -> bool:
    return piece.startswith("< ")


@lru_cache(maxsize=1 << 14)
def _kind(unit: str) -> _Kind:
    if not unit or unit.isspace() or _UNSPACED.match(unit):
        return _Kind.SELF_GLUING
    if unit[0].isdecimal() or is_symbol(unit):
        return _Kind.FIXED
    return _Kind.WORD if unit[0].isalpha() else _Kind.PUNCTUATION


class Tokenizer:
    def __init__(self, pretokenized: bool = False, subwords: Splitter | None = None, lang: str | None = None):
        self._segments = uses_mecab(lang) and not pretokenized
        unit = _UNIT_WITH_RUNS if subwords or self._segments else _UNIT
        self._pattern = _SPACED_UNIT if pretokenized else unit
        self._subwords = subwords
        self._remembered_pieces = lru_cache(1 << 15)(self._pieces)
        self._remembered_units = lru_cache(1 << 15)(self._units)

    def pieces(self, text: str) -> list[str]:
        """Those of `split`, but quickly, since what stands between single spaces mostly splits alone."""
        runs = text.split(" ")
        if runs != text.split() or (not text.isascii() and _UNSPACED.search(text)):
            return self._pieces(text)
        return self._cut(runs, self._remembered_pieces)

    def _pieces(self, text: str) -> list[str]:
        return [token.piece for token in self.split(text)]

    def bare_units(self, text: str) -> list[str]:
        """The tokens' texts, without whitespace or glue marks."""
        return self._cut(text.split(" "), self._remembered_units)

    def _cut(self, runs: list[str], cut_run: Splitter) -> list[str]:
        parts: list[str] = []
        for run in runs:
            if run.isalpha() and run.isascii() and not self._subwords:
                parts.append(run)
            else:
                parts += cut_run(run)
        return parts

    def _units(self, run: str) -> list[str]:
        found = self._pattern.findall(run)
        for split in filter(None, (_segmented if self._segments else None, self._subwords)):
            found = [part for unit in found for part in ([unit] if unit[0].isdecimal() else split(unit))]
        return found

    def units(self, text: str, start: int = 0, end: int | None = None) -> list[Token]:
        """The `bare_units` of a stretch of text, with their offsets."""
        units = self.bare_units(text[start:end])
        return [Token(unit, at := text.find(unit, start), start := at + len(unit)) for unit in units]

    def split(self, text: str, symbols: Sequence[Token] = ()) -> list[Token]:
        """Tokens with offsets. Each of `symbols`, given in order, stands for the span that it covers."""
        units, position = [], 0
        for placed in symbols:
            units += [*self.units(text, position, placed.start), placed]
            position = placed.end
        return _with_spacing(text, units + self.units(text, position))


def _segmented(run: str) -> list[str]:
    return japanese_words(run) if _UNSPACED.match(run) else [run]


def _with_spacing(text: str, units: list[Token]) -> list[Token]:
    tokens: list[Token] = []
    word, self_gluing = _Kind.WORD, _Kind.SELF_GLUING
    position, left = 0, self_gluing
    for unit in units:
        piece, gap = unit.piece, text[position : unit.start]
        right = word if piece.isalpha() and piece.isascii() else _kind(piece)
        if left is self_gluing or right is self_gluing:
            if gap:
                tokens.append(Token(gap, position, unit.start))
        elif gap == " ":
            pass
        elif gap or left is right is _Kind.FIXED:
            tokens.append(Token(gap, position, unit.start))
        elif right >= left:
            unit = Token(GLUE + unit.piece, unit.start, unit.end)
        else:
            tokens[-1] = Token(tokens[-1].piece + GLUE, tokens[-1].start, tokens[-1].end)
        tokens.append(unit)
        position, left = unit.end, right
    if position < len(text):
        tokens.append(Token(text[position:], position, len(text)))
    return tokens


class Surface(NamedTuple):
    """How a token is written, and whether it touches its neighbours."""

    text: str
    glues_left: bool = False
    glues_right: bool = False


@lru_cache(maxsize=1 << 14)
def surface(piece: str) -> Surface:
    bare = piece if piece.isspace() else piece.strip(GLUE)
    if _kind(bare) is _Kind.SELF_GLUING:
        return Surface(bare, True, True)
    return Surface(bare, piece[0] == GLUE, piece[-1] == GLUE)


def join(surfaces: Iterable[Surface]) -> str:
    return "".join(_spaced(surfaces))


def join_with_spans(surfaces: Sequence[Surface]) -> tuple[str, list[tuple[int, int]]]:
    parts = _spaced(surfaces)
    ends = accumulate(map(len, parts))
    return "".join(parts), [(end - len(token.text), end) for token, end in zip(surfaces, ends, strict=True)]


def _spaced(surfaces: Iterable[Surface]) -> list[str]:
    parts, glued = [], True
    for text, glues_left, glues_right in surfaces:
        parts.append(text if glued or glues_left else " " + text)
        glued = glues_right
    return parts
