"""Batches of like length, which depend only on the seed and the step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlgtool.encoding.arrays import DOUBT, IS_CLAIM, TOKEN, Ids, Pairs

_POOL_BATCHES = 100  # Pairs are sorted by length within pools of this many batches.
_LENGTH_STEP = 3  # Texts this close in length are then sorted by their records' length.


class Batch(NamedTuple):
    source_BSC: Tensor
    targets_BT: Tensor
    doubts_BT: Tensor
    claims_BT: Tensor


def batch_of(pairs: Pairs, indices: Ids | None, device: torch.device) -> Batch:
    targets = torch.from_numpy(pairs.targets.padded(indices)).to(device)
    source = torch.from_numpy(pairs.sources.padded(indices)).to(device)
    return Batch(source, targets[..., TOKEN].contiguous(), targets[..., DOUBT], targets[..., IS_CLAIM] > 0)


class Batches:
    def __init__(self, pairs: Pairs, size: int, seed: int, device: torch.device):
        self._pairs, self._size, self._seed, self._device = pairs, size, seed, device
        self._order_key = pairs.targets.lengths // _LENGTH_STEP * 2**32 + pairs.sources.lengths
        self._epoch, self._plan = -1, list[Ids]()

    def __len__(self) -> int:
        """Steps in an epoch."""
        return -(-len(self._pairs) // self._size)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.at, range(len(self)))

    def at(self, step: int) -> Batch:
        epoch, position = divmod(step, len(self))
        if epoch != self._epoch:
            self._epoch, self._plan = epoch, self._plan_epoch(epoch)
        return batch_of(self._pairs, self._plan[position], self._device)

    def _plan_epoch(self, epoch: int) -> list[Ids]:
        rng = np.random.default_rng([self._seed, epoch])
        order = rng.permutation(len(self._pairs))
        pools = np.arange(len(order)) // (self._size * min(_POOL_BATCHES, len(self) // 4 + 1))
        order = order[np.lexsort((self._order_key[order], pools))]
        starts = rng.permutation(len(self)) * self._size
        return [order[start : start + self._size] for start in starts]
