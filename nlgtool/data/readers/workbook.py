"""One sheet of an xlsx workbook, as it is shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from nlgtool.data.readers.cell_formats import as_shown, iso_moment
from nlgtool.errors import UserError, unknown
from nlgtool.files import open_bytes

MAX_WORKBOOK_BYTES = 2_000_000_000
# openpyxl's streaming reader shows neither of these.
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+(\d+))"(?![^>]*t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
# Some libraries store 0 for every formula, and ask Excel to work them out on opening.
_ZERO_FORMULA = re.compile(rb'<c r="([A-Z]+(\d+))"[^>]*><f\b[^<]*</f><v>0</v></c>')
_WORKED_OUT = re.compile(rb"</f><v>(?!0<)")
_AWAITS_EXCEL = re.compile(rb'fullCalcOnLoad="(?:1|true)"')  # openpyxl reads its absence as true.
# A formula that only sums its own column, or that stands in the totals row of one of Excel's tables.
_TOTAL = re.compile(
    rb'<c r="([A-Z]+)(\d+)"[^>]*><f\b[^>]*>'
    rb"(?:(?:SUM\(|SUBTOTAL\(\d+,)\$?\1\$?\d+:\$?\1\$?\d+|SUBTOTAL\(10\d,\w*\[[^\[\]@]*\])\)</f>"
)
_COMPARED_ROWS = 30
# Of the built-in formats, openpyxl lacks the East Asian and Thai ones, and has 44 without its semicolons.
_LOCAL_MOMENTS = frozenset((*range(27, 37), *range(50, 59), *range(71, 82)))
_BUILT_IN = {44: '"$"#,##0.00', 59: "0", 60: "0.00", 61: "#,##0", 62: "#,##0.00", 67: "0%", 68: "0.00%"}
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
    """Without a name, the first that is visible and holds anything, unless that may be only a cover."""
    if name:
        if name.casefold() not in (sheets := {sheet.title.casefold(): sheet for sheet in book.worksheets}):
            raise UserError(f"{path}: {unknown('sheet', name, [sheet.title for sheet in book.worksheets])}")
        return sheets[name.casefold()]
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    filled = [(sheet, widths) for sheet in visible if (widths := _first_widths(sheet))]
    if not filled:
        return book.worksheets[0]
    (first, own), *others = filled
    for other, widths in others:
        if len(widths) > len(own) and max(widths) > max(own):
            raise UserError(
                f"{path}: the sheet '{other.title}' is larger than the first, '{first.title}'. "
                "Name the one with the table with --sheet, or hide the other."
            )
    return first


def _first_widths(sheet: Any) -> list[int]:
    """How many cells are filled in each of the first rows that has any."""
    widths = (sum(cell is not None for cell in row) for row in sheet.values)
    return list(islice(filter(None, widths), _COMPARED_ROWS))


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
        totals = {int(number) for _, number in _TOTAL.findall(markup)}
        if cell := next((cell for cell, row in _uncalculated(book, markup) if int(row) not in totals), None):
            raise UserError(
                f"{path}: the formula in {cell.decode()} has no value yet. Open and save the file in Excel."
            )
        last_rows = {
            coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(markup)
        }
        del markup
        carried: dict[int, tuple[int, str]] = {}
        for number, cells in enumerate(sheet.iter_rows(), 1):
            shown = [_shown(path, cell) for cell in cells]
            if last_rows:
                for column, value in enumerate(shown):
                    if last := last_rows.get((number, column + 1)):
                        carried[column] = last, value
                    elif any(shown) and number <= carried.get(column, (0, ""))[0]:
                        shown[column] = carried[column][1]
            yield [] if number in totals else shown


def _uncalculated(book: Any, markup: bytes) -> list[tuple[bytes, bytes]]:
    """Each such formula's cell and row."""
    settings = (
        book._archive.read(name) for name in book._archive.namelist() if name.endswith("workbook.xml")
    )
    has_only_zeros = any(map(_AWAITS_EXCEL.search, settings)) and not _WORKED_OUT.search(markup)
    return _UNCALCULATED.findall(markup) + (_ZERO_FORMULA.findall(markup) if has_only_zeros else [])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise UserError(f"{path}: not a readable xlsx workbook ({error})") from error


def _shown(path: Path, cell: Any) -> str:
    if cell.value is None or cell.data_type == "e":
        return ""
    format_id = cell.style_array.numFmtId
    if format_id in _LOCAL_MOMENTS and cell.data_type == "n":
        from openpyxl.utils.datetime import from_excel

        return iso_moment(from_excel(cell.value, cell.parent.parent.epoch))
    try:
        return as_shown(cell.value, _BUILT_IN.get(format_id) or cell.number_format or "")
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
