"""One sheet of an xlsx workbook, as it is shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nlgtool.data.readers.cell_formats import as_shown
from nlgtool.errors import UserError, unknown
from nlgtool.files import open_bytes

MAX_WORKBOOK_BYTES = 2_000_000_000
# openpyxl's streaming reader shows neither of these.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
# Some libraries store 0 for every formula, and ask Excel to work them out on opening.
_ZERO_FORMULA = re.compile(rb'<c r="(\w+)"[^>]*><f\b[^<]*</f><v>0</v></c>')
_WORKED_OUT = re.compile(rb"</f><v>(?!0<)")
_TOTAL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^>]*><f>(?:SUM\(|SUBTOTAL\(\d+,)(?:\$?\1\$?\d+:\$?\1\$?\d+\)|\w*\[[^\[\]@]*\]\))'
)
# What openpyxl would lose in saving, by the name of a part of the file or by markup in it.
_FRAGILE = {
    "pictures in cells": ("xl/richData/", b""),
    "checkboxes": ("xl/featurePropertyBag/", b""),
    "form controls": ("xl/ctrlProps/", b""),
    "text boxes or shapes": ("xl/drawings/drawing", b":sp "),
    "sparklines": ("xl/worksheets/sheet", b":sparklineGroup"),
}


def open_workbook(path: Path, **options: bool) -> Any:
    import openpyxl

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    with _reading(path):
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_WORKBOOK_BYTES:
            raise UserError(f"{path}: unpacked, it is past the limit of {MAX_WORKBOOK_BYTES:,} bytes.")
        return openpyxl.load_workbook(content, **options)


def chosen_sheet(book: Any, name: str | None, path: Path) -> Any:
    """Without a name, the first that is visible and holds anything."""
    sheets = {sheet.title.casefold(): sheet for sheet in book.worksheets}
    if name and name.casefold() not in sheets:
        raise UserError(f"{path}: {unknown('sheet', name, [sheet.title for sheet in book.worksheets])}")
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    filled = (sheet for sheet in visible if any(cell is not None for row in sheet.values for cell in row))
    return sheets[name.casefold()] if name else next(filled, book.worksheets[0])


def sheet_rows(path: Path, name: str | None) -> Iterator[list[str]]:
    """A cell that is merged over several rows stands in each. A row that sums its column is blank."""
    from openpyxl.utils import coordinate_to_tuple

    book = open_workbook(path, read_only=True, data_only=True)
    with _reading(path):
        for sheet in book.worksheets:
            sheet.reset_dimensions()
        sheet = chosen_sheet(book, name, path)
        with sheet._get_source() as stream:
            markup = stream.read()
        awaits_excel = book.calculation and book.calculation.fullCalcOnLoad and not _WORKED_OUT.search(markup)
        if formula := _UNCALCULATED.search(markup) or (awaits_excel and _ZERO_FORMULA.search(markup)):
            raise UserError(
                f"{path}: the formula in {formula[1].decode()} has no value yet. Open and save the file."
            )
        last_rows = {
            coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(markup)
        }
        totals = {int(number) for _, number in _TOTAL.findall(markup)}
        del markup
        carried: dict[int, tuple[int, str]] = {}
        for number, cells in enumerate(sheet.iter_rows(), 1):
            shown = [_shown(path, cell) for cell in cells]
            for column, value in enumerate(shown if last_rows else ()):
                if last := last_rows.get((number, column + 1)):
                    carried[column] = last, value
                elif any(shown) and number <= carried.get(column, (0, ""))[0]:
                    shown[column] = carried[column][1]
            yield [] if number in totals else shown


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise UserError(f"{path}: not a readable xlsx workbook ({error})") from error


def _shown(path: Path, cell: Any) -> str:
    try:
        return "" if cell.data_type == "e" else as_shown(cell.value, cell.number_format or "")
    except UserError as error:
        raise UserError(
            f"{path}, cell {cell.coordinate}: {error}. Give it another, or save as CSV."
        ) from error


def fragile_parts(path: Path) -> list[str]:
    with _reading(path), open_bytes(path) as stream, zipfile.ZipFile(stream) as archive:
        return [
            what
            for what, (prefix, markup) in _FRAGILE.items()
            if any(name.startswith(prefix) and markup in archive.read(name) for name in archive.namelist())
        ]
