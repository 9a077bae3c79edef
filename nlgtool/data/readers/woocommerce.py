"""WooCommerce's export, in which each variation has a row that names its product, anywhere in the file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from nlgtool.data.readers.grid import Grid, Row
from nlgtool.data.readers.shop import (
    Cells,
    Columns,
    Product,
    column_fact,
    numbered_groups,
    option_facts,
    unit_in,
)
from nlgtool.data.record import Fact, field_name

_VARIATION = regex.compile(r"(?:subscription_)?variation\b")
_TYPE = regex.compile(r"(?:simple|variable|variation|grouped|external)(?:, ?(?:downloadable|virtual))*")
_ATTRIBUTE_COLUMNS = 4  # Name, values, visible and global. A download has fewer.
_INHERITED = "parent"  # As a variation's tax class.
_ESCAPE = regex.compile(r"\\\\n|\\n|^'(?=[-+=@])")
_UNESCAPED = {r"\\n": r"\n", r"\n": "\n", "'": ""}


def woocommerce_products(grid: Grid, columns: Columns, dropped: set[int]) -> Iterator[Product] | None:
    kind = _type_column(grid)
    return None if kind is None else _products(grid, kind, columns, dropped)


def _type_column(grid: Grid) -> int | None:
    """A shop in another language translates the headings, but not their order or the types."""
    names = list(map(field_name, grid.header))
    if {"type", "parent", "sku"} <= set(names):
        kind = names.index("type")
        return kind if any(_TYPE.fullmatch(cells[kind]) for cells in grid.sample) else None
    is_typed = names[0] == "id" and names[2:] and all(_TYPE.fullmatch(cells[1]) for cells in grid.sample)
    return 1 if is_typed else None


def _products(grid: Grid, kind: int, columns: Columns, dropped: set[int]) -> Iterator[Product]:
    rows = [
        (line, [_ESCAPE.sub(lambda mark: _UNESCAPED[mark[0]], c) for c in cells]) for line, cells in grid.rows
    ]
    link, parents = _parents(grid, kind, rows)
    variations: dict[int, list[Cells]] = defaultdict(list)
    for line, cells in rows:
        if line in parents:
            variations[parents[line]].append(cells)
    attributes = [
        group
        for group in numbered_groups(grid.header)
        if len(group) >= _ATTRIBUTE_COLUMNS or field_name(grid.header[group[0]]).startswith("attribute")
    ]
    # A column to drop keeps its heading, by which it is dropped later.
    options = {group[1]: group[0] for group in attributes if dropped.isdisjoint(group[:2])}
    unused = {link, *(at for group in attributes for at in (group[0], *group[2:]))}
    columns = [one for one in columns if one[0] not in unused]
    for line, cells in rows:
        if line not in parents:
            yield Product(line, cells, _facts(cells, variations[line], columns, options, grid.header))


def _parents(grid: Grid, kind: int, rows: Sequence[Row]) -> tuple[int | None, dict[int, int]]:
    """The column that gives a variation's product by id or SKU, and that product's line for each one's."""
    id, sku = grid.find("id"), grid.find("sku")
    variations = [row for row in rows if _VARIATION.match(row[1][kind])]
    lines = {
        name: line
        for line, cells in rows
        if cells[kind].startswith("variable")
        for name in (cells[kind + 1 if sku is None else sku], "" if id is None else _link_to(cells[id]))
        if name
    }
    if (link := grid.find("parent")) is None:
        others = reversed(range(kind + 2, len(grid.header)))
        link = next((at for at in others if any(cells[at] in lines for _, cells in variations)), None)
    if link is None:
        return None, {}
    return link, {line: lines[cells[link]] for line, cells in variations if cells[link] in lines}


def _link_to(id: str) -> str:
    return f"id:{id.removesuffix('.0')}"  # A data frame may have saved it as a float.


def _facts(
    own: Cells, variations: Sequence[Cells], columns: Columns, options: dict[int, int], header: Cells
) -> Iterator[Fact]:
    """A product's own cell stands, unless it is a measure or empty. Then its variations must agree."""
    for index, key in columns:
        if index in options:
            values = (value.strip().replace(r"\,", ",") for value in regex.split(r"(?<!\\),", own[index]))
            yield from option_facts(own[options[index]], values, header)
        elif own[index] and not (variations and unit_in(key)):
            yield column_fact(key, own[index])
        elif len(agreed := {cells[index] or own[index] for cells in variations} - {_INHERITED}) == 1:
            yield column_fact(key, agreed.pop())
