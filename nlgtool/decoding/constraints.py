"""Tokens that a search may not take."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from nlgtool.decoding.search import Beams, Constraint
from nlgtool.grounding.audit import Auditor, Reader
from nlgtool.runtime.kernels import BLOCK, IMPOSSIBLE
from nlgtool.text.tokens import is_symbol
from nlgtool.text.vocabulary import END, Vocabulary
from nlgtool.text.words import is_number, words_of

Own = Sequence[int]  # The ids that only this record can write out.


class Bans:
    """Symbols that a record has no value for and, with grounding, names and numbers that it lacks.

    What depends on context, such as a capital or a phrase, is left to the guide.
    """

    def __init__(self, vocabulary: Vocabulary, auditor: Auditor | None, whole_words: bool):
        self._banned = np.array([is_symbol(piece) for piece in vocabulary.pieces])
        self._ids_of: dict[str, list[int]] = {}
        for token, surface in enumerate(vocabulary.surfaces if auditor else ()):
            words = words_of(surface.text)
            if len(words) != 1 or self._banned[token] or not auditor:
                continue
            if is_number(words[0]) or (whole_words and auditor.needs_support(words[0], capital=False)):
                self._banned[token] = True
                self._ids_of.setdefault(words[0], []).append(token)
        self._banned[END] = False
        # A paraphrase may bring its own words, but never a number.
        self._paraphrases = {
            category: {
                word for phrase in phrases for word in phrase if word in self._ids_of and not is_number(word)
            }
            for category, phrases in (auditor.matcher.phrases_for.items() if auditor else ())
        }

    def for_records(
        self, own: Sequence[Own], readers: Sequence[Reader], width: int, device: torch.device
    ) -> Constraint:
        """`width` is the number of ids, counting those that copy."""
        banned_BW = np.ones((len(own), width + BLOCK), bool)
        banned_BW[:, : len(self._banned)] = self._banned
        for banned_W, ids, reader in zip(banned_BW, own, readers, strict=True):
            banned_W[[*ids, *self._supported(reader)]] = False
        live = penalties_BW = torch.from_numpy(banned_BW * np.float32(IMPOSSIBLE)).to(device)

        def constrain(log_probs_BKW: Tensor, beams: Beams) -> None:
            nonlocal live
            if len(live) != len(beams.records_B):
                live = penalties_BW.index_select(0, torch.from_numpy(beams.records_B).to(device))
            log_probs_BKW += live[:, None, : log_probs_BKW.size(-1)]

        return constrain

    def _supported(self, reader: Reader) -> list[int]:
        words = self._ids_of.keys() & reader.words
        words.update(*(self._paraphrases.get(category, ()) for category in reader.categories))
        return [token for word in words for token in self._ids_of[word]]


def block_repeats(size: int) -> Constraint:
    """No run of `size` tokens may occur twice."""

    def constrain(log_probs_BKW: Tensor, beams: Beams) -> None:
        tokens, length = beams.tokens_BKT, beams.tokens_BKT.shape[-1]
        if length > size:
            runs = sliding_window_view(tokens, size, axis=-1)
            rows, hypotheses, starts = (
                (runs[..., :-1] == tokens[:, :, None, length - size + 1 :]).all(-1).nonzero()
            )
            log_probs_BKW[rows, hypotheses, runs[rows, hypotheses, starts, -1]] = IMPOSSIBLE

    return constrain
