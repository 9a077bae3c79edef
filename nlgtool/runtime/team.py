"""The processes that `torchrun` started for one run. Without it, the team is one process."""

import atexit
import gc
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import nn

T = TypeVar("T")
_PATIENCE = timedelta(hours=12)  # The others wait while the leader alone scores a sweep.


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    device: torch.device | None = None

    @property
    def leads(self) -> bool:
        """The leader alone writes files and reports progress."""
        return self.rank == 0

    def synchronised(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(
            module, broadcast_buffers=False, find_unused_parameters=True
        )

    def holding_back(self, module: nn.Module, holds: bool) -> AbstractContextManager[object]:
        """While gradients are still being added up, they need not be exchanged."""
        if holds and isinstance(module, nn.parallel.DistributedDataParallel):
            return module.no_sync()
        return nullcontext()

    def sum(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        totals = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(totals)
        return totals.tolist()

    def gather(self, value: T) -> list[T]:
        """Each member's value. It waits for all of them."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values


def _leave() -> None:
    """A wrapper that awaits collection keeps the group's threads alive, and those can abort the exit."""
    gc.collect()
    distributed.destroy_process_group()


def join_team(device: torch.device) -> Team:
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        return Team()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
        atexit.register(_leave)
    return Team(distributed.get_rank(), distributed.get_world_size(), device)
