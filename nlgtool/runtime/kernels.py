"""Fast kernels. Each docstring names the plain expression that it stands for, and the tests compare them."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from nlgtool.runtime.products import Packed, working_dtype

# Stands for the log of zero. It is finite so that sums and gradients never become NaN.
IMPOSSIBLE = -1e9
BLOCK = 32
_FEW_VALUES, _FEW_SCORES = 4096, 8192
_INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """`F.dropout`, with the rate rounded to 1/256. On a CPU one random word serves eight elements."""
    if not training or not rate:
        return values
    if not values.is_cpu:
        return torch.nn.functional.dropout(values, rate)
    cut = round(rate * 256)
    words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    kept = words.view(torch.uint8)[: values.numel()].view(values.shape).ge_(cut)
    # Casting bytes to floats is thirty times slower than multiplying them by the scale's bits.
    bits = values.new_tensor(256 / (256 - cut)).view(_INTEGERS[values.itemsize])
    return values * kept.to(bits.dtype).mul_(bits).view(values.dtype)


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training)


def steady_dropout(values_BTH: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout with one mask for all the steps of a row (Gal and Ghahramani, 2016)."""
    if not training or not rate:
        return values_BTH
    return values_BTH * dropout(torch.ones_like(values_BTH[:, :1]), rate, training)


def tanh(values: Tensor, out: Tensor | None = None) -> Tensor:
    """`values.tanh()`. On a CPU, 2 σ(2x) - 1 takes a fifth of the time, but needs fp32 to be exact near 0."""
    if not values.is_cpu or values.dtype != torch.float32 or values.numel() < _FEW_VALUES:
        return torch.tanh(values, out=out)
    return torch.add(-1, torch.add(values, values, out=out).sigmoid_(), alpha=2, out=out)


def exp(values: Tensor) -> Tensor:
    """`values.exp()`, which takes a CPU three times as long."""
    return (values * math.log2(math.e)).exp2_()


def log_softmax(logits: Tensor, extra: int = 0) -> Tensor:
    """`logits.float().log_softmax(-1)` with no gradient, and then `extra` or more impossible columns."""
    return torch.log_softmax(padded := _in_blocks(logits, extra), -1, out=padded)


def softmax(logits: Tensor, extra: int = 0) -> Tensor:
    """`log_softmax(logits, extra).exp()`."""
    return torch.softmax(padded := _in_blocks(logits, extra), -1, out=padded)


def _in_blocks(logits: Tensor, extra: int) -> Tensor:
    """A copy in fp32, filled out to the whole blocks that `best_candidates` needs."""
    *rows, size = logits.shape
    padded = logits.new_empty(*rows, math.ceil((size + extra) / BLOCK) * BLOCK, dtype=torch.float32)
    padded[..., :size], padded[..., size:] = logits.detach(), IMPOSSIBLE
    return padded


def target_log_probs(logits: Tensor, targets: Tensor) -> Tensor:
    """`logits.float().log_softmax(-1)` at `targets`, with no fp32 copy of the logits."""
    return _TargetLogProbs.apply(logits, targets.unsqueeze(-1)).squeeze(-1)


class _TargetLogProbs(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        log_probs = logits.log_softmax(-1)
        context.save_for_backward(log_probs, targets)
        return log_probs.gather(-1, targets).to(torch.promote_types(logits.dtype, torch.float32))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None]:
        log_probs, targets = context.saved_tensors
        gradient = log_probs.exp().mul_(-upstream.to(log_probs.dtype))
        # 1 - p would round to 0 in bf16 when p is near 1.
        at_targets = -upstream * log_probs.gather(-1, targets).to(upstream.dtype).expm1()
        return _put(gradient, targets, at_targets), None


def softmax_loss(
    hidden_NH: Tensor, table_VH: Tensor, bias_V: Tensor, targets_N: Tensor, own_N: Tensor | None = None
) -> Tensor:
    """`F.cross_entropy(F.linear(...), targets, reduction="sum")`. `own` replaces the targets' logits.

    The probabilities become the gradient in place, so the largest tensor of a step is passed over only twice.
    """
    dtype = working_dtype(table_VH)
    layer = (part.to(dtype) for part in (hidden_NH, table_VH, bias_V))
    with torch.autocast(hidden_NH.device.type, enabled=False):
        return _SoftmaxLoss.apply(*layer, targets_N[:, None], own_N)


class _SoftmaxLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, hidden: Tensor, table: Tensor, bias: Tensor, targets: Tensor, own: Tensor | None
    ) -> Tensor:
        logits = Packed(table, len(hidden), bias)(hidden)
        if own is not None:
            _put(logits, targets, own)
        gradient = torch.softmax(logits, -1, out=logits)
        likelihoods = gradient.gather(1, targets).float()
        _put(gradient, targets, (likelihoods - 1) * (own is None))
        context.save_for_backward(hidden, table, gradient, None if own is None else likelihoods[:, 0] - 1)
        return -likelihoods.clamp_min(1e-37).log().sum()

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        hidden, table, gradient, d_own = context.saved_tensors
        d_table, d_bias = gradient.T @ (hidden * upstream), gradient.sum(0) * upstream
        return (
            (gradient @ table).mul_(upstream),
            d_table,
            d_bias,
            None,
            None if d_own is None else d_own * upstream,
        )


def _put(matrix: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    """`scatter_` of one value into each row, which in bf16 would copy the whole matrix twice."""
    rows = torch.arange(columns.numel(), device=columns.device)
    matrix.view(len(rows), -1)[rows, columns.flatten()] = values.flatten().to(matrix.dtype)
    return matrix


def best_candidates(log_probs_BKW: Tensor, scores_BK: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`(log_probs + scores[..., None]).flatten(1).topk(count)`, looking only inside the best blocks."""
    records, beam, width = log_probs_BKW.shape
    if width % BLOCK or log_probs_BKW.numel() <= max(_FEW_SCORES, records * BLOCK * count):
        return (log_probs_BKW + scores_BK[..., None]).flatten(1).topk(min(count, beam * width))
    peaks_BKN = log_probs_BKW.view(records, beam, -1, BLOCK).amax(-1).add_(scores_BK[..., None])
    chosen = peaks_BKN.flatten(1).topk(count, sorted=False).indices
    in_batch = (
        torch.arange(0, peaks_BKN.numel(), beam * width // BLOCK, device=chosen.device)[:, None] + chosen
    )
    inside = log_probs_BKW.view(-1, BLOCK).index_select(0, in_batch.flatten()).view(records, count, BLOCK)
    inside += scores_BK.gather(1, chosen // (width // BLOCK))[..., None]
    scores, places = inside.flatten(1).topk(count)
    return scores, torch.add(places % BLOCK, chosen.gather(1, places // BLOCK), alpha=BLOCK)
