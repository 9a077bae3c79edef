"""Writing CSV, TSV and xlsx so that a spreadsheet takes text for text, never for a formula."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any

import regex

from nlgtool.errors import UserError
from nlgtool.files import suffix_of

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
Cell = str | float

_FORMULA = regex.compile(r"'*\s*[=+\-@＝＋－＠](?![\d.,]*$)|'*[\t\r]")
_NOT_IN_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def guarded(cell: Cell) -> str:
    """With the apostrophe that tells a spreadsheet to read the rest as text."""
    if not isinstance(cell, str):
        return str(cell)
    return f"'{cell}" if cell and not cell[0].isalnum() and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def delimited(cells: Iterable[str], separator: str) -> str:
    """One row, without its line end. It is what `csv.writer` gives, which is slow on long cells."""
    quoted = [
        '"' + cell.replace('"', '""') + '"'
        if cell and (separator in cell or '"' in cell or "\n" in cell or "\r" in cell)
        else cell
        for cell in cells
    ]
    return '""' if quoted == [""] else separator.join(quoted)


def put(target: Any, value: Cell) -> Any:
    """Fill one of openpyxl's cells."""
    target.value = _NOT_IN_XML.sub("\ufffd", value) or None if isinstance(value, str) else value
    if isinstance(target.value, str):
        target.data_type = "s"
    return target


@contextmanager
def writing_workbook() -> Iterator[None]:
    """openpyxl writes each sheet to a temporary file through lxml, whose failures are no `OSError`."""
    from lxml.etree import SerialisationError

    try:
        yield
    except SerialisationError as error:
        raise UserError(f"the workbook cannot be written ({error}). Is {gettempdir()} full?") from error


def write_table(stream: IO[bytes], name: Path, rows: Iterable[Sequence[Cell]]) -> None:
    """In the format of `name`'s extension. Text is UTF-8, with the mark that makes Excel read it so."""
    if suffix_of(name) == ".xlsx":
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        sheet = (book := Workbook(write_only=True)).create_sheet()
        with writing_workbook():
            for row in rows:
                sheet.append([put(WriteOnlyCell(sheet), cell) for cell in row])
            book.save(stream)
        return
    separator = "\t" if suffix_of(name) == ".tsv" else ","
    stream.write("\ufeff".encode())
    stream.writelines(f"{delimited(map(guarded, row), separator)}\r\n".encode() for row in rows)
