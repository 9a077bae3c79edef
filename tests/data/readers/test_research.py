import json

import pyarrow
import pyarrow.parquet
import pytest
from sample_files import read_content, records_in

from nlgtool import Fact, Record, UserError, read_records
from nlgtool.data.record import field_name


def meaning(records):
    return [([(field_name(f.key), f.value) for f in r.facts], r.references) for r in records]


def test_rnnlg(tmp_path):
    entries = [
        ["inform(name='a;b';size=4 inch;area)", "laptop -s of 4 inch -s", "ignored"],
        ["goodbye()", "bye", ""],
    ]
    first, second = read_content(tmp_path, "a.json", "# Copyright\n" + json.dumps(entries))
    assert (first.describe(), first.references) == (
        "inform(name[a;b], size[4 inch], area[])",
        ("laptops of 4 inches",),
    )
    assert second.describe() == "goodbye()"


def test_wikibio(tmp_path):
    box = "name_1:ann\tname_2:-lrb-\timage:<none>\tborn_on_1:1954\nname_1:bo\n"
    (tmp_path / "a.sent").write_text("ann -lrb- 1954 -rrb- .\nmore .\nbo .\n")
    (tmp_path / "a.nb").write_text("2\n1\n")
    records = read_content(tmp_path, "a.box", box)
    assert meaning(records) == [
        ([("name", "ann ("), ("born on", "1954")], ("ann ( 1954 ) .",)),
        ([("name", "bo")], ("bo .",)),
    ]
    (tmp_path / "b.summary").write_text("ann .\n")
    with pytest.raises(UserError, match="line 2: there are more infoboxes"):
        read_content(tmp_path, "b.box", box)


def test_webnlg(tmp_path):
    triples = '<otriple>x | y | z</otriple><mtriple>Al_Bean | motto | "Go_on"</mtriple>'
    entry = f'<entry eid="1">{triples}<lex>Hi.</lex></entry>'
    read_content(tmp_path, "a.xml", f"<benchmark>{entry}{entry}</benchmark>")
    assert list(read_records(tmp_path)) == [
        Record(id, (Fact("motto", "Go on", "Al Bean"),), "", ("Hi.",)) for id in (1, 2)
    ]


def test_research_layouts_give_the_same_record(tmp_path):
    triple, texts = ["Ulm", "river", "Danube"], ["Ulm is on the Danube.", "The Danube's town is Ulm."]
    gem = {"gem_id": "g", "input": [" | ".join(triple)], "target": texts[0], "references": texts}
    (tmp_path / "gem.jsonl").write_text(json.dumps(gem))
    (tmp_path / "dart.json").write_text(
        json.dumps([{"tripleset": [triple], "annotations": [{"text": t} for t in texts]}])
    )
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([gem]), tmp_path / "gem.parquet")
    lex = "".join(f'<lex lang="en">{text}</lex><lex lang="de">Ulm.</lex>' for text in texts)
    (tmp_path / "a.xml").write_text(f"<b><entry><mtriple>{' | '.join(triple)}</mtriple>{lex}</entry></b>")
    for path in tmp_path.iterdir():
        (record,) = records_in(path, lang="en")
        assert (record.facts, list(record.references)) == ((Fact("river", "Danube", "Ulm"),), texts)
    with pytest.raises(UserError, match=r"--lang de\|en"):
        records_in(tmp_path / "a.xml")
