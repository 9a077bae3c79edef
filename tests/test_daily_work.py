"""Tables written back, shards, pipes, and runs of `generate` that are cut short."""

import csv
import io
import json
import subprocess
import sys

import openpyxl
import pytest
from conftest import FP32, train
from hypothesis import given
from hypothesis import strategies as st

import nlgtool
from nlgtool import ReadOptions, UserError
from nlgtool.data.readers import unique
from nlgtool.data.sheets import guarded, unguarded
from nlgtool.data.synthetic import lodgings

ADDED = ["generated_text", "confidence", "missing", "unsupported", "findings"]
SHEET = (
    'Our list\r\n\r\n Name ;KIND;town;rooms;text\r\n"Café; Bar";inn;Corlun;007;\r\n'
    ';;;;\r\nOr Lodge;hotel;Isda;12;"Two\r\nlines"\r\n=A1;inn;Dada'
)


def generate(model, source, out, **options):
    return nlgtool.generate(model, source, out, hardware=FP32, **options)


def rows_of(path, separator=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(encoding), newline=""), delimiter=separator))


@pytest.mark.parametrize(
    ("saved", "named"), [("utf-8", None), ("utf-8-sig", None), ("cp1252", "cp1252"), ("utf-16", "utf-16")]
)
def test_a_table_comes_back_as_it_was_with_texts_beside_it(model, tmp_path, saved, named):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_bytes(SHEET.encode(saved))
    assert generate(model, source, out, only_empty=True, read=ReadOptions(encoding=named)).records == 2
    assert out.read_bytes().startswith(
        f"Our list\r\n\r\n Name ;KIND;town;rooms;text;{';'.join(ADDED)}\r\n".encode(saved)
    )
    before, after = (rows_of(path, ";", saved) for path in (source, out))
    assert [new[: len(old)] for old, new in zip(before, after, strict=True)] == before
    assert after[3][5].startswith("Café; Bar is an inn in Corlun. It") and "007 rooms" in after[3][5]
    assert after[5][5:] == [""] * 5 and after[6][5] == "'=A1 is an inn in Dada."


def test_a_second_run_reuses_its_columns_and_spares_the_users_own(model, tmp_path):
    (tmp_path / "0.csv").write_text("name,kind,town,confidence\nOr,inn,Dada,high\n")
    for number in (1, 2):
        generate(model, tmp_path / f"{number - 1}.csv", tmp_path / f"{number}.csv")
    header, row = rows_of(tmp_path / "2.csv")
    assert header[3:6] == ["confidence", "generated_text", "generated_confidence"] and row[3] == "high"
    assert rows_of(tmp_path / "1.csv") == [header, row]


def test_a_workbook_keeps_its_formulas_formats_and_other_sheets(model, tmp_path):
    book = openpyxl.Workbook()
    for row in (["name", "kind", "town", "rooms", "notes"], ["@Or", "inn", "Dada", 7, "new"]):
        book.active.append(row)
    book.active["D2"].number_format = "000"
    book.create_sheet("other")["A1"] = "=1+1"
    book.save(tmp_path / "in.xlsx")
    generate(model, tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    sheet, other = openpyxl.load_workbook(tmp_path / "out.xlsx").worksheets
    assert [sheet["D2"].value, sheet["E2"].value, other["A1"].value] == [7, "new", "=1+1"]
    assert (
        sheet["F2"].data_type == "s" and sheet["F2"].value.startswith("@Or is") and "007" in sheet["F2"].value
    )
    generate(model, tmp_path / "in.xlsx", tmp_path / "out.tsv")
    assert rows_of(tmp_path / "out.tsv", "\t")[1][:4] == ["'@Or", "inn", "Dada", "007"]


def test_rows_with_one_input_all_get_its_text_and_other_faults_are_named(model, tmp_path):
    (tmp_path / "in.csv").write_text('mr,ref\n"name[A], kind[inn]",x\n"name[A], kind[inn]",y\nname[B],z\n')
    assert generate(model, tmp_path / "in.csv", tmp_path / "out.csv").records == 2
    header, first, second, third = rows_of(tmp_path / "out.csv")
    assert nlgtool.evaluate(tmp_path / "out.csv", tmp_path / "in.csv", metrics=["length"])[0].scores["length"]
    assert first[2:] == second[2:] != third[2:]
    assert header[2:] == ADDED and "(the record lacks kind)" in third[-3]


@given(st.text())
def test_no_cell_is_a_formula_and_each_comes_back(text):
    cell = guarded(f"={text}x")
    assert cell[0] == "'" and unguarded(guarded(text)) == text and guarded("-1,5") == "-1,5"


@pytest.mark.parametrize("first", [0, 1])
def test_shards_share_out_the_records_and_keep_their_ids(model, generator, tmp_path, first):
    records = [dict(fact[:2] for fact in record.facts) for record in lodgings(7, seed=5)]
    for number in range(first, first + 3):
        generate(model, records, tmp_path / f"{number}.jsonl", shard=f"{number}/3")
    lines = (json.loads(line) for path in tmp_path.iterdir() for line in path.read_text("utf-8").splitlines())
    assert sorted((line["id"], line["text"]) for line in lines) == [
        (o.id, o.text) for o in generator.generate(records)
    ]
    with pytest.raises(UserError, match="--shard takes I/N"):
        generate(model, records, tmp_path / "x.jsonl", shard="4/3")


def test_a_broken_run_goes_on_and_redoes_what_is_torn_or_changed(model, tmp_path):
    records, notes = lodgings(12, seed=5), []

    def failing():
        yield from records[:9]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate(model, failing(), tmp_path / "out.jsonl", batch_size=2)
    journal = tmp_path / "out.jsonl.partial/outputs"
    journal.write_bytes(journal.read_bytes()[:-5])
    with pytest.raises(UserError, match="cannot resume"):
        generate(model, records, tmp_path / "out.jsonl", batch_size=2, beam=2, resume=True)
    records[6], observer = nlgtool.Record(7, records[0].facts), nlgtool.Observer()
    observer.note = notes.append
    assert generate(model, records, tmp_path / "out.jsonl", batch_size=2, observer=observer).records == 12
    generate(model, records, tmp_path / "whole.jsonl", batch_size=2)
    assert notes == ["Going on after the 6 texts of an earlier run."]
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "whole.jsonl"]


def test_a_pipe_gets_each_answer_before_it_is_closed(model):
    command = [sys.executable, "-m", "nlgtool", "generate", "--model", model, "--input", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for name in ("Or", "Al"):
            process.stdin.write(b'{"name": "%b", "kind": "inn", "town": "Dada"}\n' % name.encode())
            assert json.loads(process.stdout.readline())["text"] == f"{name} is an inn in Dada."


def test_a_repeated_id_is_found_beyond_those_kept_in_memory(monkeypatch):
    monkeypatch.setattr(unique, "_IN_MEMORY", 2)
    with unique.repeat_finder() as is_repeat:
        assert [is_repeat(id) for id in "abcdadc"] == [False] * 4 + [True] * 3


def test_a_workbook_is_read_as_it_is_shown(model, tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["name", "town", "price", "size"], ["Or", "Dada", 1070.5, 650], ["Al", None, -3, 0.5]):
        sheet.append(row)
    formats = {"C2": '"€"#,##0.00', "D2": '0" ml"', "C3": r"_-* 0.00\ [$€-407]_-", "D3": "# ?/?"}
    for place, number_format in formats.items():
        sheet[place].number_format = number_format
    sheet.merge_cells("B2:B3")
    sheet.merge_cells("D3:F3")
    book.save(path := tmp_path / "in.xlsx")
    values = [[fact.value for fact in record.facts] for record in nlgtool.read_records(path)]
    assert values == [["Or", "Dada", "€1,070.50", "650 ml"], ["Al", "Dada", "-3.00 €", "1/2"]]
    assert generate(model, path, tmp_path / "out.xlsx", beam=1, grounding=False).records == 2
    sheet["C2"] = "=1+1"
    book.save(path)
    with pytest.raises(UserError, match="the formula in C2 has no value yet"):
        list(nlgtool.read_records(path))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_outputs_in_another_order_and_encoding_still_meet_their_records(tmp_path, encoding):
    (tmp_path / "in.csv").write_text("sku,text\nA1,one é\nB2,two\n", encoding)
    (tmp_path / "o.csv").write_text("SKU,generated_text\nB2,two\nA1,one é\n", "utf-8-sig")
    (tmp_path / "o.jsonl").write_text('{"id": "B2", "text": "two"}\n{"id": "A1", "text": "one é"}\n', "utf-8")
    systems = {name: tmp_path / name for name in ("o.csv", "o.jsonl")}
    options = {
        "metrics": ["rouge_l"],
        "read": ReadOptions(encoding=encoding),
        "output_column": "generated_text",
    }
    assert [e.scores["rouge_l"] for e in nlgtool.evaluate(systems, tmp_path / "in.csv", **options)] == [
        100,
        100,
    ]


def test_one_very_long_record_does_not_change_the_others(generator):
    records = lodgings(30, seed=5)
    long = nlgtool.Record("long", (*records[0].facts, nlgtool.Fact("rooms", "9 " * 3000)))
    options = {"grounding": False, "max_length": 40}
    texts = [output.text for output in generator.generate([*records[:9], long, *records[9:]], **options)]
    assert texts[:9] + texts[10:] == [output.text for output in generator.generate(records, **options)]


def test_columns_chosen_at_training_time_may_be_absent_later(tmp_path):
    rows = [
        {"SKU": f"s{r.id}", "cost": r.id, "text": r.references[0], **{f.key: f.value for f in r.facts}}
        for r in lodgings(40, seed=1)
    ]
    read = ReadOptions(id_column="SKU", drop_columns=("cost",))
    nlgtool.preprocess(rows, out=tmp_path / "data", read=read)
    train(tmp_path / "data", tmp_path / "model", max_steps=1, max_length=3)
    generator, row = nlgtool.load(tmp_path / "model", hardware=FP32), {"id": "r1", "name": "Or"}
    (tmp_path / "new.csv").write_text("id,name\nr1,Or\n")
    assert [generator.generate(given)[0].id for given in ([row], tmp_path / "new.csv")] == ["r1", "r1"]
    assert [token.text for token in generator.trace([row], ["Or is"])[0]] == ["Or", "is"]
