"""A pretrained checkpoint's tokeniser, used to say where our words are cut and what each piece is called.

Texts stay in our own reversible pieces, so case and characters that the checkpoint lacks survive.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import msgspec

from nlgtool.text.tokens import GLUE, is_symbol
from nlgtool.text.vocabulary import SPECIALS


class Checkpoint(msgspec.Struct, frozen=True):
    """All that a saved model needs of a checkpoint, apart from its weights."""

    name: str
    config: dict[str, Any]
    tokenizer: str  # As JSON.
    specials: tuple[int, ...]  # Its ids for our `SPECIALS`.


class CheckpointTokens:
    def __init__(self, checkpoint: Checkpoint):
        from tokenizers import Tokenizer

        self._tokenizer, self._specials = Tokenizer.from_str(checkpoint.tokenizer), checkpoint.specials
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._prefix = getattr(self._tokenizer.model, "continuing_subword_prefix", None) or ""
        self.split, self.ids = lru_cache(1 << 15)(self._split), lru_cache(1 << 15)(self._ids)

    def _split(self, word: str) -> list[str]:
        starts = {start - 1 for start, _ in self._encode(word).offsets if 1 < start <= len(word)}
        return [word[start:end] for start, end in pairwise([0, *sorted(starts), len(word)])]

    def _ids(self, piece: str) -> list[int]:
        """Mostly one id. A symbol is spelt as its name, and a number may take several."""
        if piece in SPECIALS:
            return [self._specials[SPECIALS.index(piece)]]
        text = piece[2:-1] if is_symbol(piece) else piece.strip(GLUE)
        if piece.startswith(GLUE) and text.isalpha():
            for form in (text, text.lower()):
                if (inner := self._tokenizer.token_to_id(self._prefix + form)) is not None:
                    return [inner]
        encoded = self._encode(text)
        # SentencePiece may give the space before a word an id of its own.
        ids = [id for id, token in zip(encoded.ids, encoded.tokens, strict=True) if token.strip("▁Ġ")]
        return ids or [self._specials[0]]

    def _encode(self, word: str) -> Any:
        return self._tokenizer.encode(f" {word}", add_special_tokens=False)
