"""What the benchmarks share: their options, timing, and running the command line."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psutil

import nlgtool

REPEATS = 3


@dataclass(frozen=True)
class Bench:
    work: Path
    source: Path | None
    peer: Path
    hardware: nlgtool.Hardware

    @property
    def threads(self) -> int:
        return self.hardware.threads or 1

    def flags(self) -> list[str]:
        return ["--device", "cpu", "--precision", self.hardware.precision, "--threads", str(self.threads)]


class Usage(NamedTuple):
    seconds: float
    megabytes: float  # The peak of the process and its workers together.
    silent_seconds: float  # Before its first note.


def command(*arguments: object) -> Usage:
    """Run `nlgtool` as a whole process."""
    line, began, peak, silent = (
        [sys.executable, "-m", "nlgtool", *map(str, arguments)],
        time.perf_counter(),
        0,
        0.0,
    )
    with TemporaryFile() as notes:
        process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=notes)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(member.memory_info().rss for member in (process, *process.children(True)))
                )
            silent = silent if os.fstat(notes.fileno()).st_size else time.perf_counter() - began
            time.sleep(min(0.2, 0.01 + (time.perf_counter() - began) / 50))
        if process.returncode:
            notes.seek(0)
            raise RuntimeError(f"nlgtool {arguments[0]} failed:\n{notes.read().decode()}")
    return Usage(time.perf_counter() - began, peak / 1e6, silent)


def seconds_of(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def medians(jobs: Mapping[str, Callable[[], float]], repeats: int = REPEATS) -> dict[str, float]:
    """The jobs take turns, so that a drift in the machine's speed falls on all alike."""
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(repeats)]
    return {name: median(figures[name] for figures in rounds) for name in jobs}


class _Enough(Exception):
    pass


def seconds_per_step(
    train: Callable[..., object], steps: int, untimed: int, *, finishes: bool = False, **options: Any
) -> float:
    """Of one of our training jobs. As for the peers, its start, first steps and validation are left out."""
    times, last_timed = [], untimed + steps

    class Stopwatch(nlgtool.Observer):
        def stepped(self, step: int, last: int | None) -> None:
            times.append(time.perf_counter())
            if step == last_timed and not finishes:
                raise _Enough

    with suppress(_Enough):
        train(
            observer=Stopwatch(),
            overwrite=True,
            max_steps=last_timed + 1 if finishes else 100_000,
            validations=1,
            **options,
        )
    return (times[last_timed - 1] - times[untimed - 1]) / steps


def product_limit(bench: Bench) -> float:
    """The operations a second of a large matrix product, at our precision."""
    import torch

    from nlgtool.runtime.device import Runtime
    from nlgtool.runtime.products import Packed

    dtype = torch.bfloat16 if Runtime.choose(bench.hardware).bf16 else torch.float32
    inputs = torch.randn(2048, 1024, dtype=dtype)
    product = Packed(inputs[:1024], len(inputs))
    return 2 * 2048 * 1024**2 / min(seconds_of(lambda: product(inputs)) for _ in range(20))
