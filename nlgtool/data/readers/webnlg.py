"""The WebNLG challenge's XML: one file, or every file in a folder."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import Fact, Record, make_record
from nlgtool.errors import UserError
from nlgtool.files import open_bytes, suffix_of


def read_webnlg(path: Path, options: ReadOptions) -> Iterator[Record]:
    files = sorted(file for file in path.rglob("*") if suffix_of(file) == ".xml") if path.is_dir() else [path]
    if not files:
        raise UserError(f"{path}: this folder holds neither prepared data nor XML files")
    entries = ((file, *entry) for file in files for entry in enumerate(_entries(file), 1))
    for count, (file, number, entry) in enumerate(entries, 1):
        with located(file, number, "entry"):
            facts = [_triple(element.text or "") for element in entry.iter("mtriple")]
            texts = [lex.findtext("text") or lex.text or "" for lex in entry.iter("lex")]
            record = make_record(count, facts, "", texts)
        yield record


def _entries(file: Path) -> list[ElementTree.Element]:
    with open_bytes(file) as stream:
        try:
            return list(ElementTree.parse(stream).iter("entry"))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise UserError(f"{file}: not well-formed XML: {error}") from error


def _triple(text: str) -> Fact:
    parts = [part.replace("_", " ").strip() for part in text.split(" | ", 2)]
    if len(parts) != 3:
        raise UserError(f"expected 'subject | predicate | object', not '{text[:60]}'")
    subject, key, value = (part[1:-1] if part[:1] == part[-1:] == '"' else part for part in parts)
    return Fact(key, value, subject)
