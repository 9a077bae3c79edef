"""Encoded pairs as flat arrays, which can be memory-mapped and padded into batches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nlgtool.errors import UserError

Ids = NDArray[np.int64]

# The columns of an encoded text. DOUBT numbers each doubtful stretch from 1, negative if it is not removable.
TOKEN, DOUBT, IS_CLAIM = range(3)
TARGET_COLUMNS = 3


@dataclass(frozen=True)
class Ragged:
    """Tables of different lengths, stored end to end."""

    rows: NDArray[np.int32]
    offsets: Ids

    @classmethod
    def of(cls, tables: Sequence[Sequence[Iterable[int]]], columns: int) -> "Ragged":
        rows = np.fromiter(chain.from_iterable(chain.from_iterable(tables)), np.int32).reshape(-1, columns)
        return cls(rows, np.cumsum([0, *map(len, tables)], dtype=np.int64))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([[0], *(part.lengths for part in parts)])
        return cls(np.concatenate([part.rows for part in parts]), np.cumsum(lengths, dtype=np.int64))

    @classmethod
    def load(cls, stem: Path) -> "Ragged":
        try:
            return cls(*(np.load(f"{stem}{part}.npy", mmap_mode="r") for part in ("", "-offsets")))
        except (OSError, ValueError, EOFError) as error:
            raise UserError(f"{stem}.npy: missing or damaged. Run `nlgtool preprocess` again.") from error

    def save(self, stem: Path) -> None:
        np.save(f"{stem}.npy", self.rows)
        np.save(f"{stem}-offsets.npy", self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ids:
        return np.diff(self.offsets)

    def padded(self, indices: Ids | None = None) -> Ids:
        """[table, row, column], filled out with zeros."""
        indices = np.arange(len(self)) if indices is None else indices
        starts, ends = self.offsets[indices, None], self.offsets[indices + 1, None]
        positions = starts + np.arange((ends - starts).max())
        real = positions < ends
        return np.where(real[..., None], self.rows[positions * real], 0).astype(np.int64)


@dataclass(frozen=True)
class Pairs:
    sources: Ragged
    targets: Ragged

    def __len__(self) -> int:
        return len(self.sources)
