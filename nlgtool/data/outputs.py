"""Generated texts: what `generate` writes, and what `evaluate` reads from any system."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.data.readers.grid import read_grid
from nlgtool.data.readers.jsonl import json_objects
from nlgtool.data.readers.options import ReadOptions
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Record
from nlgtool.data.sheets import TABLE_SUFFIXES, unguarded
from nlgtool.errors import UserError
from nlgtool.files import read_lines, suffix_of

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
    tag: str | None = None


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
    # Reasons to distrust a text that the audit may pass.
    truncated: bool = False
    garbled: bool = False
    lacking: list[str] = []
    candidates: list[Candidate] | None = None
    tokens: list[TokenTrace] | None = None
    continuation: str | None = None  # What a language model added to its prompt.

    @property
    def flagged(self) -> bool:
        return bool(self.missing or self.unsupported or self.truncated or self.garbled or self.lacking)


class Given(msgspec.Struct, frozen=True):
    """Any system's text, with the verdict and trace that came with it."""

    text: str
    missing: list[str] | None = None
    unsupported: list[str] | None = None
    tokens: list[TokenTrace] | None = None


def read_outputs(
    path: Path, records: Sequence[Record], column: str | None = None, read: ReadOptions | None = None
) -> list[Given]:
    """A system's text for each record: by id where both sides have their own, otherwise in order."""
    pairs = _ids_and_texts(path, column, read or ReadOptions())
    while len(pairs) > len(records) and pairs[-1] == (None, Given("")):
        pairs.pop()
    if len(pairs) != len(records):
        raise UserError(f"{path}: {len(pairs):,} outputs for {len(records):,} records")
    for number, (_, given_text) in enumerate(pairs, 1):
        if len(given_text.text) > MAX_TEXT_CHARACTERS:
            raise UserError(f"{path}, output {number}: longer than {MAX_TEXT_CHARACTERS:,} characters")
    wanted, given = [str(record.id) for record in records], [id for id, _ in pairs]
    numbers = [str(number) for number in range(1, len(records) + 1)]
    if repeated := [id for id, count in Counter(given).items() if count > 1 and id is not None]:
        raise UserError(f"{path}: the id '{repeated[0]}' is used twice")
    if None in given or (set(given) != set(wanted) and numbers in (wanted, given)):
        return [text for _, text in pairs]
    by_id = dict(pairs)
    if unmatched := [id for id in wanted if id not in by_id]:
        raise UserError(f"{path}: no output has the id '{unmatched[0]}'")
    return [by_id[id] for id in wanted]


def _ids_and_texts(path: Path, column: str | None, read: ReadOptions) -> list[tuple[str | None, Given]]:
    id_names = [*filter(None, [read.id_column]), "id"]
    if suffix_of(path) in TABLE_SUFFIXES:
        grid = read_grid(path, read.encoding)
        text, id = grid.column(column) if column else grid.find(*_OUTPUT_COLUMNS), grid.find(*id_names)
        if text is None:
            raise UserError(f"{path}: name the column of outputs with --output-column")
        return [
            (None if id is None else cells[id] or None, Given(unguarded(cells[text])))
            for _, cells in grid.rows
        ]
    lines = list(read_lines(path, read.encoding))
    if suffix_of(path) not in (".jsonl", ".ndjson", ".json") and not "".join(lines[:1]).startswith('{"'):
        return [(None, Given(line.strip())) for line in lines]
    pairs: list[tuple[str | None, Given]] = []
    for number, line in json_objects(path, lines):
        if not isinstance(output := line.get(column or "text"), str):
            raise UserError(f"{path}, line {number}: no text under '{column or 'text'}'")
        pairs.append(
            (next((str(line[name]) for name in id_names if name in line), None), _given(output, line))
        )
    return pairs


def _given(text: str, line: dict[str, Any]) -> Given:
    try:
        return msgspec.convert(line | {"text": text}, Given, strict=False)
    except msgspec.ValidationError:  # Another system's keys of the same names.
        return Given(text)
