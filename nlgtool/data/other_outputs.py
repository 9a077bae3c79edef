"""Reading any system's outputs, and matching them to their records."""

import codecs
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nlgtool.data.outputs import Given
from nlgtool.data.readers.grid import read_grid
from nlgtool.data.readers.jsonl import json_objects
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.readers.table import ADDED_COLUMNS, OURS, added_columns
from nlgtool.data.readers.workbook import open_workbook
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Record
from nlgtool.data.sheets import TABLE_SUFFIXES, unguarded
from nlgtool.errors import UserError
from nlgtool.files import open_bytes, read_lines, suffix_of
from nlgtool.observer import counted

_OUTPUT_COLUMNS = (f"{OURS}generated_text", "generated_text", "output", "text")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


class _LabelledText(NamedTuple):
    id: str | None
    given: Given
    cells: Sequence[str] = ()  # Any of them may tell which record it is for.


def read_outputs(
    path: Path, records: Sequence[Record], column: str | None = None, read: ReadOptions | None = None
) -> list[Given]:
    """A system's text for each record: by id or by a column that tells them apart, or in order."""
    read = read or ReadOptions()
    reader = _table_entries if suffix_of(path) in TABLE_SUFFIXES else _line_entries
    own = ReadOptions(encoding=encoding_of(path, read.encoding), sheet=_sheet_of(path, read.sheet))
    entries = reader(path, column, read.id_names, own, len(records))
    if len(entries) != len(records):
        raise UserError(f"{path}: {counted(len(entries), 'output')} for {counted(len(records), 'record')}")
    for number, entry in enumerate(entries, 1):
        if len(entry.given.text) > MAX_TEXT_CHARACTERS and not read.for_audit:
            raise UserError(f"{path}, output {number}: longer than {MAX_TEXT_CHARACTERS:,} characters")
    return _matched(path, records, entries)


def _matched(path: Path, records: Sequence[Record], entries: Sequence[_LabelledText]) -> list[Given]:
    wanted, given = [str(record.id) for record in records], [entry.id for entry in entries]
    # A data frame turns a column of whole numbers into floats.
    given = given if set(given) == set(wanted) else [id and id.removesuffix(".0") for id in given]
    numbers = [str(number) for number in range(1, len(records) + 1)]
    if repeated := [id for id, count in Counter(given).items() if count > 1 and id is not None]:
        raise UserError(f"{path}: the id '{repeated[0]}' is used twice")
    # A record without an id has its number for one. Numbers that a file itself gives are text.
    are_unnamed = numbers == given or [record.id for record in records] == list(map(int, numbers))
    if None in given or (set(given) != set(wanted) and are_unnamed):
        by_order = None in given or numbers == given or set(given).isdisjoint(numbers)
        wanted, given = next(_shared_keys(records, entries), None) or (
            (numbers, [*numbers]) if by_order else (wanted, given)
        )
    by_id = {id: entry.given for id, entry in zip(given, entries, strict=True)}
    if unmatched := [id for id in wanted if id not in by_id]:
        raise UserError(f"{path}: no output has the id '{unmatched[0]}'")
    return [by_id[id] for id in wanted]


def _shared_keys(
    records: Sequence[Record], entries: Sequence[_LabelledText]
) -> Iterator[tuple[list[str], list[str | None]]]:
    """A field whose values all differ, and a column of the outputs with the same ones in any order."""
    for column in zip(*(entry.cells for entry in entries), strict=False):
        is_counting = column == tuple(str(number) for number in range(1, len(column) + 1))  # Not a key.
        if len(held := set(column)) == len(records) and not is_counting:
            for key in (fact.key for fact in records[0].facts if fact.value in held):
                values = [next((fact.value for fact in r.facts if fact.key == key), "") for r in records]
                if set(values) == held:
                    yield values, list(column)


def encoding_of(path: Path, named: str | None) -> str | None:
    """`--encoding` is for the user's own files. Those that nlgtool wrote are UTF-8, and show it."""
    if named is None or suffix_of(path) == ".xlsx":
        return named
    if not path.is_file():  # A pipe can be read only once.
        return named if named.lower().startswith("utf") else None
    with open_bytes(path) as stream:
        return None if stream.read(3).startswith((codecs.BOM_UTF8, b'{"')) else named


def _sheet_of(path: Path, named: str | None) -> str | None:
    """`--sheet` is for the records' workbook, and for a copy of it with the outputs written in."""
    if not named or suffix_of(path) != ".xlsx":
        return None
    return (
        named
        if named.casefold() in map(str.casefold, open_workbook(path, read_only=True).sheetnames)
        else None
    )


def _table_entries(
    path: Path, column: str | None, id_names: list[str], read: ReadOptions, count: int
) -> list[_LabelledText]:
    grid = read_grid(path, read)
    text, id = grid.column(column) if column else grid.find(*_OUTPUT_COLUMNS), grid.find(*id_names)
    if text is None:
        raise UserError(f"{path}: name the column of outputs with --output-column")
    rows, confidence = list(grid.rows), added_columns(grid.header, ADDED_COLUMNS).get("confidence")
    for line, cells in rows:
        if confidence is not None and not cells[text] and not cells[confidence]:
            raise UserError(f"{path}, line {line}: no text was generated. Generate without --only-empty.")
    if len(rows) > count and (mr := grid.find("mr")) is not None:  # One row for each reference.
        rows = list({cells[mr]: (line, cells) for line, cells in rows}.values())
    others = [place for place in range(len(grid.header)) if place != text]
    return [
        _LabelledText(
            None if id is None else cells[id] or None,
            Given(unguarded(cells[text])),
            [cells[at] for at in others],
        )
        for _, cells in rows
    ]


def _line_entries(
    path: Path, column: str | None, id_names: list[str], read: ReadOptions, count: int
) -> list[_LabelledText]:
    lines, entries = list(read_lines(path, read.encoding)), []
    if suffix_of(path) not in _JSON_SUFFIXES and not "".join(lines[:1]).startswith('{"'):
        while len(lines) > count and not lines[-1].strip():
            lines.pop()
        return [_LabelledText(None, Given(line.strip())) for line in lines]
    for number, line in json_objects(path, lines):
        key = "text" if column is None or (column in _OUTPUT_COLUMNS and column not in line) else column
        if not isinstance(text := line.get(key), str):
            raise UserError(f"{path}, line {number}: no text under '{key}'")
        id = next((str(line[name]) for name in id_names if name in line), None)
        entries.append(_LabelledText(id, _given(text, line), [id or ""]))
    return entries


def _given(text: str, line: dict[str, Any]) -> Given:
    try:
        return msgspec.convert(line | {"text": text}, Given, strict=False)
    except msgspec.ValidationError:  # Another system's keys of the same names.
        return Given(text)
