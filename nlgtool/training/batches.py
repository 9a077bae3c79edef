"""Batches of like length, which depend only on the seed and the step."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nlgtool.encoding.arrays import IS_CLAIM, STRETCH, TAG, TOKEN, Ids, Pairs
from nlgtool.training.parts import WHOLE, BatchPart

_POOL_BATCHES = 100  # Pairs are sorted by length within pools of this many batches.
_LENGTH_STEP = 3  # Texts this close in length are then sorted by their records' length.


class Batch(NamedTuple):
    source_BSC: Tensor
    targets_BT: Tensor
    stretches_BT: Tensor
    claims_BT: Tensor
    tags_BT: Tensor | None = None
    part: BatchPart = WHOLE
    all_rows: int = 0  # Over all parts of the step.

    def among_first(self, share: float) -> int:
        return self.part.among_first(share, self.all_rows or len(self.targets_BT))


def batch_of(pairs: Pairs, indices: Ids, device: torch.device, part: BatchPart = WHOLE) -> Batch:
    """A part that gets no pair must still take the step, so it gets a record with no text."""
    own = indices[part.rows]
    source, targets = (
        torch.from_numpy(side.padded(own if len(own) else indices[:1])).to(device)
        for side in (pairs.sources, pairs.targets)
    )
    columns = (targets * bool(len(own))).movedim(-1, 0).contiguous()
    tags_BT = columns[TAG] if len(columns) > TAG else None
    return Batch(source, columns[TOKEN], columns[STRETCH], columns[IS_CLAIM] > 0, tags_BT, part, len(indices))


class Batches:
    """With `at_most`, an epoch stops after about so many pairs."""

    def __init__(self, pairs: Pairs, size: int, seed: int, device: torch.device, at_most: int | None = None):
        self._pairs, self._size, self._seed, self._device = pairs, size, seed, device
        self._count = min(len(pairs), at_most or len(pairs))
        self._order_key = pairs.targets.lengths // _LENGTH_STEP * 2**32 + pairs.sources.lengths
        self._epoch, self._plan = -1, list[Ids]()

    def __len__(self) -> int:
        """Steps in an epoch."""
        return -(-self._count // self._size)

    def at(self, step: int, part: BatchPart = WHOLE) -> Batch:
        epoch, position = divmod(step, len(self))
        if epoch != self._epoch:
            self._epoch, self._plan = epoch, self._plan_epoch(epoch)
        return batch_of(self._pairs, self._plan[position], self._device, part)

    def _plan_epoch(self, epoch: int) -> list[Ids]:
        rng = np.random.default_rng([self._seed, epoch])
        order = rng.permutation(len(self._pairs))[: self._count]
        pools = np.arange(len(order)) // (self._size * min(_POOL_BATCHES, len(self) // 4 + 1))
        order = order[np.lexsort((self._order_key[order], pools))]
        starts = rng.permutation(len(self)) * self._size
        return [order[start : start + self._size] for start in starts]
