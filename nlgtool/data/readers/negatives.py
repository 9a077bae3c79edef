"""Negative numbers as accountants type them, and as spreadsheets save them in text files."""

from collections.abc import Sequence

import regex

_AMOUNT = r"(?:\p{Lu}{0,2}\p{Sc} *)?\d+(?:[.,'’ \u00a0\u202f]\d+)*(?: ?[\p{Sc}%])?"
_NUMBER = regex.compile(rf"[-−]?{_AMOUNT}")
_BRACKETED = regex.compile(rf"(\p{{Sc}}?)\s*\(({_AMOUNT})\)(\s?[\p{{Sc}}%])?")
_TRAILING_MINUS = regex.compile(r"(?!\d{4}-)(\d+(?:[.,]\d+)*)-")  # 1999- is a span of years.


def columns_of_amounts(rows: Sequence[Sequence[str]]) -> set[int]:
    """Those that have a number outside brackets."""
    return {index for cells in rows for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)}


def signed(cells: list[str], amounts: set[int]) -> list[str]:
    """A row with a minus sign before each negative number. `amounts` are the columns that hold some."""
    if ")" not in (row := "\t".join(cells)) and "-\t" not in row and not row.endswith("-"):
        return cells
    return [_with_minus(cell, index in amounts) for index, cell in enumerate(cells)]


def _with_minus(cell: str, is_among_amounts: bool) -> str:
    """Bare digits may be a year, a dialling code or an age, so they need amounts in their column."""
    if ")" not in cell and not cell.endswith("-"):
        return cell
    if parts := _BRACKETED.fullmatch(cell) or _TRAILING_MINUS.fullmatch(cell):
        amount = "".join(parts.groups(""))
        return f"-{amount}" if is_among_amounts or not amount.isdecimal() else cell
    return cell
