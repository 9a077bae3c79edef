"""One split of a data folder's records, read a chunk at a time."""

import math
import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from nlgtool.data.readers.jsonl import json_objects, record_from
from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import Ragged
from nlgtool.encoding.text_tags import TextTags
from nlgtool.files import read_lines
from nlgtool.parallel import chunked

_CHUNK_RECORDS, _CHUNK_BYTES = 5000, 8_000_000
_SAMPLE_BYTES = 8_000_000


class Chunk(NamedTuple):
    """Lines that are still to be parsed, which is cheaper in the process that will use them."""

    path: Path
    numbered_lines: list[tuple[int, str]]
    is_tagged: bool

    def records(self) -> Iterator[tuple[Record, TextTags | None]]:
        tags = Ragged.load(tags_stem(self.path)) if self.is_tagged else None
        for index, line in self.numbered_lines:
            with located(self.path, index + 1, "record"):
                ((_, value),) = json_objects(self.path, [line])
                record = record_from(value, index + 1, ReadOptions())
            yield record, None if tags is None else TextTags.of(record, tags, index)


@dataclass(frozen=True)
class Split:
    path: Path
    is_tagged: bool = False
    chosen: Collection[int] | None = None

    def chunks(self) -> Iterator[Chunk]:
        least = _CHUNK_BYTES // _CHUNK_RECORDS
        for lines in chunked(self._lines(), _CHUNK_BYTES, lambda line: max(least, len(line[1]))):
            yield Chunk(self.path, lines, self.is_tagged)

    @property
    def is_large(self) -> bool:
        """Whether it holds more than a sample."""
        return self.path.stat().st_size > _SAMPLE_BYTES

    def records(self) -> Iterator[Record]:
        return (record for chunk in replace(self, is_tagged=False).chunks() for record, _ in chunk.records())

    def part(self, fraction: float, at_most: int | None) -> Split:
        """Records are drawn in one order, so that a smaller part lies within a larger one."""
        return self._part([index for index, _ in self._lines()], fraction, at_most)

    def _part(self, indices: list[int], fraction: float, at_most: int | None = None) -> Split:
        count = min(math.ceil(fraction * len(indices)), at_most or len(indices))
        return replace(self, chosen=frozenset(random.Random(0).sample(indices, len(indices))[:count]))

    @cached_property
    def sample(self) -> list[Record]:
        """All the records, or as many as can be learned from in bounded time and memory."""
        indices, size = [], 0
        for index, line in self._lines():
            indices.append(index)
            size += len(line)
        return list(self._part(indices, min(1, _SAMPLE_BYTES / max(1, size))).records())

    def _lines(self) -> Iterator[tuple[int, str]]:
        lines = enumerate(filter(str.strip, read_lines(self.path)))
        return lines if self.chosen is None else (line for line in lines if line[0] in self.chosen)


def tags_stem(path: Path) -> Path:
    return path.with_name(f"{path.stem}-tags")
