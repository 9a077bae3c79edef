"""Matrix products with a weight that is used many times."""

import torch
import torch.nn.functional as F
from torch import Tensor

_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def working_dtype(like: Tensor) -> torch.dtype:
    """What products with this tensor are computed in, here."""
    device = like.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else like.dtype


class Packed:
    """`F.linear` with no gradient. oneDNN lays a weight out afresh for every product, unless it is done ahead."""

    def __init__(self, weight: Tensor, rows: int, bias: Tensor | None = None):
        self._packs = _ONEDNN and weight.is_cpu and _is_native(weight.dtype)
        weight = weight.detach()
        self._weight = (
            torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows) if self._packs else weight
        )
        self._bias = bias

    def __call__(self, inputs: Tensor, plus: Tensor | None = None) -> Tensor:
        if not self._packs:
            product = F.linear(inputs, self._weight, self._bias)
            return product if plus is None else product.add_(plus)
        linear = torch.ops.mkldnn._linear_pointwise
        if plus is None:
            return linear.default(inputs, self._weight, self._bias, "none", [], "")
        return linear.binary(inputs, plus, self._weight, self._bias, "add")


def _is_native(dtype: torch.dtype) -> bool:
    return dtype == torch.float32 or (
        dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
