"""The one batched beam search. Greedy search is a beam of 1, and sampling is a way to pick extensions."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from nlgtool.config import SearchSettings
from nlgtool.encoding.arrays import Ids
from nlgtool.runtime.kernels import IMPOSSIBLE
from nlgtool.text.vocabulary import END, START

Floats = NDArray[np.float64]
DEAD = IMPOSSIBLE / 2  # A score below this has taken an impossible token.
_RUNNER_UP_MARGIN = 5.0
_SIZE_BITS = 2  # So batches shrink through 512, 384, 256, 192 and so on.
_SMALLEST_PART = 8  # And only to about this part of their first size.


class Hypothesis(msgspec.Struct, frozen=True, order=True, gc=False):
    rank: float  # What hypotheses are sorted by: the log probability, normalised for length.
    cost: float  # What the constraints held against it.
    log_prob: float
    place: int  # In the beam. For samples, this is the order of drawing.
    tokens: list[int]  # Without the end mark.
    regret: float = 0.0  # The most by which one of its tokens fell short of the model's own choice there.
    regretted: int = 0  # That token's place.


NOTHING = Hypothesis(0.0, 0.0, -math.inf, 0, [])  # For when the constraints leave no text at all.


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

    def at(self, places: tuple[Ids, Ids]) -> Extensions:
        return Extensions._make(np.asarray(part)[places] for part in self)

    def priced(self, costs_BN: Floats) -> Extensions:
        """With these costs, and best first again."""
        order = np.argsort(costs_BN - self.log_probs_BN, axis=1, kind="stable")
        return self._replace(costs_BN=costs_BN).at((np.arange(len(order))[:, None], order))


Ending = Literal["may", "may not", "must"]


class Proposer(Protocol):
    """A model at work on a batch of records, with the bans that hold for them."""

    def propose(self, beams: Beams, ending: Ending) -> tuple[Extensions, Floats]:
        """Read each hypothesis's last token. Give the ways to go on, and what each would score unbanned."""

    def advance(self, beams: Beams, rows_B: Ids, parents_BK: Ids) -> None:
        """These rows of the beams go on, from these of their hypotheses."""


class Constraint(Protocol):
    """A preference for one search. Like a model, it keeps state for each hypothesis."""

    def costs(self, beams: Beams, parents_BN: Ids, tokens_BN: Ids) -> Floats:
        """What it holds against each extension, from the start of its text."""

    def advance(self, beams: Beams, rows_B: Ids, parents_BK: Ids, tokens_BK: Ids) -> None:
        """These rows of the beams go on, with these extensions."""


@dataclass(frozen=True)
class Search:
    settings: SearchSettings
    max_length: int
    constraint: Constraint | None = None
    runners_up: bool = False  # Whether to finish a whole beam of texts, for the caller to choose among.

    def run(self, proposer: Proposer, count: int) -> list[list[Hypothesis]]:
        """For each of so many records, its finished hypotheses, best first."""
        finished = _Finished(count, self.settings, self.runners_up)
        beams = Beams(np.arange(count), np.full((count, 1, 1), START), np.zeros((count, 1)))
        regrets_BK2 = np.zeros((count, 1, 2))
        for length in range(1, self.max_length + 2):
            extensions, free_BK = self._extensions(proposer, beams, length)
            regrets_BN2 = _regrets(extensions, free_BK, regrets_BK2, length)
            ranks_BN = extensions.log_probs_BN / length**self.settings.length_penalty
            finished.collect(beams, extensions, ranks_BN, regrets_BN2)
            stops_BN = (extensions.tokens_BN == END) | (extensions.log_probs_BN <= DEAD)
            # A record is done when none of its extensions leads its finished texts.
            leading_B = np.where(stops_BN, -np.inf, ranks_BN - extensions.costs_BN).max(1)
            if not (goes_on_B := leading_B > finished.to_beat[beams.records_B]).any():
                break
            rows = _kept_rows(goes_on_B, count)
            places = rows[:, None], self._kept_columns(stops_BN[rows])
            parents, tokens, log_probs, _ = extensions.at(places)
            tokens = np.where(log_probs > DEAD, tokens, END)  # An impossible column may have no token.
            proposer.advance(beams, rows, parents)
            if self.constraint:
                self.constraint.advance(beams, rows, parents, tokens)
            texts = np.concatenate([beams.tokens_BKT[rows[:, None], parents], tokens[..., None]], -1)
            log_probs = np.where((tokens != END) & goes_on_B[rows, None], log_probs, IMPOSSIBLE)
            beams, regrets_BK2 = Beams(beams.records_B[rows], texts, log_probs), regrets_BN2[places]
        return [sorted(hypotheses, reverse=True) for hypotheses in finished.hypotheses]

    def _extensions(self, proposer: Proposer, beams: Beams, length: int) -> tuple[Extensions, Floats]:
        if length > self.max_length:  # A text that is cut off is flagged for that, and not for regret.
            extensions, free_BK = proposer.propose(beams, "must")
            free_BK = np.full_like(free_BK, -np.inf)
        else:
            extensions, free_BK = proposer.propose(
                beams, "may" if length > self.settings.min_length else "may not"
            )
        if self.constraint:
            costs_BN = self.constraint.costs(beams, extensions.parents_BN, extensions.tokens_BN)
            extensions = extensions.priced(costs_BN) if costs_BN.any() else extensions
        return extensions, free_BK

    def _kept_columns(self, stops_BN: NDArray[np.bool_]) -> Ids:
        if self.settings.sample:  # Each sample keeps its place, and so its own random numbers.
            return np.arange(stops_BN.shape[1])[None]
        return stops_BN.argsort(1, kind="stable")[:, : self.settings.beam]


class _Finished:
    """Each record's finished hypotheses, and what an unfinished one must have to be worth going on with."""

    def __init__(self, records: int, settings: SearchSettings, runners_up: bool):
        self.hypotheses: list[list[Hypothesis]] = [[] for _ in range(records)]
        self.to_beat = np.full(records, -np.inf)
        self._settings, self._runners_up = settings, runners_up

    def collect(self, beams: Beams, extensions: Extensions, ranks_BN: Floats, regrets_BN2: Floats) -> None:
        """Keep the extensions that end a text and would make the beam, with their cost or without."""
        parents_BN, tokens_BN, log_probs_BN, costs_BN = extensions
        if not (ends_BN := (tokens_BN == END) & (log_probs_BN > DEAD)).any():
            return
        rows, columns = ends_BN.nonzero()
        places_E = (-log_probs_BN[rows]).argsort(1, kind="stable").argsort(1)[np.arange(len(rows)), columns]
        makes_it_E = np.minimum(places_E, columns) < self._settings.beam
        rows, columns = ends = rows[makes_it_E], columns[makes_it_E]
        texts, records = beams.tokens_BKT[rows, parents_BN[ends], 1:], beams.records_B[rows].tolist()
        parts: tuple[NDArray[Any], ...] = (ranks_BN[ends], costs_BN[ends], log_probs_BN[ends], columns, texts)
        parts += (regrets_BN2[ends][:, 0], regrets_BN2[ends][:, 1].astype(int))
        for record, *fields in zip(records, *(part.tolist() for part in parts), strict=True):
            self.hypotheses[record].append(Hypothesis(*fields))
        for record in set(records):
            self.to_beat[record] = self._score_to_beat(self.hypotheses[record])

    def _score_to_beat(self, finished: list[Hypothesis]) -> float:
        scores = sorted([hypothesis.rank - hypothesis.cost for hypothesis in finished], reverse=True)
        needed, beam = self._settings.n_best, self._settings.beam
        if self._settings.sample or len(scores) < needed:
            return -np.inf
        if not self._runners_up:
            return scores[needed - 1]
        near_the_best = min(scores[needed - 1], scores[0] - _RUNNER_UP_MARGIN)
        return max([near_the_best, *scores[beam - 1 : beam]])


def _regrets(extensions: Extensions, free_BK: Floats, so_far_BK2: Floats, length: int) -> Floats:
    """Each extension's greatest regret, and its place. `free_BK` scores the model's own choices."""
    parents = np.arange(len(free_BK))[:, None], extensions.parents_BN
    regrets_BN2, latest_BN = so_far_BK2[parents], free_BK[parents] - extensions.log_probs_BN
    is_worse_BN = latest_BN > regrets_BN2[..., 0]
    regrets_BN2[is_worse_BN, 0], regrets_BN2[is_worse_BN, 1] = latest_BN[is_worse_BN], length - 1
    return regrets_BN2


def _kept_rows(goes_on_B: NDArray[np.bool_], at_first: int) -> Ids:
    """Those that go on, and a few that are done. Kernels are compiled for each size, so sizes are rounded."""
    if (count := np.count_nonzero(goes_on_B)) == len(goes_on_B):
        return np.arange(count)
    unit = 1 << max(0, int(count).bit_length() - _SIZE_BITS, (at_first // _SMALLEST_PART).bit_length() - 1)
    return np.sort(np.argsort(~goes_on_B, kind="stable")[: math.ceil(count / unit) * unit])
