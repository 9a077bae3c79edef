"""Records as objects: JSON Lines, which is the native format, a JSON array, or Parquet."""

import json
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import regex

from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.readers.research import in_native_layout
from nlgtool.data.readers.rnnlg import read_rnnlg
from nlgtool.data.record import Record, facts_from, field_name, make_record
from nlgtool.errors import UserError
from nlgtool.files import read_lines


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise UserError("a key stands twice in one object. Give it a list of values instead")
    return unique


# Decimals stay as typed: 3.10 is not 3.1.
_DECODER = json.JSONDecoder(parse_float=str, object_pairs_hook=_without_repeats)


def _cause(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "too large or too deeply nested"
    found = error.doc[error.pos :][:20].partition("\n")[0].strip()
    return f"{error.msg.removesuffix(' at')} at '{found}'" if found else error.msg


def json_objects(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            with located(path, number):
                try:
                    value = _DECODER.decode(line)
                except (ValueError, RecursionError) as error:
                    raise UserError(
                        f"not JSON ({_cause(error)}). Each line must hold one whole object"
                    ) from error
                if not isinstance(value, dict):
                    raise UserError("each line must hold one JSON object")
            yield number, value


def read_jsonl(path: Path, options: ReadOptions) -> Iterator[Record]:
    for count, (number, value) in enumerate(json_objects(path, read_lines(path, options.encoding)), 1):
        with located(path, number):
            record = record_from(value, count, options)
        yield record


def read_json_array(path: Path, options: ReadOptions) -> Iterator[Record]:
    """A list of objects, each like a line of JSON Lines. RNNLG's files are lists of lists."""
    text = "".join(read_lines(path, options.encoding))
    if regex.match(r"(?:\s*#.*\n)*\s*\[\s*\[", text):
        return read_rnnlg(path, options)
    if not text.strip():
        raise UserError(f"{path}: the file is empty")
    try:
        with located(path, 1):
            values = _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":
            return read_jsonl(path, options)
        if isinstance(error, json.JSONDecodeError):
            raise UserError(f"{path}, line {error.lineno}: not JSON ({_cause(error)})") from error
        raise UserError(f"{path}: not JSON ({_cause(error)})") from error
    return _records(path, values if isinstance(values, list) else [values], options)


def read_parquet(path: Path, options: ReadOptions) -> Iterator[Record]:
    from nlgtool.data.readers.parquet import parquet_rows  # pyarrow is slow to import.

    return _records(path, parquet_rows(path, options), options)


def _records(path: Path, values: Iterable[Any], options: ReadOptions) -> Iterator[Record]:
    for number, value in enumerate(values, 1):
        with located(path, number, "record"):
            if not isinstance(value, Mapping):
                raise UserError("each record must be an object")
            record = record_from(value, number, options)
        yield record


def record_from(value: Mapping[str, Any], number: int, options: ReadOptions) -> Record:
    """Read an object in the native layout, or a flat one like a table's row."""
    rest = dict(in_native_layout(value))
    keys = {field_name(str(key)): key for key in rest}

    def take(name: str) -> Any:
        found = rest.pop(keys.get(field_name(name), ""), None)
        return None if found != found else found  # NaN is an empty cell.

    id_name = next((name for name in options.id_names if field_name(name) in keys), "id")
    id, act = take(id_name), take("act") or ""
    texts = [*_texts(take("references")), *_texts(take(options.text_column or "text"))]
    if not isinstance(id, str | int | None) or not isinstance(act, str):
        raise UserError("'id' must be text or a whole number, and 'act' must be text")
    fields = (take("fields") or {}) if "fields" in keys else rest
    if "fields" in keys:  # Other keys are the user's own notes, unless misspelt.
        for key in rest:
            if nearest := get_close_matches(str(key), ("references", "text"), n=1, cutoff=0.85):
                raise UserError(f"unknown key '{key}'. Did you mean '{nearest[0]}'?")
    is_asked_for = options.id_column and options.id_column not in options.remembered
    if is_asked_for and (id is None or id_name != options.id_column):
        raise UserError(f"there is no '{options.id_column}' to take the id from")
    return make_record(number if id in (None, "") else id, facts_from(fields), act, texts, options.for_audit)


def _texts(value: object) -> list[str]:
    texts: list[Any] = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise UserError("a reference must be text")
    return texts
