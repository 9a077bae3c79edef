"""What shops' exports share: products of several rows, options in pairs of columns, and units in headings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import msgspec
import regex

from nlgtool.data.record import Fact, field_name

Cells = Sequence[str]
Columns = Sequence[tuple[int, str]]  # The place and heading of each that holds a field.

_NUMBERED = regex.compile(r"(\D+\d+)\W+(\w+).*")
_ORDER = {"name": -1, "value": 0}
_UNIT = regex.compile(r"(?:\b(g)rams\)?|\((k?g|lbs|oz|[cm]?m|in|yd)\))$", regex.IGNORECASE)
_AMOUNT = regex.compile(r"[\d.,]*\d(?:[eE][-+]\d+)?")


class Product(msgspec.Struct, frozen=True):
    """Its first row, and the facts of all its rows."""

    line: int
    cells: Cells
    facts: Iterable[tuple[str, str, str]]


def numbered_groups(header: Cells) -> list[list[int]]:
    """Columns whose headings start alike, up to a number. A name and a value come first, if so called."""
    groups = defaultdict[str, list[tuple[int, int]]](list)
    for index, heading in enumerate(header):
        if match := _NUMBERED.fullmatch(field_name(heading)):
            groups[match[1]].append((_ORDER.get(match[2], 1), index))
    return [[index for _, index in sorted(group)] for group in groups.values() if len(group) > 1]


def option_facts(name: str, values: Iterable[str], header: Cells) -> list[Fact]:
    """An option that has a column's name is a field of its own, since it means something else."""
    key = f"{name} option" if field_name(name) in map(field_name, header) else name
    return [Fact(key, value) for value in values] if name else []


@lru_cache(maxsize=1 << 10)
def unit_in(heading: str) -> str:
    return (match[1] or match[2]).lower() if (match := _UNIT.search(field_name(heading))) else ""


def column_fact(heading: str, cell: str) -> Fact:
    """A weight or a length takes the unit that its heading names."""
    if (unit := unit_in(heading)) and _AMOUNT.fullmatch(cell):
        return Fact(heading, f"{'' if cell[0].isdecimal() else '0'}{cell} {unit}")
    return Fact(heading, cell)
