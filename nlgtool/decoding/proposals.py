"""Asking any model, on any device, how each hypothesis may go on."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor

from nlgtool.decoding.search import Beams, Ending, Extensions, Floats
from nlgtool.encoding.arrays import Ids
from nlgtool.models.interface import State, Stepper
from nlgtool.runtime.kernels import BLOCK, IMPOSSIBLE, best_candidates
from nlgtool.text.vocabulary import END

Picker = Callable[[Tensor, Beams], Extensions]
Ban = Callable[[Tensor, Beams], None]  # It works in place, and the other tokens keep their probabilities.


class Stepwise[S: State]:
    """A `Proposer` that has the model score every token, bans some, and picks among the rest."""

    def __init__(self, model: Stepper[S], state: S, device: torch.device, bans: Sequence[Ban], pick: Picker):
        self._model, self._state, self._device, self._bans, self._pick = model, state, device, bans, pick

    def propose(self, beams: Beams, ending: Ending) -> tuple[Extensions, Floats]:
        tokens_BK = torch.from_numpy(beams.tokens_BKT[..., -1]).to(self._device)
        log_probs_BKW, self._state = self._model.step(tokens_BK, self._state)
        free_BK = beams.log_probs_BK + log_probs_BKW.amax(-1).float().cpu().numpy()
        if ending == "must":
            log_probs_BKW[..., :END] = log_probs_BKW[..., END + 1 :] = IMPOSSIBLE
        else:
            for ban in self._bans:
                ban(log_probs_BKW, beams)
        if ending == "may not":
            log_probs_BKW[..., END] = IMPOSSIBLE
        return self._pick(log_probs_BKW, beams), free_BK

    def advance(self, beams: Beams, rows_B: Ids, parents_BK: Ids) -> None:
        kept = None if len(rows_B) == len(beams.records_B) else torch.from_numpy(rows_B).to(self._device)
        self._state = self._state.select(kept, torch.from_numpy(parents_BK).to(self._device))


def most_likely(count: int) -> Picker:
    def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
        so_far = torch.from_numpy(beams.log_probs_BK).to(log_probs_BKW)
        scores, places = best_candidates(log_probs_BKW, so_far, count)
        parents, tokens = np.divmod(places.cpu().numpy(), log_probs_BKW.size(-1))
        return Extensions(parents, tokens, scores.cpu().numpy().astype(float), np.zeros(parents.shape))

    return pick


class Only:
    """A ban on all but each record's allowed tokens."""

    def __init__(self, allowed_BW: NDArray[np.bool_], device: torch.device):
        banned_BW = torch.from_numpy(~np.pad(allowed_BW, ((0, 0), (0, BLOCK)))).to(device)
        self._penalties_BW = self._live_BW = banned_BW * IMPOSSIBLE

    def __call__(self, log_probs_BKW: Tensor, beams: Beams) -> None:
        if len(self._live_BW) != len(beams.records_B):
            records_B = torch.from_numpy(beams.records_B).to(log_probs_BKW.device)
            self._live_BW = self._penalties_BW.index_select(0, records_B)
        log_probs_BKW += self._live_BW[:, None, : log_probs_BKW.size(-1)]


def no_repeats(size: int) -> Ban:
    """No run of `size` tokens may occur twice."""

    def ban(log_probs_BKW: Tensor, beams: Beams) -> None:
        tokens, length = beams.tokens_BKT, beams.tokens_BKT.shape[-1]
        if 0 < size < length:
            runs = sliding_window_view(tokens, size, axis=-1)
            is_begun = (runs[..., :-1] == tokens[:, :, None, length - size + 1 :]).all(-1)
            rows, hypotheses, starts = is_begun.nonzero()
            log_probs_BKW[rows, hypotheses, runs[rows, hypotheses, starts, -1]] = IMPOSSIBLE

    return ban
