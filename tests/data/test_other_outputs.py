import pytest

import nlgtool
from nlgtool import ReadOptions, Record, UserError
from nlgtool.data.other_outputs import read_outputs
from nlgtool.files import write_json_lines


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


def test_outputs_are_matched_by_id_even_if_the_references_count_from_one(tmp_path):
    (tmp_path / "r.csv").write_text("id,name,text\n1,A,one two three four\n2,B,five six seven eight\n")
    (tmp_path / "o.csv").write_text("id,text\n2.0,five six seven eight\n1.0,one two three four\n")
    assert nlgtool.evaluate(tmp_path / "o.csv", tmp_path / "r.csv", metrics=["bleu"])[0].scores["bleu"] > 99
    (tmp_path / "o.csv").write_text("id,text\n2,five\n9,one\n")
    with pytest.raises(UserError, match="id '1'"):
        nlgtool.evaluate(tmp_path / "o.csv", tmp_path / "r.csv")
