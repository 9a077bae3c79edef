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
            facts = [triple_of(element.text or "") for element in entry.iter("mtriple")]
            texts = [lex.findtext("text") or lex.text or "" for lex in _in_one_language(entry, options.lang)]
            record = make_record(count, facts, "", texts)
        yield record


def _in_one_language(entry: ElementTree.Element, lang: str | None) -> list[ElementTree.Element]:
    texts = list(entry.iter("lex"))
    languages = sorted({language for text in texts if (language := text.get("lang"))})
    wanted = (lang or "").lower()[:2]
    if len(languages) > 1 and wanted not in languages:
        raise UserError(f"it has texts in several languages. Choose one with --lang {'|'.join(languages)}")
    return [text for text in texts if len(languages) < 2 or text.get("lang") == wanted]


def _entries(file: Path) -> list[ElementTree.Element]:
    with open_bytes(file) as stream:
        try:
            return list(ElementTree.parse(stream).iter("entry"))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise UserError(f"{file}: not well-formed XML: {error}") from error


def triple_of(text: str) -> Fact:
    parts = [part.replace("_", " ").strip() for part in text.split(" | ", 2)]
    if len(parts) != 3:
        raise UserError(f"expected 'subject | predicate | object', not '{text[:60]}'")
    subject, key, value = (part[1:-1] if part[:1] == part[-1:] == '"' else part for part in parts)
    return Fact(key, value, subject)
