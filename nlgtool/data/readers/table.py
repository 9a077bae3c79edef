"""Tables with a column for each field, and E2E's tables of meaning representations."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import msgspec
import regex

from nlgtool.data.readers.grid import Grid, read_grid
from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import Fact, Record, make_record
from nlgtool.errors import UserError

Rows = Iterator[tuple[Record, Sequence[str]]]  # Each input, apart from its texts.

_ACT = regex.compile(r"([^\[\]()]+)\((.*)\)", regex.DOTALL)
_SLOT = regex.compile(r"\s*([^\[\],]+)\[(.*?)\]\s*(?:[,;](?=[^\[\],]+\[)|[,;]?\s*$)", regex.DOTALL)


def read_table(path: Path, options: ReadOptions) -> Iterator[Record]:
    """Read either layout. Unless a format is given, a column named `mr` means E2E's."""
    grid = read_grid(path, options.encoding)
    for name in options.named_columns():
        if name not in options.remembered:
            grid.column(name)
    is_e2e = options.format == "e2e" or (options.format is None and grid.find("mr") is not None)
    return _meaning_representations(grid, options) if is_e2e else _columns(grid, options)


def _columns(grid: Grid, options: ReadOptions) -> Iterator[Record]:
    text, id = grid.find(options.text_column or "text"), grid.find(options.id_column or "id")
    fields = [(index, key) for index, key in enumerate(grid.header) if key and index not in (text, id)]
    for count, (line, cells) in enumerate(grid.rows, 1):
        with located(grid.path, line):
            facts = (Fact(key, cells[index]) for index, key in fields)
            references = [] if text is None else [cells[text]]
            record = make_record(count if id is None else cells[id] or count, facts, "", references)
        yield record


def _meaning_representations(grid: Grid, options: ReadOptions) -> Iterator[Record]:
    """Rows with one `mr` are one record, if there are references and no ids to tell them apart."""
    mr, id = grid.column("mr"), grid.find(options.id_column or "id")
    text = grid.find(options.text_column or "ref", "ref", "text")

    def rows() -> Rows:
        for line, cells in grid.rows:
            with located(grid.path, line):
                act, facts = parse_meaning_representation(cells[mr])
                record = make_record(
                    "" if id is None else cells[id], facts, act, [] if text is None else [cells[text]]
                )
            yield msgspec.structs.replace(record, references=()), record.references

    merged = (
        rows() if text is None else _merge_neighbours(rows()) if options.streaming else _merge_all(rows())
    )
    for number, (record, texts) in enumerate(merged, 1):
        yield msgspec.structs.replace(record, id=record.id or number, references=tuple(texts))


def _merge_neighbours(rows: Rows) -> Rows:
    for record, group in groupby(rows, key=lambda row: row[0]):
        yield record, [text for _, texts in group for text in texts]


def _merge_all(rows: Rows) -> Rows:
    merged: dict[Record, list[str]] = {}
    for record, texts in rows:
        merged.setdefault(record, []).extend(texts)
    yield from merged.items()


def parse_meaning_representation(text: str) -> tuple[str, list[Fact]]:
    """The act and facts of `key[value], key[value]` or `act(key[value])`."""
    wrapped = _ACT.fullmatch(text)
    act, body = (wrapped[1], wrapped[2].strip()) if wrapped else ("", text)
    if act and "[" not in body and "=" not in body:
        return act, [Fact(key, "") for key in body.split(",") if key.strip()]
    facts, position = [], 0
    while position < len(body):
        if not (slot := _SLOT.match(body, position)):
            raise UserError(f"expected key[value] at '{body[position:].strip()[:40]}'")
        if regex.search(r"^[^\[]*\].*\[|\[[^\]]*$", slot[2]):
            raise UserError(f"a bracket or comma is missing in '{slot[0].strip()[:60]}'")
        facts.append(Fact(slot[1], slot[2]))
        position = slot.end()
    return act, facts
