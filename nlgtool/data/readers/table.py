"""Tables with a column for each field, and E2E's tables of meaning representations."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
import regex

from nlgtool.data.readers.grid import ROW_NUMBERS, Grid, read_grid
from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.readers.shop import Columns, Product
from nlgtool.data.readers.shopify import shopify_products
from nlgtool.data.readers.woocommerce import woocommerce_products
from nlgtool.data.record import Fact, Record, field_name, make_record
from nlgtool.errors import UserError

RecordsWithLines = Iterator[tuple[Record, list[int]]]  # Each record, with the lines on which its rows start.
ADDED_COLUMNS = ("generated_text", "confidence", "missing", "unsupported", "findings")
OURS = "nlgtool_"  # Before an added column's name, if the user has a column of that name.
AUDIT_COLUMNS = ("audit_risk", "audit_findings", "audit_checks")

_VARIANT = regex.compile(rf"{ADDED_COLUMNS[0]}_\d+")
_ACT = regex.compile(r"([^\[\]()]+)\((.*)\)", regex.DOTALL)
_SLOT = regex.compile(r"\s*([^\[\],]+)\[(.*?)\]\s*(?:[,;](?=[^\[\],]+\[)|[,;]?\s*$)", regex.DOTALL)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST_OF_TEXTS = regex.compile(rf"\[\s*(?:({_QUOTED})[\s,]*)*\]", regex.DOTALL)


class _ParsedRow(NamedTuple):
    record: Record  # Without its texts.
    texts: Sequence[str]
    line: int


def read_table(path: Path, options: ReadOptions) -> Iterator[Record]:
    return (record for record, _ in table_entries(read_grid(path, options), options))


def table_entries(grid: Grid, options: ReadOptions, needs_facts: bool = True) -> RecordsWithLines:
    """Read either layout. Unless a format is given, a column named `mr` means E2E's."""
    for name in options.named_columns():
        if name not in options.remembered:
            grid.column(name)
    is_e2e = options.format == "e2e" or (options.format is None and grid.find("mr") is not None)
    return _meaning_representations(grid, options) if is_e2e else _columns(grid, options, needs_facts)


def added_columns(header: Sequence[str], added: Sequence[str]) -> dict[str, int]:
    """Where the columns stand that a command once added. They have exact names, and follow the first."""
    found = dict[str, int]()
    for name in added:
        first = found.get(added[0], 0)
        spellings = (OURS + name, f"generated_{name}", name)
        if own := next((one for one in spellings if one in header[first:]), None):
            found[name] = header.index(own, first)
        elif not found:
            break
    return found


def _columns(grid: Grid, options: ReadOptions, needs_facts: bool) -> RecordsWithLines:
    text, id = grid.find(options.text_column or "text"), grid.find(*options.id_names)
    listed = grid.find("references") if text is None and not options.text_column else None
    ours = (added_columns(grid.header, added).values() for added in (ADDED_COLUMNS, AUDIT_COLUMNS))
    variants = (at for at, name in enumerate(grid.header) if _VARIANT.fullmatch(name))
    others = {text, listed, id, grid.find(ROW_NUMBERS)}.union(*ours, variants)
    fields = [(index, key) for index, key in enumerate(grid.header) if key and index not in others]
    dropped = {index for index, key in fields if field_name(key) in map(field_name, options.drop_columns)}
    products = (
        shopify_products(grid, fields, text, dropped)
        or woocommerce_products(grid, fields, dropped)
        or _plain_products(grid, fields if needs_facts else ())
    )
    units = tuple(grid.units.items()) if options.for_audit else ()
    for count, product in enumerate(products, 1):
        cells, line = product.cells, product.line
        with located(grid.path, line):
            references = (
                [cells[text]] if text is not None else [] if listed is None else texts_in_cell(cells[listed])
            )
            own_id = count if id is None else cells[id] or count
            record = make_record(own_id, product.facts, "", references, options.for_audit)
        yield msgspec.structs.replace(record, units=units) if units else record, [line]


def _plain_products(grid: Grid, fields: Columns) -> Iterator[Product]:
    return (Product(line, cells, [(key, cells[at], "") for at, key in fields]) for line, cells in grid.rows)


def texts_in_cell(cell: str) -> list[str]:
    """One text, or those of a list as JSON, Python or NumPy prints it."""
    if not (listed := _LIST_OF_TEXTS.fullmatch(cell)):
        return [cell]
    try:
        return [ast.literal_eval(quoted.replace("\n", "\\n")) for quoted in listed.captures(1)]
    except (SyntaxError, ValueError) as error:
        raise UserError(f"the list of references cannot be read: {error}") from error


def _meaning_representations(grid: Grid, options: ReadOptions) -> RecordsWithLines:
    """Rows with one `mr` are one record, if there are references and no ids to tell them apart."""
    mr, id = grid.column("mr"), grid.find(*options.id_names)
    text = grid.find(options.text_column or "ref", "ref", "text")

    def rows() -> Iterator[_ParsedRow]:
        for line, cells in grid.rows:
            with located(grid.path, line):
                act, facts = parse_meaning_representation(cells[mr])
                references = [] if text is None else [cells[text]]
                record = make_record(
                    "" if id is None else cells[id], facts, act, references, options.for_audit
                )
            yield _ParsedRow(msgspec.structs.replace(record, references=()), record.references, line)

    grouped = _neighbours if options.streaming else _alike
    groups = ([row] for row in rows()) if text is None else grouped(rows())
    for number, group in enumerate(groups, 1):
        record, texts = group[0].record, tuple(text for row in group for text in row.texts)
        lines = [row.line for row in group]
        yield msgspec.structs.replace(record, id=record.id or number, references=texts), lines


def _neighbours(rows: Iterator[_ParsedRow]) -> Iterator[list[_ParsedRow]]:
    return (list(group) for _, group in groupby(rows, key=lambda row: row.record))


def _alike(rows: Iterator[_ParsedRow]) -> Iterator[list[_ParsedRow]]:
    groups: dict[Record, list[_ParsedRow]] = {}
    for row in rows:
        groups.setdefault(row.record, []).append(row)
    yield from groups.values()


@lru_cache(maxsize=256)  # Rows with one `mr` mostly stand together.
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
