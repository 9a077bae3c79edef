import csv
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import described, names_in, read_content, records_in

from nlgtool import Fact, Record, read_records
from nlgtool.data.record import field_name

CLEAN = 'name,price,text\nAroma,"1,50",Aroma costs 1.\nZizzi,007,"Zizzi, at 007."\n'
cells = (
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), min_size=1)
    .map(str.strip)
    .filter(bool)
)


def test_a_text_table_keeps_the_signs_of_accounts(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "year;gain;cash\n(1999);(40);$ (1,200.50)\n(2001);15;(3.5%)\n(2002);7,50-;12,-\n2003-;7-;\n"
    )
    assert described(path) == [
        "year[(1999)], gain[-40], cash[-$1,200.50]",
        "year[(2001)], gain[15], cash[-3.5%]",
        "year[(2002)], gain[-7,50], cash[12,-]",
        "year[2003-], gain[-7]",
    ]


def meaning(records):
    return [([(field_name(f.key), f.value) for f in r.facts], r.references) for r in records]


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
    assert (
        meaning(read_content(tmp_path, "a.csv", content))
        == meaning(read_content(tmp_path, "b.csv", CLEAN))
        == expected
    )


def test_a_title_above_sparse_rows_and_quotes_inside_cells(tmp_path):
    records = read_content(
        tmp_path, "a.csv", 'Exported,2026\nname,colour,price\n"Big" Mac,,"5,0"\nB,Red,\nC,,6\n'
    )
    assert [record.describe() for record in records] == [
        'name["Big" Mac], price[5,0]',
        "name[B], colour[Red]",
        "name[C], price[6]",
    ]


def test_gzip_and_other_encodings(tmp_path):
    expected = read_content(tmp_path, "a.csv", CLEAN)
    assert read_content(tmp_path, "a.CSV.gz", gzip.compress(CLEAN.encode())) == expected
    assert read_content(tmp_path, "a.csv", CLEAN.encode("utf-16"), encoding="utf-16") == expected


def test_columns_can_be_chosen(tmp_path):
    options = {"text_column": "BLURB", "id_column": "sku", "drop_columns": ("Cost",)}
    assert read_content(tmp_path, "a.csv", "sku,name,cost,blurb\n9,Mug,2,A mug.\n", **options) == [
        Record("9", (Fact("name", "Mug"),), "", ("A mug.",))
    ]


def test_meaning_representations_merge_only_with_references(tmp_path):
    mr = '"name[Fish, Chips & Co], area[河原町], area[祇園]"'
    first, second = read_content(tmp_path, "a.csv", f"MR,Ref\n{mr},one\nrequest(area[]),two\n{mr},three\n")
    assert [fact.value for fact in first.facts] == ["Fish, Chips & Co", "河原町", "祇園"]
    assert first.references == ("one", "three")
    assert (second.id, second.describe()) == (2, "request(area[])")
    streamed = read_content(tmp_path, "a.csv", f"mr,ref\n{mr},a\n{mr},b\nx[y],c\n{mr},d\n", streaming=True)
    assert [record.references for record in streamed] == [("a", "b"), ("c",), ("d",)]
    assert len(read_content(tmp_path, "b.csv", f"mr\n{mr}\n{mr}\n")) == 2


@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_survive_a_table(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows([("first", "second", "text"), *rows])
    assert [(*(fact.value for fact in r.facts), *r.references) for r in read_records(path)] == rows


def test_a_data_frames_index_and_list_of_references_are_understood(tmp_path):
    (tmp_path / "a.csv").write_text(',town,references\n0,Ulm,"[\'One.\'\n ""It\'s two.""]"\n')
    (record,) = records_in(tmp_path / "a.csv")
    assert (record.facts, record.references) == ((Fact("town", "Ulm"),), ("One.", "It's two."))


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("name,price,area\n,€,m2\nA,1.50,20\nB,2,30\n", "AB"),
        ("name,price,area\n(text),(EUR),[m²]\nA,1.50,20\nB,2,30\n", "AB"),
        ("name,price\nUnit,kg\nA,1\n", "A"),
        ("name,price\nA,free\nB,2\n", "AB"),
        ("size\nXL\n38\n", ["XL", "38"]),
        ("name;town;price\nA;Ulm;1,50\nSubtotal;;1,50\nB;Ulm;2\nGesamt:;;3,50 €\n", "AB"),
        ("name,price\nA,1\nB,2\nTOTAL,3\n", "AB"),
        ("name,price\nA,1\nTotal,7\nB,2\n", ["A", "Total", "B"]),
        ("name,town,price\nA,Ulm,1\nTotal,Paris,7\n", ["A", "Total"]),
    ],
)
def test_units_and_totals_are_not_records(table, names, tmp_path):
    (path := tmp_path / "a.csv").write_text(table, "utf-8")
    assert names_in(path) == list(names)
