"""Every reader gives back what was written, and survives damage. NLGTOOL_FUZZ_RUNS asks for a longer run."""

import gzip
import io
import json
import os
import random
import zipfile
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlgtool import Fact, ReadOptions, Record, UserError, read_records
from nlgtool.config import TextSettings
from nlgtool.data.other_outputs import read_outputs
from nlgtool.data.selection import Selection
from nlgtool.data.sheets import delimited, write_table
from nlgtool.data.write_back import write_back
from nlgtool.workflows.inputs import lines_from

RUNS = int(os.environ.get("NLGTOOL_FUZZ_RUNS", "150"))
MARKS = [
    *(bytes([mark]) for mark in b"\"',;\t\n\r[](){}<>&:=_|\\ 0\x00\xff"),
    b"sep=",
    b"\xef\xbb\xbf",
    b"9" * 5000,
    b"[" * 5000,
]


def workbook(facts):
    write_table(stream := io.BytesIO(), Path("a.xlsx"), zip(*(fact[:2] for fact in facts), strict=True))
    return stream.getvalue()


def infobox(facts):
    return "\t".join(
        f"{key}_{n}:{word}" for key, value, _ in facts for n, word in enumerate(value.split(), 1)
    )


WRITERS = {
    "a.jsonl": lambda facts: json.dumps({"id": 1, "fields": {key: [value] for key, value, _ in facts}}),
    "a.csv": lambda facts: "".join(
        f"{delimited(row, ';')}\r\n" for row in zip(*(f[:2] for f in facts), strict=True)
    ),
    "mr.csv": lambda facts: (
        "mr\n" + delimited([", ".join(f"{key}[{value}]" for key, value, _ in facts)], ",")
    ),
    "a.json": lambda facts: json.dumps(
        [["inform(" + ";".join(f"{key}='{value}'" for key, value, _ in facts) + ")"]]
    ),
    "a.box": infobox,
    "a.xml": lambda facts: (
        "<b><entry>"
        + "".join(f"<mtriple>s | {key} | {escape(value)}</mtriple>" for key, value, _ in facts)
        + "</entry></b>"
    ),
    "a.xlsx": workbook,
    "a.jsonl.gz": lambda facts: gzip.compress(WRITERS["a.jsonl"](facts).encode(), mtime=0),
    "a.txt": lambda facts: "\n".join(value for _, value, _ in facts),
    "a.conllu": lambda facts: "\n".join(
        "".join(f"{n}\t{word}\t_\tX\tX\t_\t_\t_\t_\t_\n" for n, word in enumerate(value.split(), 1))
        for _, value, _ in facts
    ),
}
values = st.lists(st.text("aZé河0.,&=%", min_size=1, max_size=5), min_size=1, max_size=3).map(" ".join)


def content(name, facts):
    written = WRITERS[name](facts)
    return written.encode() if isinstance(written, str) else written


def values_in(path):
    if path.suffix in (".txt", ".conllu"):
        return [line.text for line in lines_from(path, ReadOptions(), TextSettings())]
    return [fact.value for record in read_records(path) for fact in record.facts]


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=30)
@given(st.lists(values, min_size=2, max_size=4))
def test_values_come_back_as_they_were_written(tmp_path_factory, name, written):
    path = tmp_path_factory.mktemp("written") / name
    path.write_bytes(content(name, [Fact(key, value) for key, value in zip("bcde", written, strict=False)]))
    assert values_in(path) == written


def damaged(whole, rng):
    parts = bytearray(whole)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(parts) + 1)
        end = start + rng.choice((0, 0, 1, 5))
        parts[start:end] = rng.choice([rng.choice(MARKS), rng.choice(MARKS), b"", parts[start // 2 : end]])
    return bytes(parts)


def damaged_inside(whole, rng):
    source, out = zipfile.ZipFile(io.BytesIO(whole)), io.BytesIO()
    victim = rng.choice([name for name in source.namelist() if "theme" not in name])
    with zipfile.ZipFile(out, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, damaged(source.read(name), rng) if name == victim else source.read(name))
    return out.getvalue()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_records_or_a_message_that_names_it(tmp_path, name):
    rng, path, outcomes = random.Random(0), tmp_path / name, set()
    whole = content(name, [Fact("name", "Café 24"), Fact("area", "河原 町"), Fact("text", "It is, here.")])
    for _ in range(RUNS):
        path.write_bytes((damaged_inside if name == "a.xlsx" and rng.random() < 0.7 else damaged)(whole, rng))
        for job in (values_in, fill, lambda path: read_outputs(path, [Record(1, ())])):
            try:
                outcomes.add(type(job(path)))
            except UserError as error:
                assert name in str(error), path.read_bytes()
                outcomes.add(UserError)
    assert UserError in outcomes and len(outcomes) > 1


def fill(path):
    if path.suffix in (".csv", ".xlsx"):
        rows, out = ((number, ["=new"]) for number in count(1)), path.with_stem("out")
        with out.open("wb") as stream:
            write_back(path, ReadOptions(streaming=True), out, stream, ["new"], rows, Selection(False, 1, 1))
