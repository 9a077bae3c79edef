"""Shopify's export, in which a product goes on with a row for each further variant or image."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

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

_HANDLE, _TITLE = ("handle", "url handle"), ("title", "name")
_STAND_IN = "title"  # The one option of a product that has none.
# The unit that the shop's pages convert to. The weight itself is in grams.
_DISPLAY_UNIT = ("variant weight unit", "weight unit for display")


class _Layout(NamedTuple):
    header: Cells
    handle: int
    title: int
    columns: Columns
    options: dict[int, int]  # For a column of an option's values, the one that says which option it is.

    def groups(self, rows: Iterable[Row], text: int | None) -> Iterator[tuple[Row, list[Cells]]]:
        """Each first row, with the cells of those after it that have its handle and no title or text."""
        first, variants = None, list[Cells]()
        for line, cells in rows:
            is_new = cells[self.title] or (text is not None and cells[text])
            if first and not is_new and cells[self.handle] and cells[self.handle] == first[1][self.handle]:
                variants.append(cells)
                continue
            if first:
                yield first, variants
            first, variants = (line, cells), []
        if first:
            yield first, variants

    def facts(self, first: Cells, variants: Sequence[Cells]) -> Iterator[Fact]:
        """An option has all its values. Any other column is a fact only if the rows agree on it."""
        for index, key in self.columns:
            values = list(dict.fromkeys(filter(None, (cells[index] for cells in (first, *variants)))))
            if index in self.options:
                name = first[self.options[index]]
                if len(values) > 1 or field_name(name) not in (
                    _STAND_IN,
                    field_name(self.header[self.title]),
                ):
                    yield from option_facts(name, values, self.header)
            elif len(values) == 1 and first[index] and index not in self.options.values():
                yield column_fact(key, first[index])


def shopify_products(
    grid: Grid, columns: Columns, text: int | None, dropped: set[int]
) -> Iterator[Product] | None:
    names = list(map(field_name, grid.header))
    handle, title = (
        next((at for at, name in enumerate(names) if name in own), None) for own in (_HANDLE, _TITLE)
    )
    if handle is None or title is None:
        return None
    if "g" in map(unit_in, grid.header):
        columns = [(at, key) for at, key in columns if names[at] not in _DISPLAY_UNIT]
    pairs = [group[:2] for group in numbered_groups(grid.header)]
    # A column to drop keeps its heading, by which it is dropped later.
    options = {value: name for name, value in pairs if dropped.isdisjoint((name, value))}
    unvalued = {name for name, value in pairs if value in dropped}
    layout = _Layout(grid.header, handle, title, [one for one in columns if one[0] not in unvalued], options)
    return (
        Product(line, cells, layout.facts(cells, variants))
        for (line, cells), variants in layout.groups(grid.rows, text)
    )
