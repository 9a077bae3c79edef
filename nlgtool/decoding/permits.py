"""Which tokens each record may have, and which are worth scoring at all."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nlgtool.decoding.item import Item
from nlgtool.grounding.reading import Auditor
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import is_number, words_of

# So many words, and so many symbols, are scored even where they are banned. A model that wants one of them
# then pays for it, and turns to another phrasing.
COMMONEST = 1024


class Permits:
    """A record may have its own symbols and, with grounding, only its own words and the usual wording."""

    def __init__(self, vocabulary: Vocabulary, auditor: Auditor | None, whole_words: bool):
        are_symbols = np.array([is_symbol(piece) for piece in vocabulary.pieces])
        self._for_all = ~are_symbols
        self._for_all[END] = True
        self._ids_of: dict[str, list[int]] = {}
        self._paraphrases: dict[tuple[str, str], set[str]] = {}
        if auditor:
            self._restrict(vocabulary, auditor, whole_words)
        ranks = np.where(are_symbols, are_symbols.cumsum(), (~are_symbols).cumsum())
        self.shortlist_V = self._for_all | (ranks <= COMMONEST)

    def _restrict(self, vocabulary: Vocabulary, auditor: Auditor, whole_words: bool) -> None:
        free, checks_words = auditor.lexicon.free_words(), whole_words and auditor.lexicon.wording is not None
        for token, (piece, surface) in enumerate(zip(vocabulary.pieces, vocabulary.surfaces, strict=True)):
            word, *others = words_of(surface.text) or ("",)
            is_free = not word or others or word in free or is_symbol(piece)
            if not is_free and (checks_words or is_number(word)):
                self._for_all[token] = False
                self._ids_of.setdefault(word, []).append(token)
        # A paraphrase may bring its own words, but never a number.
        self._paraphrases = {
            category: {
                word for own in phrases for word in own if word in self._ids_of and not is_number(word)
            }
            for category, phrases in auditor.matcher.phrases_for.items()
        }

    def own(self, item: Item) -> frozenset[int]:
        """The tokens that this record may have, beyond those that all may."""
        words = self._ids_of.keys() & item.reader.words
        words.update(*(self._paraphrases.get(category, ()) for category in item.reader.categories))
        return frozenset(item.own).union(*map(self._ids_of.__getitem__, words))

    def allowed(self, own: Sequence[frozenset[int]], width: int) -> NDArray[np.bool_]:
        """A row for each record. `width` is the number of ids, counting those that copy."""
        allowed_BW = np.zeros((len(own), width), bool)
        allowed_BW[:, : len(self._for_all)] = self._for_all
        allowed_BW.put([row * width + token for row, tokens in enumerate(own) for token in tokens], True)
        return allowed_BW
