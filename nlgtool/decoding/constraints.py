"""What a search may not write."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from nlgtool.decoding.item import Item
from nlgtool.decoding.search import Beams, Constraint
from nlgtool.grounding.reading import Auditor
from nlgtool.runtime.kernels import BLOCK, IMPOSSIBLE
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import is_number, words_of


class Bans(Constraint):
    """Tokens that each record may never have."""

    def __init__(self, banned_BW: Tensor):
        self._penalties_BW = self._live_BW = banned_BW * IMPOSSIBLE

    def ban(self, log_probs_BKW: Tensor, beams: Beams) -> None:
        if len(self._live_BW) != len(beams.records_B):
            records_B = torch.from_numpy(beams.records_B).to(log_probs_BKW.device)
            self._live_BW = self._penalties_BW.index_select(0, records_B)
        log_probs_BKW += self._live_BW[:, None, : log_probs_BKW.size(-1)]


class Permits:
    """A record may have its own symbols and, with grounding, only its own words and the usual wording."""

    def __init__(self, vocabulary: Vocabulary, auditor: Auditor | None, whole_words: bool):
        self._banned = np.array([is_symbol(piece) for piece in vocabulary.pieces])
        self._banned[END] = False
        self._ids_of: dict[str, list[int]] = {}
        self._paraphrases = {}
        if not auditor:
            return
        free, checks_words = auditor.lexicon.free_words(), whole_words and auditor.lexicon.wording is not None
        for token, (piece, surface) in enumerate(zip(vocabulary.pieces, vocabulary.surfaces, strict=True)):
            word, *others = words_of(surface.text) or ("",)
            if (
                word
                and not (others or word in free or is_symbol(piece))
                and (checks_words or is_number(word))
            ):
                self._banned[token] = True
                self._ids_of.setdefault(word, []).append(token)
        # A paraphrase may bring its own words, but never a number.
        self._paraphrases = {
            category: {
                word for own in phrases for word in own if word in self._ids_of and not is_number(word)
            }
            for category, phrases in auditor.matcher.phrases_for.items()
        }

    def bans(self, items: Sequence[Item], width: int, device: torch.device) -> Bans:
        """`width` is the number of ids, counting those that copy."""
        banned_BW = np.ones((len(items), width + BLOCK), bool)
        banned_BW[:, : len(self._banned)] = self._banned
        for banned_W, item in zip(banned_BW, items, strict=True):
            words = self._ids_of.keys() & item.reader.words
            words.update(*(self._paraphrases.get(category, ()) for category in item.reader.categories))
            banned_W[[*item.own, *(token for word in words for token in self._ids_of[word])]] = False
        return Bans(torch.from_numpy(banned_BW).to(device))


class NoRepeats(Constraint):
    """No run of `size` tokens may occur twice."""

    def __init__(self, size: int):
        self._size = size

    def ban(self, log_probs_BKW: Tensor, beams: Beams) -> None:
        tokens, length = beams.tokens_BKT, beams.tokens_BKT.shape[-1]
        if 0 < self._size < length:
            runs = sliding_window_view(tokens, self._size, axis=-1)
            is_begun = (runs[..., :-1] == tokens[:, :, None, length - self._size + 1 :]).all(-1)
            rows, hypotheses, starts = is_begun.nonzero()
            log_probs_BKW[rows, hypotheses, runs[rows, hypotheses, starts, -1]] = IMPOSSIBLE
