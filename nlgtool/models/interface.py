"""What search and training need from a model.

Suffixes give tensor shapes: B records, S source positions, T target positions, K hypotheses, N either of
those two, H hidden width, V vocabulary, W vocabulary plus the record's own tokens, C encoded columns.
"""

from typing import NamedTuple, Protocol, Self, TypeVar

from torch import Tensor

# Stands for the log of zero. It is finite so that sums and gradients never become NaN.
IMPOSSIBLE = -1e9


class Scores(NamedTuple):
    """What a model makes of given tokens. Each is [B, T]; None where the model has no such part."""

    log_prob: Tensor  # P, the generator's own probability.
    attention_score: Tensor  # A, with copying counted in.
    attended: Tensor  # The source position with the most attention.
    copy_share: Tensor | None
    base_log_prob: Tensor | None
    log_confidence: Tensor  # C, or P where there is no base language model.
    calibrated: Tensor  # The probability that search uses, for the leading rows that were asked for.


class State(Protocol):
    def select(self, records: Tensor | None, parents_BK: Tensor) -> Self:
        """Keep these records (None is all), and for each the hypotheses that its new ones extend."""


S = TypeVar("S", bound=State)


class Stepper(Protocol[S]):
    def start(self, source_BSC: Tensor) -> S:
        """The state of one empty hypothesis for each record."""

    def step(self, tokens_BK: Tensor, state: S) -> tuple[Tensor, S]:
        """Read one token of each hypothesis, and give the log probabilities [B, K, W] of the next."""
