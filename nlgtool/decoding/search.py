"""The one batched beam search. Greedy search is a beam of 1, and sampling is a way to pick extensions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.encoding.arrays import Ids
from nlgtool.models.interface import IMPOSSIBLE, S, Stepper
from nlgtool.runtime.kernels import best_candidates
from nlgtool.text.vocabulary import END, START

Floats = NDArray[np.float64]
DEAD = IMPOSSIBLE / 2  # A score below this has taken an impossible token.
_RUNNER_UP_MARGIN = 5.0


class Hypothesis(NamedTuple):
    rank: float  # What hypotheses are sorted by: the log probability, normalised for length.
    cost: float  # What the picker held against it.
    log_prob: float
    place: int  # In the beam. For samples, this is the order of drawing.
    tokens: list[int]  # Without the end mark.


class Beams(NamedTuple):
    """The live hypotheses of the records that are not yet done."""

    records_B: Ids
    tokens_BKT: Ids
    log_probs_BK: Floats


class Extensions(NamedTuple):
    """For each record, N ways to go on, best first."""

    parents_BN: Ids
    tokens_BN: Ids
    log_probs_BN: Floats
    costs_BN: Floats

    def at(self, rows_B: Ids, columns_BN: Ids) -> "Extensions":
        return Extensions._make(np.asarray(part)[rows_B[:, None], columns_BN] for part in self)

    def priced(self, costs_BN: Floats) -> "Extensions":
        """With these costs, and best first again."""
        order = np.argsort(costs_BN - self.log_probs_BN, axis=1, kind="stable")
        return self._replace(costs_BN=costs_BN).at(np.arange(len(order)), order)


class Constraint(Protocol):
    def __call__(self, log_probs_BKW: Tensor, beams: Beams) -> None:
        """Make some next tokens impossible, in place. The others keep their probabilities."""


Picker = Callable[[Tensor, Beams], Extensions]


def most_likely(count: int) -> Picker:
    def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
        so_far = torch.from_numpy(beams.log_probs_BK).to(log_probs_BKW)
        scores, places = best_candidates(log_probs_BKW, so_far, count)
        parents, tokens = np.divmod(places.cpu().numpy(), log_probs_BKW.size(-1))
        return Extensions(parents, tokens, scores.cpu().numpy().astype(float), np.zeros(parents.shape))

    return pick


@dataclass(frozen=True)
class Search:
    settings: SearchSettings
    max_length: int
    constraints: Sequence[Constraint]
    pick: Picker
    runners_up: bool = False  # Whether to finish a whole beam of texts, for the caller to choose among.

    def run(self, model: Stepper[S], source_BSC: Tensor) -> list[list[Hypothesis]]:
        """Each record's finished hypotheses, best first."""
        count, device = len(source_BSC), source_BSC.device
        finished: list[list[Hypothesis]] = [[] for _ in range(count)]
        to_beat = np.full(count, -np.inf)
        beams = Beams(np.arange(count), np.full((count, 1, 1), START), np.zeros((count, 1)))
        state = model.start(source_BSC)
        for length in range(1, self.max_length + 2):
            log_probs_BKW, state = model.step(torch.from_numpy(beams.tokens_BKT[..., -1]).to(device), state)
            self._constrain(log_probs_BKW, beams, length)
            extensions = self.pick(log_probs_BKW, beams)
            ranks_BN = extensions.log_probs_BN / length**self.settings.length_penalty - extensions.costs_BN
            self._collect(beams, extensions, finished, to_beat)
            rows, columns = self._survivors(extensions, ranks_BN, to_beat[beams.records_B])
            if not len(rows):
                break
            parents, tokens, log_probs, _ = extensions.at(rows, columns)
            kept = None if len(rows) == len(beams.records_B) else torch.from_numpy(rows).to(device)
            state = state.select(kept, torch.from_numpy(parents).to(device))
            texts = np.concatenate([beams.tokens_BKT[rows[:, None], parents], tokens[..., None]], -1)
            beams = Beams(beams.records_B[rows], texts, np.where(tokens == END, IMPOSSIBLE, log_probs))
        return [sorted(hypotheses, reverse=True) for hypotheses in finished]

    def _constrain(self, log_probs_BKW: Tensor, beams: Beams, length: int) -> None:
        ending_BK = log_probs_BKW[..., END].clone()
        for constraint in self.constraints:
            constraint(log_probs_BKW, beams)
        if length > self.max_length:
            log_probs_BKW.fill_(IMPOSSIBLE)[..., END] = ending_BK
        elif length <= self.settings.min_length:
            log_probs_BKW[..., END] = IMPOSSIBLE

    def _collect(
        self,
        beams: Beams,
        extensions: Extensions,
        finished: list[list[Hypothesis]],
        to_beat: Floats,
    ) -> None:
        """Keep the extensions that end a text and would make the beam, with their cost or without."""
        likeliest_BN = (-extensions.log_probs_BN).argsort(1, kind="stable").argsort(1) < self.settings.beam
        likeliest_BN[:, : self.settings.beam] = True
        ends = likeliest_BN & (extensions.tokens_BN == END) & (extensions.log_probs_BN > DEAD)
        for row, column in zip(*ends.nonzero(), strict=True):
            record = beams.records_B[row]
            tokens = beams.tokens_BKT[row, extensions.parents_BN[row, column], 1:].tolist()
            log_prob = float(extensions.log_probs_BN[row, column])
            rank = log_prob / (len(tokens) + 1) ** self.settings.length_penalty
            cost = float(extensions.costs_BN[row, column])
            finished[record].append(Hypothesis(rank, cost, log_prob, int(column), tokens))
            to_beat[record] = self._score_to_beat(finished[record])

    def _score_to_beat(self, finished: list[Hypothesis]) -> float:
        """What an unfinished hypothesis must have to be worth going on with."""
        scores = sorted((hypothesis.rank - hypothesis.cost for hypothesis in finished), reverse=True)
        needed, beam = self.settings.n_best, self.settings.beam
        if self.settings.sample or len(scores) < needed:
            return -np.inf
        if not self.runners_up:
            return scores[needed - 1]
        near_the_best = min(scores[needed - 1], scores[0] - _RUNNER_UP_MARGIN)
        return max([near_the_best, *scores[beam - 1 : beam]])

    def _survivors(self, extensions: Extensions, ranks_BN: Floats, to_beat_B: Floats) -> tuple[Ids, Ids]:
        """The rows that go on, and their extensions. A record is done when none leads its finished texts."""
        stops_BN = (extensions.tokens_BN == END) | (extensions.log_probs_BN <= DEAD)
        rows = np.flatnonzero(np.where(stops_BN, -np.inf, ranks_BN).max(1) > to_beat_B)
        if self.settings.sample:  # Each sample keeps its place, and so its own random numbers.
            return rows, np.arange(stops_BN.shape[1])[None]
        return rows, stops_BN[rows].argsort(1, kind="stable")[:, : self.settings.beam]
