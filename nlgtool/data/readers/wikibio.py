"""WikiBio's infoboxes: `X.box` beside `X.sent` and `X.nb`, or beside `X.summary`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, repeat
from pathlib import Path

from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import Record, make_record
from nlgtool.errors import UserError
from nlgtool.files import read_lines
from nlgtool.observer import counted

_BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}
_BRACKET = re.compile("-(?i:[lr][rsc]b)-")


def read_wikibio(path: Path, options: ReadOptions) -> Iterator[Record]:
    texts = _first_sentences(path, options.encoding)
    remaining = repeat("") if texts is None else texts
    number = 0
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        text = next(remaining, None)
        if not text and not line.strip():
            continue
        with located(path, number):
            if text is None:
                raise UserError(f"there are more infoboxes than the {number - 1} texts beside them")
            record = make_record(number, _infobox(_with_brackets(line)), "", [_with_brackets(text)])
        yield record
    if texts is not None and any(map(str.strip, texts)):
        raise UserError(f"{path}: there are more texts than its {counted(number, 'infobox', 'infoboxes')}")


def _infobox(line: str) -> list[tuple[str, str, str]]:
    fields: list[tuple[str, list[str]]] = []
    last = None
    for cell in filter(None, map(str.strip, line.split("\t"))):
        label, colon, word = cell.partition(":")
        if not colon:
            raise UserError(f"expected field_1:word, not '{cell[:40]}'")
        if word != "<none>" and (key := _key(label)):
            if key != last:
                fields.append((last := key, []))
            fields[-1][1].append(word)
    return [(key, " ".join(filter(None, words)), "") for key, words in fields]


@lru_cache(maxsize=1 << 16)
def _key(label: str) -> str:
    key, _, position = label.rpartition("_")
    return (key if position.isdecimal() else label).strip()


def _first_sentences(box: Path, encoding: str | None) -> Iterator[str] | None:
    if summary := _beside(box, ".summary"):
        return read_lines(summary, encoding)
    sentences, counts = _beside(box, ".sent"), _beside(box, ".nb")
    if sentences and not counts:
        raise UserError(f"{sentences}: the .nb file that counts each article's sentences is missing")
    return _openings(sentences, counts, encoding) if sentences and counts else None


def _openings(sentences: Path, counts: Path, encoding: str | None) -> Iterator[str]:
    lines = read_lines(sentences, encoding)
    for number, count in enumerate(map(str.strip, read_lines(counts, encoding)), 1):
        if not count:
            continue
        if not count.isdecimal() or len(article := list(islice(lines, int(count)))) < int(count):
            raise UserError(f"{counts}, line {number}: '{count[:20]}' does not match {sentences}")
        yield article[0] if article else ""


def _beside(box: Path, suffix: str) -> Path | None:
    plain = box.with_name(box.name.removesuffix(".gz")).with_suffix(suffix)
    return next((path for path in (plain, Path(f"{plain}.gz")) if path.exists()), None)


def _with_brackets(text: str) -> str:
    return _BRACKET.sub(lambda match: _BRACKETS[match[0].lower()], text)
