import csv
import gzip
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlgtool import Fact, ReadOptions, Record, UserError, read_records
from nlgtool.data.other_outputs import read_outputs
from nlgtool.data.record import MAX_TEXT_CHARACTERS, field_name, make_record
from nlgtool.files import write_json_lines

CLEAN = 'name,price,text\nAroma,"1,50",Aroma costs 1.\nZizzi,007,"Zizzi, at 007."\n'
cells = (
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), min_size=1)
    .map(str.strip)
    .filter(bool)
)


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(path, ReadOptions(**options)))


def meaning(records):
    return [([(field_name(f.key), f.value) for f in r.facts], r.references) for r in records]


def test_native_records(tmp_path):
    lines = [
        '{"id": "r1", "fields": {"name": "Q\u2028K", "seats": 24, "price": 3.10, "serves": ["tea", "cake"], '
        '"open": true, "gone": null, "blank": "", "at": {"city": "京都"}}, "references": ["a", "b"]}',
        "",
        '{"act": "request", "fields": [["area", null], ["x", "1"], ["x", "2"]], "text": "c"}',
        '{"Name": "flat", "Text": "d"}',
        '{"fields": {}}',
    ]
    first, second, third, fourth = read(tmp_path, "a.jsonl", "\n".join(lines))
    assert (
        first.describe()
        == "name[Q\u2028K], seats[24], price[3.10], serves[tea], serves[cake], open[true], at.city[京都]"
    )
    assert (first.id, first.references) == ("r1", ("a", "b"))
    assert second == Record(2, (Fact("area", ""), Fact("x", "1"), Fact("x", "2")), "request", ("c",))
    assert third == Record(3, (Fact("Name", "flat"),), "", ("d",))
    assert fourth.is_blank


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "name;price;text\nAroma;1,50;Aroma costs 1.\nZizzi;007;Zizzi, at 007.\n",
        "sep=;\nname;price;text\nAroma;1,50;Aroma costs 1.\nZizzi;007;Zizzi, at 007.\n",
        "name\tprice\ttext\nAroma\t1,50\tAroma costs 1.\nZizzi\t007\tZizzi, at 007.\n",
        "Our cafés, March\n\n" + CLEAN,
        "Our cafés,,\n,,\n" + CLEAN + ",,\n\n",
        CLEAN.replace("name,price,text", " Name , PRICE,Text "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Zizzi,007", "\nname,price,text\nZizzi,007"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    expected = [
        ([("name", "Aroma"), ("price", "1,50")], ("Aroma costs 1.",)),
        ([("name", "Zizzi"), ("price", "007")], ("Zizzi, at 007.",)),
    ]
    assert meaning(read(tmp_path, "a.csv", content)) == meaning(read(tmp_path, "b.csv", CLEAN)) == expected


def test_a_title_above_sparse_rows_and_quotes_inside_cells(tmp_path):
    records = read(tmp_path, "a.csv", 'Exported,2026\nname,colour,price\n"Big" Mac,,"5,0"\nB,Red,\nC,,6\n')
    assert [record.describe() for record in records] == [
        'name["Big" Mac], price[5,0]',
        "name[B], colour[Red]",
        "name[C], price[6]",
    ]


def test_gzip_and_other_encodings(tmp_path):
    expected = read(tmp_path, "a.csv", CLEAN)
    assert read(tmp_path, "a.CSV.gz", gzip.compress(CLEAN.encode())) == expected
    assert read(tmp_path, "a.csv", CLEAN.encode("utf-16"), encoding="utf-16") == expected


def test_a_workbook_keeps_the_digits_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Catalogue"], [], ["code", "price", "off", "size", "text"], [7, 3.1, 0.15, 24, "A mug."]):
        book.active.append(row)
    for cell, number_format in zip(book.active[4], ("000", "0.00", "0%"), strict=False):
        cell.number_format = number_format
    book.save(tmp_path / "a.xlsx")
    (record,) = read_records(tmp_path / "a.xlsx")
    assert record.describe() == "code[007], price[3.10], off[15%], size[24]"


def test_columns_can_be_chosen(tmp_path):
    options = {"text_column": "BLURB", "id_column": "sku", "drop_columns": ("Cost",)}
    assert read(tmp_path, "a.csv", "sku,name,cost,blurb\n9,Mug,2,A mug.\n", **options) == [
        Record("9", (Fact("name", "Mug"),), "", ("A mug.",))
    ]


def test_meaning_representations_merge_only_with_references(tmp_path):
    mr = '"name[Fish, Chips & Co], area[河原町], area[祇園]"'
    first, second = read(tmp_path, "a.csv", f"MR,Ref\n{mr},one\nrequest(area[]),two\n{mr},three\n")
    assert [fact.value for fact in first.facts] == ["Fish, Chips & Co", "河原町", "祇園"]
    assert first.references == ("one", "three")
    assert (second.id, second.describe()) == (2, "request(area[])")
    streamed = read(tmp_path, "a.csv", f"mr,ref\n{mr},a\n{mr},b\nx[y],c\n{mr},d\n", streaming=True)
    assert [record.references for record in streamed] == [("a", "b"), ("c",), ("d",)]
    assert len(read(tmp_path, "b.csv", f"mr\n{mr}\n{mr}\n")) == 2


def test_rnnlg(tmp_path):
    entries = [
        ["inform(name='a;b';size=4 inch;area)", "laptop -s of 4 inch -s", "ignored"],
        ["goodbye()", "bye", ""],
    ]
    first, second = read(tmp_path, "a.json", "# Copyright\n" + json.dumps(entries))
    assert (first.describe(), first.references) == (
        "inform(name[a;b], size[4 inch], area[])",
        ("laptops of 4 inches",),
    )
    assert second.describe() == "goodbye()"


def test_wikibio(tmp_path):
    box = "name_1:ann\tname_2:-lrb-\timage:<none>\tborn_on_1:1954\nname_1:bo\n"
    (tmp_path / "a.sent").write_text("ann -lrb- 1954 -rrb- .\nmore .\nbo .\n")
    (tmp_path / "a.nb").write_text("2\n1\n")
    records = read(tmp_path, "a.box", box)
    assert meaning(records) == [
        ([("name", "ann ("), ("born on", "1954")], ("ann ( 1954 ) .",)),
        ([("name", "bo")], ("bo .",)),
    ]
    (tmp_path / "b.summary").write_text("ann .\n")
    with pytest.raises(UserError, match="line 2: there are more infoboxes"):
        read(tmp_path, "b.box", box)


def test_webnlg(tmp_path):
    triples = '<otriple>x | y | z</otriple><mtriple>Al_Bean | motto | "Go_on"</mtriple>'
    entry = f'<entry eid="1">{triples}<lex>Hi.</lex></entry>'
    read(tmp_path, "a.xml", f"<benchmark>{entry}{entry}</benchmark>")
    assert list(read_records(tmp_path)) == [
        Record(id, (Fact("motto", "Go on", "Al Bean"),), "", ("Hi.",)) for id in (1, 2)
    ]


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
        read(tmp_path, name, content)


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_survive_a_table(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([("first", "second", "text"), *rows])
    assert [(*(fact.value for fact in r.facts), *r.references) for r in read_records(path)] == rows


@given(
    st.lists(st.builds(Fact, cells, cells, cells | st.just("")), max_size=4),
    cells | st.just(""),
    st.lists(cells, max_size=2),
)
def test_any_record_survives_the_native_format(tmp_path_factory, facts, act, references):
    path, record = tmp_path_factory.mktemp("native") / "a.jsonl", make_record("x", facts, act, references)
    write_json_lines(path, [record.to_json()])
    assert list(read_records(path)) == [record]
    assert len(path.read_text("utf-8").splitlines()) == 1


@given(
    st.sampled_from(["csv", "jsonl", "json", "box", "xml"]), st.text('mr,;"\n\t[]{}():_1=<>/ é', max_size=40)
)
def test_garbage_gives_records_or_a_message(tmp_path_factory, suffix, content):
    try:
        assert all(
            isinstance(r, Record) for r in read(tmp_path_factory.mktemp("garbage"), f"a.{suffix}", content)
        )
    except UserError as error:
        assert f"a.{suffix}" in str(error)


def test_outputs_are_matched_by_id_or_in_order(tmp_path):
    records = [Record(id, ()) for id in "abc"]
    write_json_lines(tmp_path / "o.jsonl", [{"id": id, "text": id.upper()} for id in "cab"])
    (tmp_path / "o.txt").write_text("A\u2028A\n\nC\n", "utf-8")
    assert texts_in(tmp_path / "o.jsonl", records) == ["A", "B", "C"]
    assert texts_in(tmp_path / "o.txt", records) == ["A\u2028A", "", "C"]
    (tmp_path / "o.csv").write_text("SKU,output\nb,B\nc,C\na,A\n")
    assert texts_in(tmp_path / "o.csv", records, read=ReadOptions(id_column="sku")) == ["A", "B", "C"]
    write_json_lines(tmp_path / "twice.jsonl", [{"id": id, "text": ""} for id in (2, 3, 3)])
    with pytest.raises(UserError, match="the id '3' is used twice"):
        texts_in(tmp_path / "twice.jsonl", [Record(id, ()) for id in (1, 2, 3)])
    with pytest.raises(UserError, match="3 outputs for 4 records"):
        texts_in(tmp_path / "o.txt", [*records, Record("d", ())])
    with pytest.raises(UserError, match="no output has the id 'd'"):
        texts_in(tmp_path / "o.jsonl", [*records[:2], Record("d", ())])


def texts_in(*arguments, **options):
    return [given.text for given in read_outputs(*arguments, **options)]
