"""The first sheet of an xlsx workbook, as it is shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from nlgtool.errors import UserError
from nlgtool.files import open_bytes

MAX_WORKBOOK_BYTES = 2_000_000_000
# openpyxl's streaming reader shows neither of these.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
_FORMAT_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(?P<other>.)'
)
_DIGITS = re.compile(r"([#,]*)(0+)(?:\.(0+))?#*(%?)")


def open_workbook(path: Path, **options: bool) -> Any:
    import openpyxl

    with open_bytes(path) as stream:
        content = io.BytesIO(stream.read())
    with _reading(path):
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_WORKBOOK_BYTES:
            raise UserError(f"{path}: unpacked, it is past the limit of {MAX_WORKBOOK_BYTES:,} bytes.")
        return openpyxl.load_workbook(content, **options)


def sheet_rows(path: Path) -> Iterator[list[str]]:
    """A cell that is merged over several rows stands in each."""
    from openpyxl.utils import coordinate_to_tuple

    book = open_workbook(path, read_only=True, data_only=True)
    with _reading(path):
        sheet = book.worksheets[0]
        with sheet._get_source() as stream:
            markup = stream.read()
        if formula := _UNCALCULATED.search(markup):
            raise UserError(
                f"{path}: the formula in {formula[1].decode()} has no value yet. Open and save the file."
            )
        last_rows = {
            coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(markup)
        }
        del markup
        sheet.reset_dimensions()
        carried: dict[int, tuple[int, str]] = {}
        for number, cells in enumerate(sheet.iter_rows(), 1):
            shown = [_as_shown(cell.value, cell.number_format or "") for cell in cells]
            for column, value in enumerate(shown if last_rows else ()):
                if last := last_rows.get((number, column + 1)):
                    carried[column] = last, value
                elif any(shown) and number <= carried.get(column, (0, ""))[0]:
                    shown[column] = carried[column][1]
            yield shown


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise UserError(f"{path}: not a readable xlsx workbook ({error})") from error


def _as_shown(value: Any, number_format: str) -> str:
    """A cell's value with the digits, currency and unit that the sheet shows: 007, €3.10, 15%, 650 ml."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return str(value).strip()
    before, pattern, after = _format_parts(number_format)
    if not (digits := _DIGITS.fullmatch(pattern)):
        return f"{value:.15g}"
    grouping, whole, decimals, percent = digits.groups("")
    width = len(whole) + len(decimals) + bool(decimals)
    number = f"{abs(value):0{width}{',' if ',' in grouping else ''}.{len(decimals)}{percent or 'f'}}"
    return f"{'-' * (value < 0)}{before.lstrip()}{number}{after.rstrip()}"


def _format_parts(number_format: str) -> tuple[str, str, str]:
    """The words before the digits, the digits' pattern, and the words after."""
    before = pattern = after = ""
    for part in _FORMAT_PART.finditer(number_format.partition(";")[0]):
        if part["other"] and part["other"] in "#0,.%?E+/":
            pattern += part["other"]
        elif pattern:
            after += "".join(part.groups(""))
        else:
            before += "".join(part.groups(""))
    return before, pattern, after
