"""Mixing in a record's own tokens: P̃ = p_gen · P + (1 - p_gen) · Σ β (See et al., 2017)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.models.attention import Memory


class Gate(NamedTuple):
    """log p_gen and log (1 - p_gen). They are in fp32, since in bf16 one of them would often be log 0."""

    generate_BN: Tensor
    copy_BN: Tensor

    @classmethod
    def of(cls, logit_BN: Tensor) -> Gate:
        return cls(F.logsigmoid(logit_BN := logit_BN.float()), F.logsigmoid(-logit_BN))


def first_places(ids_BS: Tensor, vocabulary_size: int) -> Tensor:
    """For each position of a record, where its token first stands."""
    records, length = ids_BS.shape
    # MPS cannot reduce int64, and places are exact as floats.
    places_BS = torch.arange(length, dtype=torch.float32, device=ids_BS.device).expand_as(ids_BS)
    firsts_BW = places_BS.new_empty(records, vocabulary_size + length)
    firsts_BW.scatter_reduce_(1, ids_BS, places_BS, "amin", include_self=False)
    return firsts_BW.gather(1, ids_BS).long()


def mix_in_copies(log_probs_BNW: Tensor, gate: Gate, weights_BNS: Tensor, memory: Memory) -> None:
    """From log P to log P̃, in place."""
    ids_BNS, firsts_BNS = (
        part[:, None].expand_as(weights_BNS) for part in (memory.copy_ids_BS, memory.firsts_BS)
    )
    totals_BNS = (
        torch.zeros_like(weights_BNS).scatter_add_(-1, firsts_BNS, weights_BNS).gather(-1, firsts_BNS)
    )
    copied_BNS = safe_log(totals_BNS).add_(gate.copy_BN[..., None])
    log_probs_BNW += gate.generate_BN[..., None]
    log_probs_BNW.scatter_(-1, ids_BNS, torch.logaddexp(log_probs_BNW.gather(-1, ids_BNS), copied_BNS))


def safe_log(probabilities: Tensor, out: Tensor | None = None) -> Tensor:
    return torch.clamp_min(probabilities, 1e-30, out=out).log_()
