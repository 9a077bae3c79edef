"""A user's table with the generated texts and their verdicts beside its rows."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import IO

from nlgtool.data.outputs import Audited, Output
from nlgtool.data.readers.grid import RawRow, raw_rows, read_grid
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.readers.table import ADDED_COLUMNS, OURS, added_columns, table_entries
from nlgtool.data.readers.workbook import chosen_sheet, fragile_parts, open_workbook
from nlgtool.data.record import field_name
from nlgtool.data.selection import Selection
from nlgtool.data.sheets import (
    TABLE_SUFFIXES,
    Cell,
    delimited,
    guarded,
    put,
    unguarded,
    write_table,
    writing_workbook,
)
from nlgtool.errors import UserError
from nlgtool.files import open_bytes, suffix_of

_WRITTEN = (*TABLE_SUFFIXES, ".jsonl", ".ndjson", ".json", ".txt", "")


# A row of the input, and what goes into which of its columns. A row of another shard gets None.
_Filled = tuple[RawRow, dict[int, Cell] | None]
NewCells = Iterator[tuple[str | int, list[Cell]]]  # For each record, its id and its new cells.


def write_new_table(path: Path, stream: IO[bytes], names: Sequence[str], rows: NewCells) -> None:
    write_table(stream, path, chain([["id", *names]], ([str(id), *cells] for id, cells in rows)))


def write_back(
    source: Path,
    read: ReadOptions,
    path: Path,
    stream: IO[bytes],
    names: Sequence[str],
    new: NewCells,
    selection: Selection,
) -> int:
    """Each record of the shard keeps its rows, and each selected one takes the next cells.

    It returns how many rows keep the text of an earlier run instead.
    """
    kept: list[int] = []
    rows, kind = _filled_rows(source, read, names, new, selection, kept), suffix_of(path)
    separator = next((row.separator for row in raw_rows(source, read) if row.cells), "")
    if kind == suffix_of(source) == ".xlsx":
        _into_workbook(source, read.sheet, rows, stream)
    elif kind == suffix_of(source) or (separator and kind == (".tsv" if separator == "\t" else ".csv")):
        _after_lines(source, read.encoding, rows, stream)
    else:
        write_table(stream, path, (_merged(row.cells, cells) for row, cells in rows if cells is not None))
    return len(kept)


def audit_cells(result: Audited) -> list[Cell]:
    return [result.risk, "; ".join(one.reason for one in result.findings), ", ".join(result.checks)]


def output_cells(output: Output, variants: int = 1) -> list[Cell]:
    """Every flag but `unsupported` also shows under `missing`, so a filter on those two finds them all."""
    more = [*(output.variants or ()), *[""] * variants][1:variants] if variants > 1 else ()
    if not output.findings:
        return [output.text, output.confidence, "", "", "", *more]
    others = []
    if output.truncated:
        others.append("(reached the length limit)")
    if output.garbled:
        others.append("(garbled)")
    others += [f"(the record lacks {name})" for name in output.lacking]
    if output.flagged and not (others or output.missing or output.unsupported):
        others.append("(see findings)")
    listed = ([*output.missing, *others], output.unsupported, [one.reason for one in output.findings])
    return [output.text, output.confidence, *map("; ".join, listed), *more]


def _filled_rows(
    source: Path,
    read: ReadOptions,
    names: Sequence[str],
    rows: NewCells,
    selection: Selection,
    kept: list[int],
) -> Iterator[_Filled]:
    ahead, behind = tee(raw_rows(source, read))
    grid = read_grid(source, read, ahead)
    columns = _columns(grid.header, names)
    blank: dict[int, Cell] = {column: "" for column in columns if column >= len(grid.header)}

    def by_line() -> Iterator[tuple[int, dict[int, Cell] | None]]:
        yield grid.header_line, dict(columns)
        for number, (record, lines) in enumerate(table_entries(grid, read, needs_facts=False), 1):
            new = blank if selection.holds(number) else None
            if new is not None and selection.wants(record):
                id, cells = next(rows, (None, []))
                if id != record.id:
                    raise UserError(f"{source}: it changed while its texts were being written. Run again.")
                new = dict(zip(columns, cells, strict=True))
            for line in lines:
                yield line, new

    pending, text = by_line(), next(iter(columns))
    line, new = next(pending)
    for row in behind:
        if row.line != line:
            yield row, {}
            continue
        # An earlier run's text may have been corrected by hand since, so only an empty cell is filled.
        earlier = row.cells[text].strip() if text < len(row.cells) and line != grid.header_line else ""
        if earlier and new and names[0] == ADDED_COLUMNS[0] and unguarded(earlier) != new.get(text):
            kept.append(line)
            new = {}
        yield row, new
        line, new = next(pending, (0, None))


def _columns(header: Sequence[str], names: Sequence[str]) -> dict[int, str]:
    """The place and name of each added column. Those of an earlier run are used again."""
    earlier, taken, columns = added_columns(header, names), set(map(field_name, header)), dict[int, str]()
    for name in names:
        if name in earlier:
            columns[earlier[name]] = header[earlier[name]]
        else:
            columns[max(len(header) - 1, *columns, -1) + 1] = _free_name(name, taken)
    return columns


def _free_name(name: str, taken: set[str]) -> str:
    prefixes = ("", OURS) if name.startswith("generated_") else ("", "generated_", OURS)
    return next((prefix + name for prefix in prefixes if field_name(prefix + name) not in taken), OURS + name)


def check_writable(source: Path | None, out: Path) -> None:
    """Refuse a name that promises another format, and a copy that would lose something."""
    if out.suffix.lower() not in _WRITTEN and not out.is_dir():
        raise UserError(f"{out}: choose a name that ends in .jsonl, .csv, .tsv or .xlsx.")
    is_copied = source and source.is_file() and suffix_of(source) == suffix_of(out) == ".xlsx"
    if source and is_copied and (parts := fragile_parts(source)):
        raise UserError(
            f"{source}: a copy would lose its {' and '.join(parts)}. Choose an --out that ends in .csv."
        )


def _merged(cells: Sequence[str], new: dict[int, Cell]) -> list[Cell]:
    width = max(len(cells) - 1, *new, -1) + 1
    return [new.get(column, cells[column] if column < len(cells) else "") for column in range(width)]


def _after_lines(source: Path, encoding: str | None, rows: Iterable[_Filled], stream: IO[bytes]) -> None:
    """The user's own cells stay as they were typed, in the same separator, line ends and encoding."""
    encoding = encoding or "utf-8"
    encoder = codecs.getincrementalencoder(encoding)()
    with open_bytes(source) as raw:
        has_mark = raw.read(4).decode(encoding, "ignore").startswith("\ufeff")
    adds_its_own_mark = bool("".encode(encoding))
    stream.write(encoder.encode("\ufeff" if has_mark and not adds_its_own_mark else ""))
    for row, new in rows:
        text = "" if new is None else _line_with(row, new)
        try:
            stream.write(encoder.encode(text))
        except UnicodeEncodeError as error:
            raise UserError(
                f"{source}, line {row.line}: {encoding} cannot hold the '{text[error.start]}' of its text. "
                "Choose an --out that ends in .xlsx."
            ) from error


def _line_with(row: RawRow, new: dict[int, Cell]) -> str:
    if not new:
        return row.text
    body, width = row.text.rstrip("\r\n"), len(row.cells)
    if min(new) < width:
        cells = _merged(row.cells, {column: guarded(cell) for column, cell in new.items()})
        return delimited(map(str, cells), row.separator) + row.text[len(body) :]
    added = [guarded(new[column]) if column in new else "" for column in range(width - 1, max(new) + 1)]
    return body + delimited(added, row.separator) + row.text[len(body) :]


def _into_workbook(source: Path, name: str | None, rows: Iterable[_Filled], stream: IO[bytes]) -> None:
    """Formulas, formats and other sheets are kept. The rows of other shards are emptied."""
    from openpyxl.cell import MergedCell

    book = open_workbook(source, keep_links=True, rich_text=True)
    sheet = chosen_sheet(book, name, source)
    for row, new in rows:
        for column, cell in (dict.fromkeys(range(len(row.cells)), "") if new is None else new).items():
            if isinstance(target := sheet.cell(row.line, column + 1), MergedCell):
                merged = next(area for area in sheet.merged_cells if target.coordinate in area)
                sheet.unmerge_cells(str(merged))
            put(sheet.cell(row.line, column + 1), cell)
    with writing_workbook():
        book.save(stream)
