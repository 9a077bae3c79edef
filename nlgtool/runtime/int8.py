"""Matrix products in 8-bit integers, for processors without bf16. Their plain twin is `F.linear`.

Each row of the inputs and of the weight has a scale of its own, so no text depends on others in its batch.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nlgtool.runtime.arithmetic import compiled, f32, greater
from nlgtool.runtime.products import USUAL_ROWS

Array = NDArray[Any]
_LARGEST, _ZERO_POINT = 127, 128  # The instructions take their inputs unsigned.
_LEAST_PEAK = 1e-20  # For a row of zeros.


class Int8:
    """`F.linear` + `plus` with no gradient, from and to fp32."""

    def __init__(self, weight: Tensor, bias: Tensor, largest: int | None = None):
        weight = weight.detach()
        self._scales = weight.abs().amax(1).clamp_min(_LEAST_PEAK) / (largest or _largest_weight())
        whole = (weight / self._scales[:, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(whole, [USUAL_ROWS, weight.size(1)])
        self._zeros, self._bias = torch.zeros(len(weight), dtype=torch.long), bias.detach().numpy()

    def __call__(self, inputs_NH: Tensor, plus: Tensor | None = None) -> Tensor:
        whole_NH, scales_N = torch.empty(inputs_NH.shape, dtype=torch.uint8), np.empty(len(inputs_NH), f32)
        _quantise(inputs_NH.contiguous().numpy(), whole_NH.numpy(), scales_N)
        weight, unscaled = (self._weight, self._scales, self._zeros), (None, 1.0, 0, torch.float32)
        product: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            whole_NH, 1.0, _ZERO_POINT, *weight, *unscaled, "none", [], ""
        )
        _rescale(product.numpy(), scales_N, self._bias)
        return product if plus is None else product.add_(plus)


@cache
def _largest_weight() -> int:
    """Without VNNI, two products are added in 16 bits, and overflow unless the weights keep to 7."""
    ones = torch.ones(64, 64)
    is_exact = Int8(ones, torch.zeros(64), _LARGEST)(ones).allclose(ones @ ones)
    return _LARGEST if is_exact else _LARGEST // 2


@compiled
def _quantise(inputs_NH: Array, whole_NH: Array, scales_N: Array) -> None:
    for row in range(len(inputs_NH)):
        peak = f32(_LEAST_PEAK)
        for unit in range(inputs_NH.shape[1]):
            peak = greater(peak, abs(inputs_NH[row, unit]))
        scales_N[row], factor = peak / _LARGEST, f32(_LARGEST) / peak
        for unit in range(inputs_NH.shape[1]):
            whole_NH[row, unit] = np.int32(inputs_NH[row, unit] * factor + f32(_ZERO_POINT + 0.5))


@compiled
def _rescale(product_NC: Array, scales_N: Array, bias_C: Array) -> None:
    for row in range(len(product_NC)):
        scale = scales_N[row]
        for column in range(len(bias_C)):
            product_NC[row, column] = product_NC[row, column] * scale + bias_C[column]
