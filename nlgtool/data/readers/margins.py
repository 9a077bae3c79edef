"""Rows of a table that are not records: units under the header, and totals."""

from collections.abc import Iterable, Iterator, Sequence

import regex

Row = tuple[int, list[str]]  # A line number and its cells.

_NUMBER = regex.compile(r"[^\w]*\d[\d\s.,'’]*(?:[eE][-+]?\d+)?(?:\W*|\s?\w{1,3}\.?)")
_UNIT = regex.compile(r"(?:\D|(?<=\p{L})\^?[23]){1,12}")
_BRACKETED = regex.compile(r"\(\D.*\)|\[\D.*\]|[-–—]")
_UNITS_LABEL = regex.compile(r"(?i)(?:units?|einheit(?:en)?|unités?|unidad(?:es)?|単位|单位):?")
_TOTAL_LABEL = regex.compile(
    r"(?i)(?:(?:grand |sub-? ?|sous-)?total(?:s|e|es|t)?|total général|sum|summe|gesamt(?:summe)?|totaal"
    r"|summa|suma|razem|celkem|toplam|итого|всего|合計|小計|総計|合计|总计|합계)\s?[:：]?"
)


def is_units_row(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether it has only short words over columns of numbers, and brackets or dashes over any others."""
    filled = [(index, cell) for index, cell in enumerate(cells) if cell and not _UNITS_LABEL.fullmatch(cell)]
    over_numbers = [_UNIT.fullmatch(cell) and _holds_numbers(below, index) for index, cell in filled]
    return (
        len(cells) > 1
        and any(over_numbers)
        and all(
            is_unit or _BRACKETED.fullmatch(cell)
            for is_unit, (_, cell) in zip(over_numbers, filled, strict=True)
        )
    )


def _holds_numbers(rows: Sequence[Sequence[str]], index: int) -> bool:
    cells = [row[index] for row in rows if index < len(row) and row[index]]
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def without_totals(rows: Iterable[Row]) -> Iterator[Row]:
    """A total has that word and otherwise only numbers. It ends the table, or lacks a cell of the row above.

    So a firm that is called Total stays, unless it is last in a table of names and numbers alone.
    """
    above: list[str] = []
    held: list[Row] = []  # Totals, if no record follows.
    for row in rows:
        if not above or not _reads_as_total(cells := row[1]):
            if held:
                yield from held
                held = []
            yield row
            above = row[1]
        elif sum(map(bool, cells)) >= sum(map(bool, above)):
            held.append(row)


def _reads_as_total(cells: Sequence[str]) -> bool:
    if not _TOTAL_LABEL.fullmatch(cells[0] or next(filter(None, cells), "")):
        return False
    _, *rest = filter(None, cells)
    return bool(rest) and all(map(_NUMBER.fullmatch, rest))
