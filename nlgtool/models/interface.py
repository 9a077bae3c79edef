"""What search and training need from a model.

Suffixes give tensor shapes: B records, S source positions, T target positions, K hypotheses, N either of
those two, H hidden width, V vocabulary, W vocabulary plus the record's own tokens, C encoded columns.
"""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import Codec

Carried = dict[str, Tensor]  # What each hypothesis hands from step to step. Each is [B, K, H].


def selected(carried: Carried, records: Tensor | None, parents_BK: Tensor) -> Carried:
    """What `State.select` does to the part of a state that each hypothesis has for itself."""
    rows = parent_rows(records, parents_BK, next(iter(carried.values())).size(1))
    return {
        name: part.flatten(0, 1).index_select(0, rows).view(*parents_BK.shape, -1)
        for name, part in carried.items()
    }


def of_records(parts: Iterable[Tensor], records: Tensor | None) -> list[Tensor]:
    """What `State.select` does to the parts that a record's hypotheses share."""
    return [part if records is None else part.index_select(0, records) for part in parts]


def parent_rows(records: Tensor | None, parents_BK: Tensor, beam: int) -> Tensor:
    records = torch.arange(len(parents_BK), device=parents_BK.device) if records is None else records
    return parents_BK.add(records[:, None], alpha=beam).flatten()


class TokenScores(NamedTuple):
    """What a model makes of given tokens. Each is [B, T]; None where the model has no such part."""

    log_prob: Tensor  # P, the generator's own probability.
    log_confidence: Tensor  # C, or P where there is no base language model.
    calibrated: Tensor  # The probability that search uses, for the leading rows that were asked for.
    attention_score: Tensor | None = None  # A, with copying counted in.
    attended: Tensor | None = None  # The source position with the most attention.
    copy_share: Tensor | None = None
    base_log_prob: Tensor | None = None
    tag: Tensor | None = None  # The one that the model gives the token, having read no further.
    extra_loss: Tensor | None = None  # What training adds to the negative log likelihood.


class Supplied(NamedTuple):
    """A tagger's tags. The first `own_rows` rows are fed the model's own choices instead."""

    tags_BT: Tensor
    own_rows: int = 0


class State(Protocol):
    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        """Keep these records (None is all), and for each the hypotheses that its new ones extend."""


class Stepper[S: State](Protocol):
    def start(self, source_BSC: Tensor) -> S:
        """The state of one empty hypothesis for each record."""

    def step(self, tokens_BK: Tensor, state: S) -> tuple[Tensor, S]:
        """Read one token of each hypothesis, and say what may follow."""


class GeneratorNetwork[S: State](nn.Module):
    """A `Stepper` that can also score given texts."""

    def __init__(self, settings: ModelSettings, codec: Codec):
        super().__init__()
        self.settings, self.vocabulary_size = settings, len(codec.vocabulary)
        self.bias = nn.Parameter(torch.zeros(self.vocabulary_size))

    def start(self, source_BSC: Tensor) -> S:
        raise NotImplementedError

    def start_search(self, source_BSC: Tensor, scored_BV: Tensor) -> S:
        """As `start`, for a model that will only step. It need give no probability outside `scored_BV`."""
        return self.start(source_BSC)

    def step(self, tokens_BK: Tensor, state: S) -> tuple[Tensor, S]:
        raise NotImplementedError

    def score(
        self,
        source_BSC: Tensor,
        targets_BT: Tensor,
        calibrated_rows: int | None = None,
        tags: Supplied | None = None,
    ) -> TokenScores:
        """Score whole texts in one pass. Calibration needs whole distributions, so it can be limited."""
        raise NotImplementedError
