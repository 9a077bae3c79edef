"""Records or running text, from a file or from Python objects."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nlgtool.config import TextSettings
from nlgtool.data.readers import RECORD_SUFFIXES, ReadOptions, as_records, read_records
from nlgtool.data.record import Record
from nlgtool.data.running_text import Line, line_of, read_conllu, read_text, text_format
from nlgtool.errors import UserError
from nlgtool.files import PathLike, suffix_of
from nlgtool.folders import is_folder_of_ours

Records = PathLike | Iterable[Record | Mapping[str, Any]]
Lines = PathLike | Iterable[str | Line]


def path_of(records: object) -> Path | None:
    return Path(records) if isinstance(records, str | os.PathLike) else None


def paths_among(*sources: object) -> list[Path]:
    return list(filter(None, map(path_of, sources)))


def name_of(source: object, otherwise: str = "input") -> str:
    """What a message calls a file, or Python objects."""
    return str(path_of(source) or otherwise)


def records_from(records: Records, options: ReadOptions) -> Iterator[Record]:
    if isinstance(records, str | os.PathLike):
        return read_records(Path(records), options)
    return as_records([records] if isinstance(records, Mapping | Record) else records, options)


def lines_from(lines: Lines, options: ReadOptions, settings: TextSettings) -> Iterator[Line]:
    """The lines of a file, of one split of a data folder, or of Python strings."""
    if options.named_columns() or options.sheet:
        raise UserError("running text has no sheets or columns to choose.")
    if not isinstance(lines, str | os.PathLike):
        return (line if isinstance(line, Line) else line_of(_checked(line)) for line in lines)
    if is_folder_of_ours(path := Path(lines)):
        from nlgtool.encoding.text_folder import TextFolder  # A phrasebook need not wait for NumPy.

        return TextFolder(path).lines(options.split)
    if options.split:
        raise UserError(f"{path}: --split needs a folder made by `nlgtool preprocess`")
    if (format := text_format(path, options)) == "conllu":
        return read_conllu(path, options.encoding, settings.tagset)
    if not format and (options.format or suffix_of(path) in RECORD_SUFFIXES):
        raise UserError(f"{path}: a language model reads running text. If this is that, give --format text.")
    return read_text(path, options.encoding)


def _checked(line: object) -> str:
    if not isinstance(line, str):
        raise UserError(f"a language model reads lines of text, not {type(line).__name__}")
    return line
