import os
import subprocess
import sys

import torch

import nlgtool
from nlgtool.runtime.device import Runtime


def test_bf16_is_not_chosen_on_avx2_but_works_if_asked_for():
    script = """if True:
        import torch
        from nlgtool import Hardware
        from nlgtool.runtime.device import Runtime
        from nlgtool.runtime.products import onednn_has_bf16
        assert onednn_has_bf16() or not Runtime.choose(Hardware(device="cpu")).bf16
        runtime = Runtime.choose(Hardware(device="cpu", precision="bf16"))
        with runtime.active(), runtime.autocast():
            torch.nn.LSTM(8, 8)(torch.ones(3, 2, 8))[0].sum().backward()
        assert torch.backends.mkldnn.enabled
    """
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True
    )


def test_bf16_is_not_chosen_without_onednn(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    assert not Runtime.choose(nlgtool.Hardware(device="cpu")).bf16
