"""What the benchmarks share: their options, and ways to time a function or a process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import msgspec
import psutil
import torch

import nlgtool
from nlgtool.reports.terminal import show_table
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.products import Packed

REPEATS = 3
_REST = 30  # Times as long as a probe of memory took.


@dataclass(frozen=True)
class Bench:
    work: Path
    source: Path | None
    peer: Path
    hardware: nlgtool.Hardware
    against: str | None = None  # A git revision to run beside this code.
    pairs: int | None = None

    @property
    def threads(self) -> int:
        return self.hardware.threads or 1

    @property
    def fp32(self) -> nlgtool.Hardware:
        return msgspec.structs.replace(self.hardware, precision="fp32")

    @property
    def int8(self) -> nlgtool.Hardware:
        """The default of a processor without bf16."""
        return msgspec.structs.replace(self.hardware, precision="int8")

    def flags(self) -> list[str]:
        return ["--device", "cpu", "--precision", self.hardware.precision, "--threads", str(self.threads)]


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the process and its workers together.
    silent_seconds: float  # Before its first note.
    log: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def measured(line: Sequence[object], **options: Any) -> Usage:
    """Run a whole process. The options are those of `Popen`."""
    began, peak, silent = time.perf_counter(), 0, 0.0
    with TemporaryFile() as notes:
        process = psutil.Popen(list(map(str, line)), stdout=subprocess.DEVNULL, stderr=notes, **options)
        while process.poll() is None:
            probed = time.perf_counter()
            with suppress(psutil.Error):
                peak = max(peak, sum(map(_memory_of, (process, *process.children(recursive=True)))))
            now = time.perf_counter()
            silent = silent if os.fstat(notes.fileno()).st_size else now - began
            with suppress(psutil.TimeoutExpired):  # Probing must take little from what it measures.
                process.wait(max(_REST * (now - probed), min(0.2, 0.01 + (now - began) / 50)))
        notes.seek(0)
        usage = Usage(time.perf_counter() - began, peak / 1e6, silent, notes.read().decode())
    if process.returncode:
        raise RuntimeError(f"{line} failed:\n{usage.log[-3000:]}")
    return usage


def _memory_of(process: psutil.Process) -> int:
    """Pages that processes share are divided among them, where the system can tell."""
    return int(process.memory_full_info().pss if sys.platform == "linux" else process.memory_info().rss)


def command(*arguments: object, **options: Any) -> Usage:
    return measured([sys.executable, "-m", "nlgtool", *arguments], **options)


def seconds_of(job: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - began


def medians(jobs: Mapping[str, Callable[[], float]], repeats: int = REPEATS) -> dict[str, float]:
    """The jobs take turns, so that a drift in the machine's speed falls on all alike."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(repeats)]
    return {name: median(figures[name] for figures in rounds) for name in jobs}


class _Enough(Exception):
    pass


def seconds_per_step(train: Callable[..., object], steps: int, untimed: int, **options: Any) -> float:
    """Of one of our training jobs. As for the peers, its start, first steps and validation are left out."""
    times = []

    class Stopwatch(nlgtool.Observer):
        def stepped(self, step: int, last: int | None) -> None:
            times.append(time.perf_counter())
            if step == untimed + steps:
                raise _Enough

    with suppress(_Enough):
        train(observer=Stopwatch(), overwrite=True, max_steps=100_000, validations=1, **options)
    return (times[-1] - times[untimed - 1]) / steps


@cache
def product_limit(hardware: nlgtool.Hardware) -> float:
    """The operations a second of a large matrix product, at this precision."""
    inputs = torch.randn(2048, 1024, dtype=torch.bfloat16 if Runtime.choose(hardware).bf16 else torch.float32)
    product = Packed(inputs[:1024], len(inputs))
    return 2 * 2048 * 1024**2 / min(seconds_of(product, inputs) for _ in range(20))


def show_speeds(title: str, unit: str, speeds: Mapping[str, float], peers: Sequence[str]) -> None:
    rows = ([name, f"{n:,.0f}", *(f"{n / speeds[peer]:.2f}" for peer in peers)] for name, n in speeds.items())
    show_table([title, unit, *(f"× {peer}" for peer in peers)], rows)
