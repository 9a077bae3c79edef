"""Attention over a record's states. The same weights serve for copying."""

from typing import NamedTuple

from torch import Tensor, nn

from nlgtool.runtime.products import Linear


class Memory(NamedTuple):
    """What the hypotheses of a record share."""

    states_BSH: Tensor
    keys_BSH: Tensor
    padding_BS: Tensor  # Added to attention scores.
    words_BS: Tensor
    copy_ids_BS: Tensor
    firsts_BS: Tensor  # Where each position's token first stands.


class AdditiveScores(nn.Module):
    """v · tanh(W h + U s) (Bahdanau et al., 2015)."""

    def __init__(self, width: int):
        super().__init__()
        self.query, self.score = Linear(width, width), Linear(width, 1, bias=False)

    def forward(self, hidden_BNH: Tensor, keys_BSH: Tensor) -> Tensor:
        return self.score((self.query(hidden_BNH)[:, :, None] + keys_BSH[:, None]).tanh())[..., 0]


def attend(hidden_BNH: Tensor, memory: Memory, additive: AdditiveScores | None) -> tuple[Tensor, Tensor]:
    """The attention vector and its weights. Unless `additive`, the scores are Luong's products."""
    scores_BNS = additive(hidden_BNH, memory.keys_BSH) if additive else hidden_BNH @ memory.keys_BSH.mT
    weights_BNS = (scores_BNS.float() + memory.padding_BS[:, None]).softmax(-1)
    return weights_BNS.to(memory.states_BSH.dtype) @ memory.states_BSH, weights_BNS
