"""Rows and a header from CSV, TSV or xlsx, as people save them."""

import csv
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import msgspec
import regex

from nlgtool.data.readers.margins import Row as Row
from nlgtool.data.readers.margins import is_units_row, without_totals
from nlgtool.data.readers.negatives import columns_of_amounts, signed
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.readers.workbook import sheet_rows
from nlgtool.data.record import field_name
from nlgtool.errors import UserError, unknown
from nlgtool.files import read_lines, suffix_of

ROW_NUMBERS = "Unnamed: 0"  # As pandas calls them, once it has read them back.
_SEPARATORS = ",\t;|"
_FENCE = regex.compile(r"```\w*")  # Left over when a table is pasted from a chat.
_SAMPLE_ROWS = 30
_HEADINGS = frozenset(("mr", "ref", "text", "id"))


class RawRow(msgspec.Struct, frozen=True, gc=False):
    """A row as it stands in the file. One of a workbook has no text."""

    line: int
    cells: list[str]
    text: str = ""
    separator: str = ""


@dataclass(frozen=True)
class Grid:
    path: Path
    header: list[str]
    header_line: int
    rows: Iterator[Row]
    sample: list[list[str]]  # The cells of the first rows, from which to tell the layout.
    units: dict[str, str]  # By field, if a row under the header gives them.

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has."""
        header = [field_name(cell) for cell in self.header]
        for name in map(field_name, names):
            if header.count(name) > 1:
                raise UserError(f"{self.path}: two columns are named '{name}'")
            if name in header:
                return header.index(name)
        return None

    def column(self, name: str) -> int:
        if (index := self.find(name)) is None:
            raise UserError(f"{self.path}: {unknown('column', name, self.header)}")
        return index


def read_grid(path: Path, options: ReadOptions, raw: Iterable[RawRow] | None = None) -> Grid:
    """The table under any title lines, without blank rows, repeats of the header, units and totals.

    `raw` has the file's rows, if the caller is reading them too.
    """
    rows = _filled(raw or raw_rows(path, options))
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise UserError(f"{path}: the file is empty")
    first = _header_position([cells for _, cells in sample])
    (line, header), *body = sample[first:]
    has_units = body and is_units_row(body[0][1], [cells for _, cells in body[1:]])
    labels = zip(header, body.pop(0)[1], strict=False) if has_units else ()
    units = {field_name(key): unit for key, cell in labels if (unit := cell.strip("()[]-–— "))}
    # pandas writes its row numbers under no name.
    if not header[0] and body and all(cells[0].isdecimal() for _, cells in body):
        header[0] = ROW_NUMBERS
    amounts = columns_of_amounts([cells for _, cells in body])
    records = _checked(path, header, without_totals(chain(body, rows)), amounts)
    padded = [cells + [""] * (len(header) - len(cells)) for _, cells in body if cells != header]
    return Grid(path, header, line, records, padded, units)


def raw_rows(path: Path, options: ReadOptions) -> Iterator[RawRow]:
    if suffix_of(path) == ".xlsx":
        return (RawRow(number, cells) for number, cells in enumerate(sheet_rows(path, options.sheet), 1))
    if options.sheet:
        raise UserError(f"{path}: --sheet is for .xlsx workbooks.")
    return _text_rows(path, options.encoding)


def _filled(rows: Iterable[RawRow]) -> Iterator[Row]:
    for row in rows:
        whole = "".join(cells := list(map(str.strip, row.cells)))
        if whole and not (whole[0] == "`" and _FENCE.fullmatch(whole)):
            yield row.line, cells


def _header_position(rows: list[list[str]]) -> int:
    """The first row that names most of the columns in use; a title names few."""
    filled = [sum(map(bool, cells)) for cells in rows]
    filled[0] += len(rows) > 1 and not rows[0][0] and rows[1][0] == "0"  # Over pandas' row numbers.
    # One row alone does not put a column in use, or a stray separator could make it the header.
    uses = Counter(index for cells in rows for index, cell in enumerate(cells) if cell)
    usual = max(statistics.median_high(filled), sum(count > 1 for count in uses.values()))
    enough = min(max(filled), usual * 2 // 3 + 1)
    return next(
        position
        for position, cells in enumerate(rows)
        if filled[position] >= enough or not _HEADINGS.isdisjoint(map(field_name, cells))
    )


def _checked(path: Path, header: list[str], rows: Iterable[Row], amounts: set[int]) -> Iterator[Row]:
    width = len(header)
    named = header.index("") if "" in header else width  # So many leading columns have names.
    for number, cells in rows:
        for index in range(named, len(cells)):
            if (cell := cells[index]) and (index >= width or not header[index]):
                raise UserError(
                    f"{path}, line {number}: column {index + 1} holds '{cell[:40]}' but has no name in the "
                    "header. Name the column, or quote the cell if it holds the separator"
                )
        if cells != header:
            yield (
                number,
                signed(cells if len(cells) >= width else cells + [""] * (width - len(cells)), amounts),
            )


def _text_rows(path: Path, encoding: str | None) -> Iterator[RawRow]:
    lines = read_lines(path, encoding)
    sample = list(islice(lines, 4 * _SAMPLE_ROWS))
    declared = regex.fullmatch(r"sep=([^\r\n\" ])\r?\n", sample[0]) if sample else None  # Excel's own hint.
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: _fit(sample, mark))
    if declared:
        yield RawRow(1, [], sample.pop(0))
    yield from _parse(path, chain(sample, lines), separator, skipped=bool(declared))


def _parse(path: Path, lines: Iterator[str], separator: str, skipped: int) -> Iterator[RawRow]:
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            consumed.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        consumed.clear()
        start = skipped + reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if len(consumed) > 1 or "expected after" not in str(error):
                raise UserError(
                    f"{path}, line {start}: a quote is not closed or a cell is too long"
                ) from error
            cells = _split_loosely(consumed[0], separator)
        if cells and separator == "\t" and len(consumed) > 1 and any("\t" in cell for cell in cells):
            raise UserError(f"{path}, line {start}: a stray quote joins two rows")
        if cells is None:
            return
        yield RawRow(start, cells, "".join(consumed), separator)


def _split_loosely(line: str, separator: str) -> list[str]:
    """For a line in which a quote is only part of a cell, as in `"Big" Mac`."""
    mark = regex.escape(separator)
    cell = rf'(?:^|{mark})(?: *"((?:[^"]|"")*)" *(?={mark}|$)|([^{mark}]*))'
    cells = regex.findall(cell, line.rstrip("\r\n"))
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """How well a separator explains the lines: the share of rows that fit the header, and its width."""
    try:
        rows = [row for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if any(row)]
    except csv.Error:
        return 0, 0
    if not rows:
        return 0, 0
    first = _header_position(rows)
    width = len(rows[first])
    if width == 1:
        return 0.5 if first == 0 and all(len(row) == 1 for row in rows) else 0, 0
    fits = sum(1 if len(row) == width else 0.6 if 1 < len(row) < width else 0 for row in rows[first:])
    return fits / len(rows), width
