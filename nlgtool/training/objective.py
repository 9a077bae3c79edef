"""All that the trainer knows of a task. An objective holds its model and returns sums."""

from typing import Any, NamedTuple

from torch import Tensor, nn


class Sums(NamedTuple):
    loss: Tensor
    tokens: Tensor
    kept: Tensor  # Tokens that were not skipped.
    nll: Tensor  # Of the model's own probability, on the kept tokens.


class Objective(nn.Module):
    relative_cost = 1.0  # Of an average step, against the early ones that `--max-minutes` times.
    is_judged_by_validation = True  # Otherwise the last weights are kept.
    decay_factor = 1.0  # Of the weight decay.
    decays_to_start = False  # Otherwise weights decay to zero.

    def __init__(self) -> None:
        super().__init__()
        # For each part of a batch, what one step hands to the next. A checkpoint keeps it.
        self.carried: dict[int, dict[str, Tensor]] = {}

    def prepare_for(self, epochs: float) -> None:
        """Hear how long the run is to be, before each step."""

    def forward(self, batch: Any, progress: float) -> Sums:
        """`progress` runs from 0 to 1 over a run; validation passes 1."""
        raise NotImplementedError
