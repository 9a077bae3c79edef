"""Encoded pairs as flat arrays, which can be memory-mapped and padded into batches."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from nlgtool.errors import UserError

Ids = NDArray[np.int64]

# The columns of an encoded text.
# STRETCH numbers each doubtful stretch from 1, negative if it is not removable.
# TAG is there only in a tagged corpus.
TOKEN, STRETCH, IS_CLAIM, TAG = range(4)
_MAPS = os.name != "nt"  # Windows can neither rename nor delete a folder that holds a mapped file.


def load_array(path: Path) -> NDArray[Any]:
    try:
        return np.load(path, mmap_mode="r" if _MAPS else None).view(np.ndarray)
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"{path}: missing or damaged. Run `nlgtool preprocess` again.") from error


@contextmanager
def array_file(path: Path, dtype: DTypeLike, *columns: int) -> Iterator[Callable[[ArrayLike], object]]:
    """Gives a function that appends rows to an array on disk."""

    def write_header(rows: int) -> None:  # NumPy pads it, so its size does not depend on the rows.
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (rows, *columns)}
        np.lib.format.write_array_header_1_0(stream, header)

    with path.open("wb") as stream:
        write_header(0)
        start = stream.tell()
        yield lambda rows: stream.write(np.asarray(rows, dtype).tobytes())
        size = stream.tell() - start
        stream.seek(0)
        write_header(size // np.dtype(dtype).itemsize // math.prod(columns))


@contextmanager
def ragged_file(stem: Path, columns: int) -> Iterator[Callable[[Ragged], None]]:
    """Gives a function that appends tables to what `Ragged.load` reads."""
    lengths = [np.zeros(1, np.int64)]

    def append(part: Ragged) -> None:
        append_rows(part.rows)
        lengths.append(part.lengths)

    with array_file(Path(f"{stem}.npy"), np.int32, columns) as append_rows:
        yield append
    with array_file(Path(f"{stem}-offsets.npy"), np.int64) as append_offsets:
        append_offsets(np.concatenate(lengths).cumsum())


@dataclass(frozen=True)
class Ragged:
    """Tables of different lengths, stored end to end."""

    rows: NDArray[np.int32]
    offsets: Ids

    @classmethod
    def of(cls, tables: Sequence[Sequence[Iterable[int]]], columns: int) -> Ragged:
        rows = np.fromiter(chain.from_iterable(chain.from_iterable(tables)), np.int32).reshape(-1, columns)
        return cls(rows, np.cumsum([0, *map(len, tables)], dtype=np.int64))

    @classmethod
    def of_column(cls, tables: Sequence[Sequence[int]]) -> Ragged:
        offsets = np.cumsum([0, *map(len, tables)], dtype=np.int64)
        return cls(np.fromiter(chain.from_iterable(tables), np.int32)[:, None], offsets)

    @classmethod
    def load(cls, stem: Path) -> Ragged:
        return cls(*(load_array(Path(f"{stem}{part}.npy")) for part in ("", "-offsets")))

    def __getitem__(self, index: int) -> NDArray[np.int32]:
        return self.rows[self.offsets[index] : self.offsets[index + 1]]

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


class Columns:
    """Gathers tables that come column by column."""

    def __init__(self, count: int):
        self._columns, self._offsets = [list[int]() for _ in range(count)], [0]

    def append(self, table: Sequence[Sequence[int]]) -> None:
        for column, values in zip(self._columns, table, strict=True):
            column.extend(values)
        self._offsets.append(len(self._columns[0]))

    def ragged(self) -> Ragged:
        columns = [np.fromiter(column, np.int32, len(column)) for column in self._columns]
        return Ragged(np.column_stack(columns), np.array(self._offsets, np.int64))


@dataclass(frozen=True)
class Pairs:
    sources: Ragged
    targets: Ragged

    def __len__(self) -> int:
        return len(self.sources)
