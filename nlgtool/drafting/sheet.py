"""The phrasebook's file as cells. Drafting adds rows and renews two columns, and touches nothing else."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from nlgtool.data.readers.grid import raw_rows
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.readers.workbook import chosen_sheet, fragile_parts, open_workbook
from nlgtool.data.record import field_name
from nlgtool.data.sheets import Cell, delimited, guarded, put, write_table, writing_workbook
from nlgtool.errors import UserError
from nlgtool.files import suffix_of, whole_file
from nlgtool.phrasebook.file import COLUMNS, header_and_rows


@dataclass
class Changes:
    renewed: dict[int, dict[str, Cell]]  # Cells by their column's name, for a row of the file.
    added: dict[int, list[dict[str, Cell]]]  # The rows that follow one of the file's, or with 0 its header.


def check_editable(path: Path) -> None:
    if path.exists() and suffix_of(path) == ".xlsx" and (parts := fragile_parts(path)):
        raise UserError(f"{path}: adding to it would lose its {' and '.join(parts)}. Save it as CSV first.")


def write_phrasebook(path: Path, changes: Changes) -> None:
    with whole_file(path) as stream:
        if not path.exists():
            rows = ([row.get(name, "") for name in COLUMNS] for row in changes.added.get(0, ()))
            write_table(stream, path, [COLUMNS, *rows])
            return
        header, _ = header_and_rows(path)
        names = [field_name(cell) for cell in header.cells]
        more: dict[str, Cell] = {name: name for name in COLUMNS if name not in names}
        columns = {name: at for at, name in enumerate((*names, *more))}
        added = {line or header.line: rows for line, rows in changes.added.items()}
        whole = Changes(changes.renewed | {header.line: more}, added)
        (_into_workbook if suffix_of(path) == ".xlsx" else _into_lines)(path, whole, columns, stream)


def _into_lines(path: Path, changes: Changes, columns: Mapping[str, int], stream: IO[bytes]) -> None:
    """In the same separator and line ends. A row that has no new cell stays as it was typed."""
    rows = list(raw_rows(path, ReadOptions()))
    separator = next(row.separator for row in rows if row.cells)
    ending = "\r\n" if rows[0].text.endswith("\r\n") else "\n"

    def line(cells: list[str], new: Mapping[str, Cell]) -> str:
        cells = cells + [""] * (max(columns.values()) + 1 - len(cells))
        for name, cell in new.items():
            cells[columns[name]] = guarded(cell)
        return delimited(cells, separator) + ending

    stream.write(codecs.BOM_UTF8 * path.read_bytes().startswith(codecs.BOM_UTF8))
    for row in rows:
        new = changes.renewed.get(row.line)
        text = line(row.cells, new) if new else row.text.rstrip("\r\n") + ending
        stream.write((text + "".join(line([], one) for one in changes.added.get(row.line, ()))).encode())


def _into_workbook(path: Path, changes: Changes, columns: Mapping[str, int], stream: IO[bytes]) -> None:
    book = open_workbook(path, keep_links=True, rich_text=True)
    sheet = chosen_sheet(book, None, path)

    def fill(line: int, cells: Mapping[str, Cell]) -> None:
        for name, cell in cells.items():
            put(sheet.cell(line, columns[name] + 1), cell)

    for line, cells in changes.renewed.items():
        fill(line, cells)
    for line, rows in sorted(changes.added.items(), reverse=True):
        sheet.insert_rows(line + 1, len(rows))
        for new, cells in enumerate(rows, line + 1):
            fill(new, cells)
    with writing_workbook():
        book.save(stream)
