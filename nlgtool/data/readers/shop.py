"""A shop's export, in which a product goes on with a row for each further variant or image."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from nlgtool.data.readers.grid import Row
from nlgtool.data.record import Fact, field_name

_HANDLE, _TITLE = ("handle", "url handle"), ("title", "name")
_NUMBERED = regex.compile(r"(\D+\d+)\W+\w.*")
Cells = Sequence[str]
Columns = Sequence[tuple[int, str]]  # The place and heading of each that holds a field.


class Shop(NamedTuple):
    handle: int
    title: int
    columns: Columns
    options: dict[int, int]  # For a column of an option's values, the one that says which option it is.

    def products(self, rows: Iterable[Row], text: int | None) -> Iterator[tuple[Row, list[Cells]]]:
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
        headings = {field_name(key) for _, key in self.columns}
        for index, key in self.columns:
            values = list(dict.fromkeys(filter(None, (cells[index].strip() for cells in (first, *variants)))))
            if index in self.options:
                option = first[self.options[index]].strip()
                # A product without options has a stand-in, named after one of the columns.
                if option and field_name(option) not in headings:
                    yield from (Fact(option, value) for value in values)
            elif len(values) == 1 and first[index] and index not in self.options.values():
                yield Fact(key, first[index])


def shop_layout(header: Cells, columns: Columns, dropped: Iterable[str]) -> Shop | None:
    names = list(map(field_name, header))
    handle, title = (
        next((at for at, name in enumerate(names) if name in own), None) for own in (_HANDLE, _TITLE)
    )
    if handle is None or title is None:
        return None
    unwanted = set(map(field_name, dropped))
    options = {value: name for name, value in _numbered_pairs(names) if names[name] not in unwanted}
    return Shop(handle, title, [one for one in columns if field_name(one[1]) not in unwanted], options)


def _numbered_pairs(names: Cells) -> Iterator[tuple[int, int]]:
    """The first two of each run of columns whose headings start alike, up to a number."""
    stems = [match[1] if (match := _NUMBERED.fullmatch(name)) else "" for name in names]
    for stem, run in groupby(range(len(names)), key=stems.__getitem__):
        if stem and len(places := list(run)) > 1:
            yield places[0], places[1]
