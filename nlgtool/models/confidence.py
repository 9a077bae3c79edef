"""The confident decoder's own parts (Tian et al., 2020, section 3)."""

import math

import torch
from torch import Tensor, nn
from torch.linalg import vector_norm

from nlgtool.config import ModelSettings
from nlgtool.models.cells import CellState
from nlgtool.models.copying import safe_log
from nlgtool.models.core import Core
from nlgtool.runtime.kernels import dropout
from nlgtool.runtime.products import linear


class BaseLanguageModel(nn.Module):
    """P(y_t | y_<t): it reads the text so far and never the record."""

    def __init__(self, vocabulary_size: int, settings: ModelSettings):
        super().__init__()
        width = settings.base_width
        self.rate = settings.dropout / 2
        self.words = nn.Embedding(vocabulary_size, width)
        nn.init.normal_(self.words.weight, std=width**-0.5)
        self.core = Core(ModelSettings(width=width))
        self.bias = nn.Parameter(torch.zeros(vocabulary_size))

    def start(self, records: int) -> CellState:
        return CellState(**self.core.start(records))

    def step(self, words_BK: Tensor, cell: CellState) -> CellState:
        return self.core.lstm.step(self._embed(words_BK), cell)

    def read(self, words_BT: Tensor) -> Tensor:
        return self.core.lstm.sequence(self._embed(words_BT), self.start(len(words_BT)))[0]

    def logits(self, hidden: Tensor) -> Tensor:
        return linear(hidden, self.words.weight, self.bias)

    def _embed(self, words: Tensor) -> Tensor:
        return dropout(self.words(words) * math.sqrt(self.core.width), self.rate, self.training)


def attention_score(attention_BNH: Tensor, hidden_BNH: Tensor, log_gate_BN: Tensor) -> Tensor:
    """Ã = p_gen · A + 1 - p_gen, where A = |a| / (|a| + |h|)."""
    attention, hidden = (vector_norm(part, dim=-1).float() for part in (attention_BNH, hidden_BNH))
    return 1 - log_gate_BN.exp() * torch.div(hidden, attention + hidden + 1e-6)


def log_confidence(score: Tensor, prob: Tensor, base_prob: Tensor, out: Tensor | None = None) -> Tensor:
    """log C, where C = Ã · P + (1 - Ã) · P_base."""
    return safe_log(torch.lerp(base_prob, prob, score, out=out), out)


def calibrate(log_probs_BNW: Tensor, log_confidence_BNW: Tensor, kappa: Tensor) -> Tensor:
    """log P_κ, where P_κ ∝ C^κ · P (section 3.1). Only κ takes a gradient, and log P may be overwritten."""
    out = None if torch.is_grad_enabled() else log_probs_BNW
    weights = torch.addcmul(log_probs_BNW.detach(), log_confidence_BNW.detach(), kappa, out=out)
    return torch.log_softmax(weights, -1, out=out)


def keep_logit(log_confidence: Tensor, rho: float, gamma: float) -> Tensor:
    """The log odds of keeping a token, where Q(keep) ∝ C^ρ and Q(skip) ∝ γ^ρ (section 3.2)."""
    return rho * (log_confidence - math.log(gamma))
