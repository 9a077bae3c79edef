"""Matrix products with a weight that is used many times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith(
    "AVX"
)


def working_dtype(like: Tensor) -> torch.dtype:
    """What products with this tensor are computed in, here."""
    device = "cpu" if like.is_cpu else like.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else like.dtype


class Packed:
    """`F.linear` with no gradient. It saves oneDNN from laying the weight out for every product."""

    def __init__(self, weight: Tensor, rows: int, bias: Tensor | None = None):
        self._packs = HAS_ONEDNN and weight.is_cpu and _is_native(weight.dtype)
        weight = weight.detach()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, rows) if self._packs else weight
        self._bias = bias

    def __call__(self, inputs: Tensor, plus: Tensor | None = None) -> Tensor:
        inputs = inputs.to(self._weight.dtype)
        if not self._packs:
            product = F.linear(inputs, self._weight, self._bias)
            return product if plus is None else product.add_(plus)
        linear = torch.ops.mkldnn._linear_pointwise
        if plus is None:
            return linear.default(inputs, self._weight, self._bias, "none", [], "")
        return linear.binary(inputs, plus, self._weight, self._bias, "add")


Packs = dict[tuple[int, bool, torch.dtype], Any]
_packs: ContextVar[Packs | None] = ContextVar("packs", default=None)
USUAL_ROWS = 256
_SMALL_PRODUCT = 200_000  # In multiplications. It is over before oneDNN has found its kernel.


@contextmanager
def packing(packs: Packs) -> Iterator[None]:
    """Inside, `linear` has no gradient and packs each weight once. `packs` is good until they change."""
    token = _packs.set(packs)
    try:
        yield
    finally:
        _packs.reset(token)


def remembered[T](weight: Tensor, make: Callable[[], T], variant: bool = False) -> T:
    """`make()`, which depends only on weights. Inside `packing`, it is made once for each precision."""
    if (packs := _packs.get()) is None:
        return make()
    if (key := (id(weight), variant, working_dtype(weight))) not in packs:
        packs[key] = make()
    return packs[key]


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None, plus: Tensor | None = None) -> Tensor:
    """`F.linear` + `plus`. The weight must be a parameter, and never come with two different biases."""
    if _packs.get() is None or not weight.is_cpu or inputs.numel() * weight.size(0) < _SMALL_PRODUCT:
        product = F.linear(inputs, weight, bias)
        return product if plus is None else product + plus

    def pack() -> Packed:
        dtype = working_dtype(weight)
        return Packed(weight.to(dtype), USUAL_ROWS, None if bias is None else bias.detach().to(dtype))

    return remembered(weight, pack, variant=bias is None)(inputs, plus)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def _is_native(dtype: torch.dtype) -> bool:
    return dtype == torch.float32 or (dtype == torch.bfloat16 and onednn_has_bf16())


def onednn_has_bf16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
