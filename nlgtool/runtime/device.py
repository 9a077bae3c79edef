"""Choosing the device, precision and threads."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import regex
import torch

from nlgtool.config import Hardware
from nlgtool.errors import UserError, unknown
from nlgtool.observer import counted
from nlgtool.parallel import is_fork
from nlgtool.runtime.products import HAS_ONEDNN, onednn_has_bf16
from nlgtool.runtime.tuning import expect_large_temporaries

_PRECISIONS = ("auto", "fp32", "bf16", "int8")
_FEW_ROWS = 40


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    bf16: bool
    automatic: bool
    threads: int | None
    int8: bool = False  # Only the compiled search has it. All else is then in fp32.

    @classmethod
    def choose(cls, hardware: Hardware) -> Runtime:
        if hardware.precision not in _PRECISIONS:
            raise unknown("precision", hardware.precision, _PRECISIONS)
        device, automatic = _device(hardware.device), hardware.precision == "auto"
        bf16 = _has_bf16(device) if automatic else hardware.precision == "bf16"
        int8 = hardware.precision in ("auto", "int8") and not bf16 and device.type == "cpu" and HAS_ONEDNN
        return cls(device, bf16, automatic, hardware.threads, int8)

    @property
    def cores(self) -> int:
        """How many a job may keep busy."""
        return self.threads or torch.get_num_threads() if self.device.type == "cpu" else 1

    def autocast(self, rows: int | None = None) -> AbstractContextManager[object]:
        """Products in bf16 where chosen. With few `rows` in a step, casting costs more than it saves."""
        small = rows is not None and rows < _FEW_ROWS
        return torch.autocast(self.device.type, torch.bfloat16, self.bf16 and not (small and self.automatic))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Use the chosen threads, and leave the host program's own as they were."""
        expect_large_temporaries()
        before, had_onednn = torch.get_num_threads(), torch.backends.mkldnn.enabled
        torch.set_num_threads(1 if is_fork() else self.threads or before)
        if self.bf16 and self.device.type == "cpu" and not onednn_has_bf16():
            torch.backends.mkldnn.enabled = False  # type: ignore[assignment]  # Or its LSTM is tried, and fails.
        try:
            yield
        finally:
            torch.set_num_threads(before)
            torch.backends.mkldnn.enabled = had_onednn

    @contextmanager
    def own_random_state(self) -> Iterator[None]:
        devices = [] if self.device.type == "cpu" else [self.device]
        with torch.random.fork_rng(devices, device_type=self.device.type):
            yield

    def __str__(self) -> str:
        threads = f", {counted(self.cores, 'thread')}" if self.device.type == "cpu" else ""
        return f"{self.device}, {'bf16' if self.bf16 else 'fp32'}{threads}"


def _device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and "LOCAL_RANK" in os.environ:  # Under torchrun, each process has a GPU of its own.
        name = f"cuda:{os.environ['LOCAL_RANK']}"
    if not (parts := regex.fullmatch(r"cpu|mps|cuda(?::(0|[1-9]\d{0,2}))?", name)):
        raise unknown("device", name, ("auto", "cpu", "cuda", "cuda:N", "mps"))
    if name.startswith("cuda") and int(parts[1] or 0) >= torch.cuda.device_count():
        raise UserError(f"--device {name}: this machine has {torch.cuda.device_count()} CUDA devices.")
    if name == "mps" and not torch.backends.mps.is_available():
        raise UserError("--device mps: this machine has no Metal device.")
    return torch.device(name)


def _has_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware; emulated, it is slower than fp32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    # Only oneDNN has fast bf16 products, and torch for Macs comes without it.
    return (
        device.type == "cpu"
        and onednn_has_bf16()
        and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    )
