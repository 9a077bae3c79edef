"""One reader for each format. A new format is one function and one entry in `READERS`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.data.readers.grid import ROW_NUMBERS, read_grid
from nlgtool.data.readers.jsonl import read_json_array, read_jsonl, read_parquet, record_from
from nlgtool.data.readers.options import TEXT_FORMATS, ReadOptions, located
from nlgtool.data.readers.rnnlg import read_rnnlg
from nlgtool.data.readers.table import ADDED_COLUMNS, AUDIT_COLUMNS, added_columns, read_table
from nlgtool.data.readers.unique import repeat_finder
from nlgtool.data.readers.webnlg import read_webnlg
from nlgtool.data.readers.wikibio import read_wikibio
from nlgtool.data.record import KEY, Record, field_name
from nlgtool.errors import UserError, unknown
from nlgtool.files import STANDARD_STREAM, PathLike, suffix_of
from nlgtool.folders import content_of, is_folder_of_ours, split_file

__all__ = [
    "READERS",
    "RECORD_SUFFIXES",
    "ReadOptions",
    "as_records",
    "columns_of",
    "format_of",
    "read_records",
    "without_columns",
]

READERS: dict[str, Callable[[Path, ReadOptions], Iterator[Record]]] = {
    "jsonl": read_jsonl,
    "json": read_json_array,
    "parquet": read_parquet,
    "table": read_table,
    "e2e": read_table,
    "rnnlg": read_rnnlg,
    "wikibio": read_wikibio,
    "webnlg": read_webnlg,
}
_ROWS_FOR_A_LAYOUT = 100
_FORMATS = (*READERS, *TEXT_FORMATS)
RECORD_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "table",
    ".tsv": "table",
    ".xlsx": "table",
    ".json": "json",
    ".parquet": "parquet",
    ".box": "wikibio",
    ".xml": "webnlg",
}


def read_records(path: PathLike, options: ReadOptions | None = None) -> Iterator[Record]:
    """The records of a file, or of one split of a prepared data folder, in order."""
    path, options = Path(path), options or ReadOptions()
    if is_folder_of_ours(path):
        options.refuse(path, "sheet", "text_column")
        return _finished(read_jsonl(_split_file(path, options.split), ReadOptions()), path, options)
    if options.split:
        raise UserError(f"{path}: --split needs a folder made by `nlgtool preprocess`")
    reader = READERS[format_of(path, options)]
    if reader is not read_table:
        options.refuse(path, "sheet")
    if reader in (read_rnnlg, read_wikibio, read_webnlg):
        options.refuse(path, "text_column")
    return _finished(reader(path, options), path, options, is_checked=reader is read_table)


def columns_of(path: Path, options: ReadOptions) -> list[str] | None:
    """The fields that a table's header promises.

    Other files, and shops' exports, show theirs only row by row.
    """
    if not path.is_file() or format_of(path, options) != "table":
        return None
    unread = (options.text_column or "text", *options.id_names[:1], *options.drop_columns)
    header, skipped = read_grid(path, options).header, {*map(field_name, unread), "", field_name(ROW_NUMBERS)}
    ours = {at for added in (ADDED_COLUMNS, AUDIT_COLUMNS) for at in added_columns(header, added).values()}
    keys = [key for at, key in enumerate(header) if at not in ours and field_name(key) not in skipped]
    first = islice(read_records(path, options), _ROWS_FOR_A_LAYOUT)
    return keys if set(keys).issuperset(fact.key for record in first for fact in record.facts) else None


def as_records(items: Iterable[Record | Mapping[str, Any]], options: ReadOptions) -> Iterator[Record]:
    """Records from Python objects shaped like the lines of a JSON Lines file."""

    def converted() -> Iterator[Record]:
        for number, item in enumerate(items, 1):
            with located("input", number, "record"):
                if not isinstance(item, Record | Mapping):
                    raise UserError(f"expected a dict, not {type(item).__name__}")
                record = item if isinstance(item, Record) else record_from(item, number, options)
            yield record

    return _finished(converted(), "input", options)


def format_of(path: Path, options: ReadOptions) -> str:
    if options.format:
        if options.format in TEXT_FORMATS:
            raise UserError(f"{path}: running text is for language models, and records are needed here.")
        if options.format not in READERS:
            raise unknown("format", options.format, _FORMATS)
        return options.format
    if path == STANDARD_STREAM:
        return "jsonl"
    if not path.exists():
        raise UserError(f"{path}: no such file")
    if name := "webnlg" if path.is_dir() else RECORD_SUFFIXES.get(suffix_of(path)):
        return name
    if suffix_of(path) in (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"):
        raise UserError(f"{path}: this kind of workbook is not read. Save it as .xlsx or CSV.")
    raise UserError(f"{path}: the extension does not tell the format. Give --format {'|'.join(READERS)}.")


def _split_file(folder: Path, split: str | None) -> Path:
    if content_of(folder, "data") != "records":
        raise UserError(f"{folder}: holds running text, and records are needed here.")
    return split_file(folder, split, ".jsonl")


def _finished(
    records: Iterable[Record], source: Path | str, options: ReadOptions, is_checked: bool = False
) -> Iterator[Record]:
    """Drop unwanted fields with all that is nested in them, and refuse repeated ids.

    Unless the reader `is_checked` against a header, a name to drop that no record has is refused at the end.
    """
    dropped, seen = set(map(field_name, options.drop_columns)), set[str]()
    kept = set[str]()  # A record with only these keys has nothing new, and nothing to drop.
    with repeat_finder() as is_repeat:
        for number, record in enumerate(records, 1):
            if is_repeat(record.id):
                raise UserError(f"{source}, record {number}: the id '{record.id}' is used twice")
            if dropped and (record.absent or not kept.issuperset(map(KEY, record.facts))):
                seen.update(name for fact in record.facts for name in _with_parents(fact.key))
                without = without_columns(record, dropped)
                kept.update(map(KEY, without.facts))
                record = record if options.keeps_dropped else without
            yield record
    if not is_checked and (typos := dropped - seen - set(map(field_name, options.remembered))):
        raise UserError(f"{source}: {unknown('field to drop', min(typos), sorted(seen))}")


def without_columns(record: Record, columns: Iterable[str]) -> Record:
    names = set(map(field_name, columns))
    facts = tuple(fact for fact in record.facts if names.isdisjoint(_with_parents(fact.key)))
    absent = tuple(key for key in record.absent if names.isdisjoint(_with_parents(key)))
    return msgspec.structs.replace(record, facts=facts, absent=absent)


@lru_cache(maxsize=1 << 12)
def _with_parents(key: str) -> tuple[str, ...]:
    return tuple(accumulate(field_name(key).split("."), "{}.{}".format))
