"""Running text for language models: plain lines, or CoNLL-U's sentences with their own tokens and tags."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nlgtool.data.readers.options import TEXT_FORMATS, ReadOptions
from nlgtool.errors import UserError
from nlgtool.files import read_lines, suffix_of

_BY_SUFFIX = {".txt": "text", ".text": "text", ".tokens": "text", ".conllu": "conllu"}
_COLUMNS, _FORM, _TAG = 10, 1, {"upos": 3, "xpos": 4}


class Line(NamedTuple):
    text: str  # With single spaces.
    tags: list[str] | None = None  # One for each spaced word.


def text_format(path: Path | None, options: ReadOptions) -> str | None:
    """`text` or `conllu`, or None for a file of records."""
    if options.format:
        return options.format if options.format in TEXT_FORMATS else None
    return _BY_SUFFIX.get(suffix_of(path)) if path else None


def line_of(text: str) -> Line:
    return Line(" ".join(text.split()))


def read_text(path: Path, encoding: str | None = None) -> Iterator[Line]:
    return map(line_of, read_lines(path, encoding))


def read_conllu(path: Path, encoding: str | None, tagset: str) -> Iterator[Line]:
    words: list[list[str]] = []
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if words and (not line or cells[0] == "1"):
            yield _sentence(words, tagset)
            words = []
        if not line or line.startswith("#"):
            continue
        if len(cells) != _COLUMNS or not cells[0][:1].isdecimal() or not cells[_FORM]:
            raise UserError(
                f"{path}, line {number}: a word in CoNLL-U has {_COLUMNS} columns, parted by tabs"
            )
        if cells[0].isdecimal():  # Not a range of words, nor an empty node.
            words.append(cells)
    if words:
        yield _sentence(words, tagset)


def _sentence(words: list[list[str]], tagset: str) -> Line:
    forms = ("_".join(cells[_FORM].split()) for cells in words)
    return Line(" ".join(forms), [cells[_TAG[tagset]] or "_" for cells in words])
