"""The processes that `torchrun` started for one run. Without it, there is one."""

import atexit
import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as distributed
from torch import nn

_PATIENCE = timedelta(hours=12)  # The others wait while the leader alone scores a sweep.


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1
    device: torch.device | None = None

    @property
    def is_leader(self) -> bool:
        """The leader alone writes files and reports progress."""
        return self.rank == 0

    def synchronised(self, module: nn.Module) -> nn.Module:
        if self.count == 1:
            return module
        return nn.parallel.DistributedDataParallel(
            module, forward_sync_buffers=False, find_unused_parameters=True
        )

    def holding_back(self, module: nn.Module, holds: bool) -> AbstractContextManager[object]:
        """While gradients are still being added up, they need not be exchanged."""
        if holds and isinstance(module, nn.parallel.DistributedDataParallel):
            return module.no_sync()
        return nullcontext()

    def sum(self, values: Sequence[float]) -> list[float]:
        if self.count == 1:
            return list(values)
        totals = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(totals)
        return totals.tolist()

    def gather[T](self, value: T) -> list[T]:
        """Each process's value. It waits for all of them."""
        values: list[Any] = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value)
        return values

    def wait(self) -> None:
        """Until every process has come this far."""
        self.gather(None)

    @contextmanager
    def after_leader[T](
        self, leader: AbstractContextManager[T], others: AbstractContextManager[T]
    ) -> Iterator[T]:
        """Enter the context for this process's role. None goes on until the leader has entered its own."""
        with leader if self.is_leader else others as entered:
            self.wait()
            yield entered


def _leave() -> None:
    """A wrapper that awaits collection keeps the group's threads alive, and those can abort the exit."""
    gc.collect()
    distributed.destroy_process_group()


def connect_processes(device: torch.device) -> Processes:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return Processes()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
        atexit.register(_leave)
    return Processes(distributed.get_rank(), distributed.get_world_size(), device)
