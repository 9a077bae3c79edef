"""The pieces that a model knows, and how each is written out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec

from nlgtool.config import TextSettings
from nlgtool.text.tokens import GLUE, Surface, is_symbol, surface, symbol
from nlgtool.text.words import is_number

SPECIALS = tuple(map(symbol, ("pad", "unknown", "number", "start", "end")))
PAD, UNKNOWN, NUMBER, START, END = range(len(SPECIALS))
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

    def fold(self, pieces: Sequence[str]) -> Sequence[str]:
        return [piece.lower() for piece in pieces] if self.lowercase else pieces

    def stand_in(self, piece: str) -> int:
        """The id for a piece that the vocabulary lacks."""
        return NUMBER if self.number_symbol and is_number(piece) else UNKNOWN

    def recase(self, surfaces: list[Surface], fixed: Iterable[bool]) -> list[Surface]:
        """Open each sentence with a capital if the training texts do, except on `fixed` tokens."""
        if not self.capitalise:
            return surfaces
        opens = [True, *(token.text in _SENTENCE_ENDS and not token.glues_right for token in surfaces)]
        return [
            token._replace(text=token.text[:1].upper() + token.text[1:]) if first and not keep else token
            for token, first, keep in zip(surfaces, opens, fixed, strict=False)
        ]


def build_vocabulary(
    records: Sequence[set[str]], texts: Iterable[Sequence[str]], settings: TextSettings
) -> Vocabulary:
    """Keep the pieces found in the most records. `records` holds the pieces of each record and its texts.

    Counting records keeps a name out, however many texts repeat it, so the model learns to copy it.
    """
    plain = Vocabulary(SPECIALS, settings.lowercase, settings.number_symbol)
    counts = Counter(piece for pieces in records for piece in set(plain.fold(list(pieces))))
    min_count = settings.min_count or (1 if len(records) < 30 else 2 if len(records) < 500 else 3)
    ranked = sorted(counts, key=lambda piece: (-counts[piece], piece))
    symbols = [piece for piece in ranked if is_symbol(piece)]
    words = [
        piece
        for piece in ranked
        if counts[piece] >= min_count and not is_symbol(piece) and plain.stand_in(piece) != NUMBER
    ]
    pieces = (*SPECIALS, *symbols[: settings.vocab_size], *words[: settings.vocab_size])
    cased, capitalise = _learn_case(texts, set(pieces)) if settings.lowercase else ({}, False)
    return msgspec.structs.replace(plain, pieces=pieces, cased=cased, capitalise=capitalise)


def _learn_case(texts: Iterable[Sequence[str]], known: set[str]) -> tuple[dict[str, str], bool]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    openings: Counter[bool] = Counter()
    for pieces in texts:
        for before, piece in zip((".", *pieces), pieces, strict=False):
            if before.lstrip(GLUE) not in _SENTENCE_ENDS:
                forms[piece.lower()][piece] += 1
            elif piece[:1].isalpha():
                openings[piece[0].isupper()] += 1
    usual = {piece: counts.most_common(1)[0][0] for piece, counts in forms.items() if piece in known}
    return {piece: form for piece, form in usual.items() if form != piece}, openings[True] > openings[False]
