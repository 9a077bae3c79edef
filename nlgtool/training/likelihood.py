"""The generators' objectives."""

import math
from typing import Any

import torch
from torch import Tensor

from nlgtool.config import TrainingSettings
from nlgtool.models.interface import GeneratorNetwork, Supplied, TokenScores
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.text.vocabulary import PAD
from nlgtool.training.batches import Batch
from nlgtool.training.objective import Objective, Sums
from nlgtool.training.subsequences import compact, log_q, sample_spans, sample_tokens


class Likelihood(Objective):
    """The negative log likelihood of every token, with whatever terms the model adds."""

    def __init__(self, model: GeneratorNetwork[Any], settings: TrainingSettings):
        super().__init__()
        self.model, self.settings = model, settings

    def forward(self, batch: Batch, progress: float) -> Sums:
        return self._whole_texts(batch, (batch.targets_BT != PAD).sum())

    def _whole_texts(self, batch: Batch, tokens: Tensor) -> Sums:
        """κ is one number, so a few rows can fit it. Validation feeds no tagger's tags, as search cannot."""
        share, all_rows = self.settings.calibration_share, batch.all_rows or len(batch.targets_BT)
        tags = None
        if self.training and batch.tags_BT is not None:
            tags = Supplied(batch.tags_BT, batch.among_first(self.model.settings.own_tags))
        scores = self.model.score(*batch[:2], batch.among_first(share) if self.training else 0, tags)
        real_BT = batch.targets_BT != PAD
        loss = joint_loss(scores, real_BT, all_rows / math.ceil(share * all_rows))
        return Sums(loss, tokens, real_BT.sum(), -(scores.log_prob.detach() * real_BT).sum())


def joint_loss(scores: TokenScores, counted_BT: Tensor, calibrated_weight: float = 1.0) -> Tensor:
    """L_joint = -log P_κ - log P - log P_base (Tian et al., 2020, section 3.1)."""
    losses_BT = -scores.log_prob if scores.extra_loss is None else scores.extra_loss - scores.log_prob
    if scores.base_log_prob is None:
        return (losses_BT * counted_BT).sum()
    calibrated = (scores.calibrated * counted_BT[: len(scores.calibrated)]).sum()
    return ((losses_BT - scores.base_log_prob) * counted_BT).sum() - calibrated * calibrated_weight


class SkipSpans(Likelihood):
    """Skips only stretches that the record does not support, each as a whole, as Q decides."""

    def forward(self, batch: Batch, progress: float) -> Sums:
        tokens = (batch.targets_BT != PAD).sum()
        if progress >= self.settings.skip_after or not self.training:
            batch = sample_spans(self.model, batch, self.settings, certain=not self.training)
        return self._whole_texts(batch, tokens)


class SkipTokens(Likelihood):
    """The paper's variational objective, E_Q[log Q(z) - log P_κ(z | x)] (section 3.2)."""

    model: RecurrentGenerator
    is_judged_by_validation = False  # Held-out texts invent too, so their loss rises as skipping works.

    def __init__(self, model: RecurrentGenerator, settings: TrainingSettings):
        super().__init__(model, settings)
        if settings.skip_after:
            self.relative_cost = settings.skip_after + (1 - settings.skip_after) * 1.3 * settings.samples

    def forward(self, batch: Batch, progress: float) -> Sums:
        if progress < self.settings.skip_after or not self.training:
            return super().forward(batch, progress)
        samples = self.settings.samples
        source_BSC, targets_BT = (part.repeat_interleave(samples, 0) for part in batch[:2])
        kept_BT = sample_tokens(self.model, source_BSC, targets_BT, self.settings)
        tags = None if batch.tags_BT is None else Supplied(batch.tags_BT.repeat_interleave(samples, 0))
        return self.surrogate(source_BSC, targets_BT, kept_BT, tags)

    def surrogate(
        self, source_BSC: Tensor, targets_BT: Tensor, kept_BT: Tensor, tags: Supplied | None = None
    ) -> Sums:
        """L_joint on the kept tokens.

        With `score_function`, its gradient estimates E[∇H + H ∇log Q], where H = log Q - log P_κ. E[∇log Q]
        is zero, so it is left out of ∇H, and the other samples of a text are its baseline. That term is off
        by default: it rewards low confidence, since a skipped token costs nothing.
        """
        state = self.model.start(source_BSC)
        # Every token, kept or not, is scored after the kept tokens before it.
        readout = self.model.read(compact(targets_BT, kept_BT), state).at(kept_BT.cumsum(1) - kept_BT.long())
        scores = self.model.score_readout(readout, state.memory, targets_BT, tags=tags)
        loss, samples = joint_loss(scores, kept_BT), self.settings.samples
        if self.settings.score_function:
            log_q_B = log_q(scores.log_confidence, targets_BT, kept_BT, self.settings)
            costs = (log_q_B - (scores.calibrated * kept_BT).sum(1)).detach().view(-1, samples)
            baselines = (costs.sum(1, keepdim=True) - costs) / max(1, samples - 1)
            loss = loss + torch.dot((costs - baselines).flatten(), log_q_B)
        nll = -(scores.log_prob.detach() * kept_BT).sum()
        return Sums(*(total / samples for total in (loss, (targets_BT != PAD).sum(), kept_BT.sum(), nll)))


_OBJECTIVES: dict[str, type[Likelihood]] = {"nothing": Likelihood, "spans": SkipSpans, "tokens": SkipTokens}


def objective_for(model: GeneratorNetwork[Any], settings: TrainingSettings) -> Objective:
    return _OBJECTIVES[settings.skip if model.settings.confidence else "nothing"](model, settings)
