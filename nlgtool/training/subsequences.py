"""Q(z | y, x): which tokens of a reference to learn from (Tian et al., 2020, section 3.2)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.config import TrainingSettings
from nlgtool.models.confidence import keep_logit
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.text.vocabulary import END, PAD, START, UNKNOWN
from nlgtool.training.batches import Batch


def compact(targets_BT: Tensor, kept_BT: Tensor) -> Tensor:
    """The kept tokens, moved to the front."""
    return (targets_BT * kept_BT).gather(1, (~kept_BT).byte().argsort(dim=1, stable=True))


@torch.no_grad()
def sample_tokens(
    model: RecurrentGenerator, source_BSC: Tensor, targets_BT: Tensor, settings: TrainingSettings
) -> Tensor:
    """Walk each reference, keeping a token by its confidence given the tokens kept so far."""
    state = model.start(source_BSC)
    previous_B1, kept = torch.full_like(targets_BT[:, :1], START), []
    for target_B1 in targets_BT.split(1, 1):
        readout, advanced = model.advance(previous_B1, state)
        confidence = model.score_readout(readout, state.memory, target_B1, 0).log_confidence
        drawn = torch.rand_like(confidence) < keep_logit(confidence, settings.rho, settings.gamma).sigmoid()
        keep_B1 = (drawn | (target_B1 == END)) & (target_B1 != PAD)
        state, previous_B1 = advanced.where(keep_B1, state), target_B1.where(keep_B1, previous_B1)
        kept.append(keep_B1)
    return torch.cat(kept, 1)


def log_q(
    log_confidence_BT: Tensor, targets_BT: Tensor, kept_BT: Tensor, settings: TrainingSettings
) -> Tensor:
    """log Q of each row's choices. The end mark is never skipped, so it is no choice."""
    logits = keep_logit(log_confidence_BT, settings.rho, settings.gamma)
    return (F.logsigmoid(logits.where(kept_BT, -logits)) * (targets_BT != PAD) * (targets_BT != END)).sum(1)


@torch.no_grad()
def sample_spans(
    model: GeneratorNetwork[Any], batch: Batch, settings: TrainingSettings, certain: bool
) -> Batch:
    """The batch with doubtful stretches skipped by the confidence of their least sure claim.

    A stretch that cannot be removed leaves one unknown symbol. Search never writes that symbol, so it
    steers clear of phrasings that lead to one. With `certain`, every doubtful stretch is skipped.
    """
    rows = batch.stretches_BT.any(1).nonzero()[:, 0]
    if not len(rows):
        return batch
    source_BSC, targets_BT, stretches_BT, claims_BT = (part[rows] for part in batch[:4])
    skipped_BT = stretches_BT != 0
    if not certain:
        confidence_BT = model.score(source_BSC, targets_BT, 0).log_confidence * claims_BT
        lowest = confidence_BT.new_zeros(len(rows), int(stretches_BT.abs().max()) + 1)
        lowest.scatter_reduce_(1, stretches_BT.abs(), confidence_BT, "amin")
        kept = torch.rand_like(lowest) < keep_logit(lowest, settings.rho, settings.gamma).sigmoid()
        skipped_BT &= ~kept.gather(1, stretches_BT.abs())
    marked_BT = skipped_BT & (stretches_BT < 0) & (stretches_BT != F.pad(stretches_BT[:, :-1], (1, 0)))
    left_BT, tags_BT = ~skipped_BT | marked_BT, batch.tags_BT
    shorter_BT = compact(targets_BT.masked_fill(marked_BT, UNKNOWN), left_BT)
    return batch._replace(
        targets_BT=batch.targets_BT.index_copy(0, rows, shorter_BT),
        tags_BT=None if tags_BT is None else tags_BT.index_copy(0, rows, compact(tags_BT[rows], left_BT)),
    )
