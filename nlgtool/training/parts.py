"""A step's batch is dealt out, row by row, to the processes and their accumulation steps."""

import math
from typing import NamedTuple, Protocol


class BatchPart(NamedTuple):
    number: int = 0
    of: int = 1

    @property
    def rows(self) -> slice:
        return slice(self.number, None, self.of)

    def among_first(self, share: float, rows: int) -> int:
        """How many of this part's rows are in the leading `share` of all `rows`."""
        return len(range(math.ceil(share * rows))[self.rows])


WHOLE = BatchPart()


class BatchSource[B](Protocol):
    """Batches that depend only on the seed and the step."""

    def __len__(self) -> int:
        """Steps in an epoch."""

    def at(self, step: int, part: BatchPart = WHOLE) -> B: ...
