"""The pieces that a model knows, and how each is written out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import regex

from nlgtool.config import TextSettings
from nlgtool.text import scripts
from nlgtool.text.tokens import GLUE, Surface, is_symbol, surface, symbol

SPECIALS = tuple(map(symbol, ("pad", "unknown", "number", "start", "end")))
PAD, UNKNOWN, NUMBER, START, END = range(len(SPECIALS))
_NUMERAL = regex.compile(scripts.NUMBER)
_SENTENCE_ENDS = frozenset(".!?")


class Vocabulary(msgspec.Struct, frozen=True, dict=True):
    pieces: tuple[str, ...]
    lowercase: bool = False
    number_symbol: bool = False
    # To put case back: each piece's usual form inside a sentence, and whether sentences open with a capital.
    cased: dict[str, str] = {}
    capitalise: bool = False

    def __len__(self) -> int:
        return len(self.pieces)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: index for index, piece in enumerate(self.pieces)}

    @cached_property
    def surfaces(self) -> list[Surface]:
        return [surface(self.cased.get(piece, piece)) for piece in self.pieces]

    @property
    def outcomes(self) -> list[int]:
        """The ids that running text can hold."""
        symbols = [UNKNOWN, NUMBER] if self.number_symbol else [UNKNOWN]
        return [*symbols, *range(END, len(self))]

    def fold(self, pieces: Sequence[str]) -> Sequence[str]:
        return [piece.lower() for piece in pieces] if self.lowercase else pieces

    def stand_in(self, piece: str) -> int:
        """The id for a piece that the vocabulary lacks."""
        return NUMBER if self.number_symbol and is_numeral(piece) else UNKNOWN

    def extended(self, other: Vocabulary) -> Vocabulary:
        """With the other's new pieces appended, so that every id keeps its meaning."""
        pieces = tuple(dict.fromkeys((*self.pieces, *other.pieces)))
        return msgspec.structs.replace(other, pieces=pieces, cased=self.cased | other.cased)

    def recase(self, surfaces: list[Surface], fixed: Iterable[bool]) -> list[Surface]:
        """Open each sentence with a capital if the training texts do, except on `fixed` tokens."""
        if not self.capitalise:
            return surfaces
        opens = [True, *(token.text in _SENTENCE_ENDS and not token.glues_right for token in surfaces)]
        return [
            token._replace(text=token.text[:1].upper() + token.text[1:]) if first and not keep else token
            for token, first, keep in zip(surfaces, opens, fixed, strict=False)
        ]


@dataclass
class Census:
    """What a vocabulary is chosen from. Parts of a corpus can be counted apart and added."""

    records: int = 0
    pieces: Counter[str] = field(default_factory=Counter)
    # For putting case back: pieces inside sentences, and whether sentences open with a capital.
    inner: Counter[str] = field(default_factory=Counter)
    openings: Counter[bool] = field(default_factory=Counter)

    def add(self, other: Census) -> None:
        self.records += other.records
        self.pieces.update(other.pieces)
        self.inner.update(other.inner)
        self.openings.update(other.openings)

    def count_record(self, source: Iterable[str], texts: Sequence[Sequence[str]], lowercase: bool) -> None:
        """Counting records keeps a name out, however many texts repeat it, so the model learns to copy it."""
        pieces = set(source).union(*texts)
        self.records += 1
        self.pieces.update({piece.lower() for piece in pieces} if lowercase else pieces)
        if not lowercase:
            return
        for text in texts:
            for before, piece in zip((".", *text), text, strict=False):
                if before.lstrip(GLUE) not in _SENTENCE_ENDS:
                    self.inner[piece] += 1
                elif piece[:1].isalpha():
                    self.openings[piece[0].isupper()] += 1


def build_vocabulary(census: Census, settings: TextSettings) -> Vocabulary:
    """Keep the commonest pieces, and every symbol."""
    counts = census.pieces
    min_count = settings.min_count or (1 if census.records < 30 else 2 if census.records < 500 else 3)
    kept = (piece for piece, count in counts.items() if count >= min_count or is_symbol(piece))
    ranked = sorted(kept, key=lambda piece: (-counts[piece], piece))
    symbols = [piece for piece in ranked if is_symbol(piece)]
    words = [p for p in ranked if not is_symbol(p) and not (settings.number_symbol and is_numeral(p))]
    pieces = (*SPECIALS, *symbols[: settings.vocab_size], *words[: settings.vocab_size])
    usual: dict[str, str] = {}
    for form, _ in census.inner.most_common():
        usual.setdefault(form.lower(), form)
    cased = {piece: usual[piece] for piece in pieces if usual.get(piece, piece) != piece}
    capitalise = census.openings[True] > census.openings[False]
    return Vocabulary(pieces, settings.lowercase, settings.number_symbol, cased, capitalise)


def is_numeral(piece: str) -> bool:
    return piece[:1].isdecimal() and bool(_NUMERAL.fullmatch(piece))
