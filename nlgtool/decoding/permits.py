"""Which tokens each record may have, and which are worth scoring at all."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from nlgtool.decoding.item import Item
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.lexicon import Category
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import BREAK, is_number, words_of

# So many words, and so many symbols, are scored even where they are banned. A model that wants one of them
# then pays for it, and turns to another phrasing.
COMMONEST = 1024


class Permits:
    """A record may have its own symbols and, with grounding, only its own words and the usual wording."""

    def __init__(self, vocabulary: Vocabulary):
        self._vocabulary = vocabulary
        are_symbols = np.array([is_symbol(piece) for piece in vocabulary.pieces])
        self._for_all = ~are_symbols
        self._for_all[END] = True
        self._ids_of: dict[str, list[int]] = {}
        self._paraphrases: dict[Category, set[int]] = {}
        self._are_common = np.where(are_symbols, are_symbols.cumsum(), (~are_symbols).cumsum()) <= COMMONEST

    @property
    def shortlist_V(self) -> NDArray[np.bool_]:
        return self._for_all | self._are_common

    def ground(self, compiled: CompiledLexicon, whole_words: bool, rare_tokens: Collection[int]) -> None:
        vocabulary, free, rare = self._vocabulary, compiled.lexicon.free_words(), set(rare_tokens)
        checks_words = whole_words and compiled.lexicon.wording is not None
        for token, (piece, surface) in enumerate(zip(vocabulary.pieces, vocabulary.surfaces, strict=True)):
            word, *others = words_of(surface.text) or ("",)
            if not word or others or is_symbol(piece):
                continue
            is_rare = whole_words and token in rare and word != BREAK
            if is_rare or (word not in free and (checks_words or is_number(word))):
                self._for_all[token] = False
                self._are_common[token] &= not is_rare
                self._ids_of.setdefault(word, []).append(token)
        # A paraphrase may bring its own words, but never a number.
        for category, phrases in compiled.matcher.phrases_for.items():
            words = (word for phrase in phrases for word in phrase if not is_number(word))
            self._paraphrases[category] = {t for word in words for t in self._ids_of.get(word, ())} - rare

    def own(self, item: Item) -> frozenset[int]:
        """The tokens that this record may have, beyond those that all may."""
        spelled = map(self._ids_of.__getitem__, self._ids_of.keys() & item.indexed.words)
        reworded = (self._paraphrases.get(category, ()) for category in item.indexed.categories)
        return frozenset(item.own).union(*spelled, *reworded)

    def allowed(self, own: Sequence[frozenset[int]], width: int) -> NDArray[np.bool_]:
        """A row for each record. `width` is the number of ids, counting those that copy."""
        allowed_BW = np.zeros((len(own), width), bool)
        allowed_BW[:, : len(self._for_all)] = self._for_all
        allowed_BW.put([row * width + token for row, tokens in enumerate(own) for token in tokens], True)
        return allowed_BW
