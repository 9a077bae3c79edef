"""Generated texts: what `generate` writes, and what `evaluate` reads from any system."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from nlgtool.data.readers.grid import read_grid
from nlgtool.data.readers.jsonl import json_objects
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Record
from nlgtool.errors import UserError
from nlgtool.files import STANDARD_STREAM, read_lines, suffix_of

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_OUTPUT_COLUMNS = ("generated_text", "output", "text")


class TokenTrace(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the model made of one token. `start` and `end` place it in the text."""

    text: str
    start: int
    end: int
    probability: float
    confidence: float
    attention_score: float | None = None
    base_probability: float | None = None
    copy_share: float | None = None
    source_field: str | None = None
    keep_probability: float | None = None


class Candidate(msgspec.Struct, frozen=True):
    text: str
    score: float
    missing: list[str]
    unsupported: list[str]


class Output(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str | int
    text: str
    confidence: float
    missing: list[str]
    unsupported: list[str]
    truncated: bool = False
    candidates: list[Candidate] | None = None
    tokens: list[TokenTrace] | None = None

    @property
    def flagged(self) -> bool:
        return bool(self.missing or self.unsupported or self.truncated)


def read_outputs(
    path: Path, records: Sequence[Record], column: str | None = None, encoding: str | None = None
) -> list[str]:
    """A system's text for each record: by id where both sides have their own, otherwise in order."""
    pairs = _ids_and_texts(path, column, encoding)
    while len(pairs) > len(records) and pairs[-1] == (None, ""):
        pairs.pop()
    if len(pairs) != len(records):
        raise UserError(f"{path}: {len(pairs):,} outputs for {len(records):,} records")
    for number, (_, text) in enumerate(pairs, 1):
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(f"{path}, output {number}: longer than {MAX_TEXT_CHARACTERS:,} characters")
    wanted, given = [str(record.id) for record in records], [id for id, _ in pairs]
    numbers = [str(number) for number in range(1, len(records) + 1)]
    if None in given or (set(given) != set(wanted) and numbers in (wanted, given)):
        return [text for _, text in pairs]
    by_id = dict(pairs)
    if unmatched := [id for id in wanted if id not in by_id]:
        raise UserError(f"{path}: no output has the id '{unmatched[0]}'")
    return [by_id[id] for id in wanted]


def _ids_and_texts(path: Path, column: str | None, encoding: str | None) -> list[tuple[str | None, str]]:
    if suffix_of(path) in TABLE_SUFFIXES:
        grid = read_grid(path, encoding)
        column = column or next((name for name in _OUTPUT_COLUMNS if grid.find(name) is not None), None)
        if column is None:
            raise UserError(f"{path}: name the column of outputs with --output-column")
        text, id = grid.column(column), grid.find("id")
        return [(None if id is None else cells[id], cells[text]) for _, cells in grid.rows]
    if suffix_of(path) not in (".jsonl", ".ndjson", ".json") and path != STANDARD_STREAM:
        lines = [line.strip() for line in read_lines(path, encoding)]
        if not lines or not lines[0].startswith('{"id":'):
            return [(None, line) for line in lines]
    pairs: list[tuple[str | None, str]] = []
    for number, line in json_objects(path, encoding):
        if not isinstance(output := line.get(column or "text"), str):
            raise UserError(f"{path}, line {number}: no text under '{column or 'text'}'")
        pairs.append((str(line["id"]) if "id" in line else None, output))
    return pairs
