"""What training minimises. An objective holds its model and returns sums; the trainer divides."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from nlgtool.config import TrainingSettings
from nlgtool.models.interface import Scores
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.text.vocabulary import PAD
from nlgtool.training.batches import Batch
from nlgtool.training.subsequences import compact, log_q, sample_spans, sample_tokens


class Sums(NamedTuple):
    loss: Tensor
    tokens: Tensor
    kept: Tensor  # Tokens that were not skipped.
    nll: Tensor  # Of the generator's own probability, on the kept tokens.


class Objective(nn.Module):
    """All that the trainer knows of a task. `progress` runs from 0 to 1 over a run; validation passes 1."""

    relative_cost = 1.0  # Of an average step, against the early ones that `--max-minutes` times.
    final_from = 0.0  # The progress before which weights are not candidates for the best.

    def forward(self, batch: Batch, progress: float) -> Sums:
        raise NotImplementedError


class Likelihood(Objective):
    """The negative log likelihood of every token, with the confident decoder's other two terms."""

    def __init__(self, model: RecurrentGenerator, settings: TrainingSettings):
        super().__init__()
        self.model, self.settings = model, settings

    def forward(self, batch: Batch, progress: float) -> Sums:
        return self._whole_texts(batch.source_BSC, batch.targets_BT, (batch.targets_BT != PAD).sum())

    def _whole_texts(self, source_BSC: Tensor, targets_BT: Tensor, tokens: Tensor) -> Sums:
        rows = math.ceil(self.settings.calibration_share * len(targets_BT)) if self.training else 0
        scores, real_BT = self.model.score(source_BSC, targets_BT, rows), targets_BT != PAD
        return Sums(
            joint_loss(scores, real_BT), tokens, real_BT.sum(), -(scores.log_prob.detach() * real_BT).sum()
        )


def joint_loss(scores: Scores, counted_BT: Tensor) -> Tensor:
    """L_joint = -log P_κ - log P - log P_base (section 3.1). κ is one number, so a few rows can fit it."""
    loss = -(scores.log_prob * counted_BT).sum()
    if scores.base_log_prob is None:
        return loss
    rows = len(scores.calibrated)
    calibrated = (scores.calibrated * counted_BT[:rows]).sum() * len(counted_BT) / max(1, rows)
    return loss - calibrated - (scores.base_log_prob * counted_BT).sum()


class SkipSpans(Likelihood):
    """Skips only stretches that the record does not support, each as a whole, as Q decides."""

    def forward(self, batch: Batch, progress: float) -> Sums:
        targets_BT = batch.targets_BT
        if progress >= self.settings.skip_after or not self.training:
            targets_BT = sample_spans(self.model, batch, self.settings, certain=not self.training)
        return self._whole_texts(batch.source_BSC, targets_BT, (batch.targets_BT != PAD).sum())


class SkipTokens(Likelihood):
    """The paper's variational objective, E_Q[log Q(z) - log P_κ(z | x)] (section 3.2)."""

    def __init__(self, model: RecurrentGenerator, settings: TrainingSettings):
        super().__init__(model, settings)
        self.final_from = settings.skip_after
        if settings.skip_after:
            self.relative_cost = settings.skip_after + (1 - settings.skip_after) * 1.3 * settings.samples

    def forward(self, batch: Batch, progress: float) -> Sums:
        if progress < self.settings.skip_after or not self.training:
            return super().forward(batch, progress)
        samples = self.settings.samples
        source_BSC, targets_BT = (part.repeat_interleave(samples, 0) for part in batch[:2])
        return self.surrogate(
            source_BSC, targets_BT, sample_tokens(self.model, source_BSC, targets_BT, self.settings)
        )

    def surrogate(self, source_BSC: Tensor, targets_BT: Tensor, kept_BT: Tensor) -> Sums:
        """A loss whose gradient estimates E[∇H + H ∇log Q], where H = log Q - log P_κ.

        E[∇log Q] is zero, so it is left out of ∇H, and the other samples of a text are its baseline.
        P and P_base learn from the kept tokens, as in L_joint.
        """
        state = self.model.start(source_BSC)
        # Every token, kept or not, is scored after the kept tokens before it.
        readout = self.model.read(compact(targets_BT, kept_BT), state).at(kept_BT.cumsum(1) - kept_BT.long())
        scores = self.model.score_readout(readout, state.memory, targets_BT)
        log_q_B = log_q(scores.log_confidence, targets_BT, kept_BT, self.settings)
        samples = self.settings.samples
        costs = (log_q_B - (scores.calibrated * kept_BT).sum(1)).detach().view(-1, samples)
        baselines = (costs.sum(1, keepdim=True) - costs) / max(1, samples - 1)
        loss = joint_loss(scores, kept_BT) + torch.dot((costs - baselines).flatten(), log_q_B)
        nll = -(scores.log_prob.detach() * kept_BT).sum()
        return Sums(*(total / samples for total in (loss, (targets_BT != PAD).sum(), kept_BT.sum(), nll)))


_OBJECTIVES = {"nothing": Likelihood, "spans": SkipSpans, "tokens": SkipTokens}


def objective_for(model: RecurrentGenerator, settings: TrainingSettings) -> Objective:
    return _OBJECTIVES[settings.skip if model.settings.confidence else "nothing"](model, settings)
