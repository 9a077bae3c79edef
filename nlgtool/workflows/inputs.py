"""Records from a file or from Python objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nlgtool.data.readers import ReadOptions, as_records, read_records
from nlgtool.data.record import Record
from nlgtool.files import PathLike

Records = PathLike | Iterable[Record | Mapping[str, Any]]


def path_of(records: object) -> Path | None:
    return Path(records) if isinstance(records, str | os.PathLike) else None


def records_from(records: Records, options: ReadOptions) -> Iterator[Record]:
    if isinstance(records, str | os.PathLike):
        return read_records(Path(records), options)
    return as_records([records] if isinstance(records, Mapping | Record) else records, options)
