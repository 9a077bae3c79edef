"""RNNLG's JSON list of `[dialogue act, reference, a baseline's output]`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import regex

from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import Fact, Record, make_record
from nlgtool.errors import UserError
from nlgtool.files import read_lines

_ACT = regex.compile(r"\s*([^()]+)\((.*)\)\s*", regex.DOTALL)
_SLOT = regex.compile(r"""([^=;]+)(?:=\s*(?:'(.*?)'(?=\s*(?:;|$))|"(.*?)"(?=\s*(?:;|$))|([^;]*)))?""")
_SPLIT_SUFFIX = regex.compile(r"(\w+) -(s|ly|er)\b")
_IRREGULAR = {("child", "s"): "children", ("true", "ly"): "truly"}


def read_rnnlg(path: Path, options: ReadOptions) -> Iterator[Record]:
    lines = (line for line in read_lines(path, options.encoding) if not line.startswith("#"))
    try:
        entries = msgspec.json.decode("".join(lines), type=list[list[str]])
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: not RNNLG's JSON list of [act, reference] ({error})") from error
    for number, entry in enumerate(entries, 1):
        with located(path, number, "entry"):
            if not entry or not (act := _ACT.fullmatch(entry[0])):
                raise UserError("expected a dialogue act such as act(key='value';key=value)")
            facts = [Fact(key, _joined("".join(value))) for key, *value in _SLOT.findall(act[2])]
            record = make_record(number, facts, act[1], map(_joined, entry[1:2]))
        yield record


def _joined(text: str) -> str:
    return _SPLIT_SUFFIX.sub(lambda match: _inflected(*match.groups()), text)


def _inflected(stem: str, suffix: str) -> str:
    if (stem, suffix) in _IRREGULAR:
        return _IRREGULAR[stem, suffix]
    if suffix == "s" and regex.search(r"[^aeiou]y$", stem):
        return f"{stem[:-1]}ies"
    return f"{stem}es" if suffix == "s" and stem.endswith(("ch", "sh", "s", "x")) else stem + suffix
