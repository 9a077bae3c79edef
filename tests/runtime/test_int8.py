import os
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F

from nlgtool.runtime.int8 import Int8
from nlgtool.runtime.products import HAS_ONEDNN

pytestmark = pytest.mark.skipif(not HAS_ONEDNN, reason="int8 needs oneDNN")


def test_a_product_is_nearly_that_of_fp32_whatever_the_other_rows():
    torch.manual_seed(0)
    weight, bias, plus = torch.randn(70, 48), torch.randn(70), torch.randn(4, 70)
    inputs = torch.randn(4, 48) * torch.tensor([[0.0], [0.01], [1.0], [100.0]])
    weight[0] = 0
    product = Int8(weight, bias)
    error = product(inputs, plus) - F.linear(inputs, weight, bias) - plus
    assert (error.abs().amax(1) <= 0.1 * inputs.norm(dim=1) + 1e-6).all()
    assert product(inputs)[1:2].equal(product(inputs[1:2]))


def test_it_does_not_overflow_on_a_processor_without_vnni():
    script = (
        "import torch; from nlgtool.runtime.int8 import Int8; ones = torch.ones(96, 96);"
        "assert Int8(ones, torch.zeros(96))(ones).allclose(ones @ ones)"
    )
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    )
