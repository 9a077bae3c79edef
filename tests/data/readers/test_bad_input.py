import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import read_content, records_in

from nlgtool import Record, UserError
from nlgtool.data.record import MAX_TEXT_CHARACTERS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a": 1}\n{"a": ', "a.jsonl, line 2: not JSON"),
        ("a.jsonl", "[1]", "line 1: each line must hold one JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}', "a key stands twice"),
        ("a.jsonl", '{"id": 2, "a": 1}\n{"a": 2}', "the id '2' is used twice"),
        ("a.jsonl", '{"a": ' + "[" * 20 + "]" * 20 + "}", "nested more than"),
        ("a.jsonl", "[" * 100_000, "line 1: not JSON"),
        ("a.jsonl", '{"a": "\\ud800"}', "surrogate"),
        ("a.jsonl", json.dumps({"a": 1, "text": "x" * (MAX_TEXT_CHARACTERS + 1)}), "longer than the limit"),
        ("a.csv", "a,text\n1,x\n1,y\n2,x,y\n", "line 4: column 3 holds 'y'"),
        ("a.csv", 'a,text\n1,"open\n2,x\n', "line 2: a quote is not closed"),
        ("a.csv", "a,text\n1,x\n2,café\n".encode("cp1252"), "line 3: not utf-8 text"),
        ("a.csv", 'mr\n"name[a], area[b"\n', r"line 2: .*area\[b"),
        ("a.csv", "mr\nname[a] area[b]\n", "line 2: a bracket or comma is missing"),
        ("a.tsv", 'a\tb\n"x\t1\n7"\t2\nz\t3\n', "line 2: a stray quote"),
        ("a.jsonl", '{"fields": {}, "reference": "a"}', "Did you mean 'references'"),
        ("a.csv", "", "the file is empty"),
        ("a.csv.gz", "plain", "cannot be read"),
        ("a.xlsx", "plain", "not a readable xlsx"),
        ("a.xml", "<a>", "not well-formed"),
        ("a.dat", "a", "Give --format"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read_content(tmp_path, name, content)


@given(
    st.sampled_from(["csv", "jsonl", "json", "box", "xml"]), st.text('mr,;"\n\t[]{}():_1=<>/ é', max_size=40)
)
def test_garbage_gives_records_or_a_message(tmp_path_factory, suffix, content):
    try:
        assert all(
            isinstance(r, Record)
            for r in read_content(tmp_path_factory.mktemp("garbage"), f"a.{suffix}", content)
        )
    except UserError as error:
        assert f"a.{suffix}" in str(error)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('```json\n[{"a": "b"}]\n```', "line 1: not JSON .*```json"),
        ('[\n// mine\n{"a": "b"}]', "line 2: not JSON .*// mine"),
        ('["a"]', "must be an object"),
    ],
)
def test_a_bad_json_file_is_refused_with_its_own_cause(content, message, tmp_path):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(UserError, match=message):
        records_in(tmp_path / "a.json")
