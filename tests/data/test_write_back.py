import csv
import io

import openpyxl
import pytest
from sample_files import foreign_workbook
from tiny_models import FP32, generate

import nlgtool
from nlgtool import ReadOptions, UserError

ADDED = ["generated_text", "confidence", "missing", "unsupported", "findings"]
SHEET = (
    'Our list\r\n\r\n Name ;KIND;town;rooms;text\r\n"Café; Bar";inn;Corlun;007;\r\n'
    ';;;;\r\nOr Lodge;hotel;Isda;12;"Two\r\nlines"\r\n=A1;inn;Dada'
)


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


def named_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_shops_variant_rows_are_left_alone(model, tmp_path):
    (tmp_path / "a.csv").write_text(
        "Handle,name,kind,town,rooms\na,Ab,inn,Corlun,\na,,,,9\nb,Cd,inn,Corlun,\n"
    )
    nlgtool.generate(model, tmp_path / "a.csv", tmp_path / "b.csv", hardware=FP32)
    assert [(row["generated_text"] or "")[:2] for row in named_rows(tmp_path / "b.csv")] == ["Ab", "", "Cd"]


def test_no_cell_that_the_user_wrote_is_replaced(model, tmp_path):
    tables = {
        "generated_text,OK?,confidence\nAb,inn,Corlun,Mine.,y,1\nCd,inn,Corlun,,,": "generated_text",
        "Generated text,Confidence\nAb,inn,Corlun,Mine.,y\nCd,inn,Corlun,,": "nlgtool_generated_text",
    }
    for table, ours in tables.items():
        (tmp_path / "a.csv").write_text(f"name,kind,town,{table}\n")
        for source, out in ("ab", "bc"):
            nlgtool.generate(
                model, tmp_path / f"{source}.csv", tmp_path / f"{out}.csv", hardware=FP32, overwrite=True
            )
        first, second = named_rows(tmp_path / "c.csv")
        assert list(first.values())[3:5] == ["Mine.", "y"] and second[ours] == "Cd is an inn in Corlun."
        assert named_rows(tmp_path / "b.csv") == [first, second]


@pytest.mark.parametrize(
    ("what", "parts", "markup"),
    [
        ("pictures in cells", {"xl/richData/rdrichvalue.xml": "<a/>"}, ""),
        ("checkboxes", {"xl/featurePropertyBag/featurePropertyBag.xml": "<a/>"}, ""),
        ("text boxes", {"xl/drawings/drawing1.xml": '<xdr:sp macro="" textlink=""/>'}, ""),
        ("sparklines", {}, "<extLst><ext><x14:sparklineGroups/></ext></extLst>"),
    ],
)
def test_a_workbook_is_not_copied_at_the_cost_of_its_parts(what, parts, markup, model, tmp_path):
    path = foreign_workbook(tmp_path / "a.xlsx", [["name"]], ("(?=</worksheet>)", markup), parts=parts)
    with pytest.raises(UserError, match=what):
        nlgtool.generate(model, path, tmp_path / "b.xlsx")


def test_units_and_totals_stay_in_a_table_that_is_written_back(model, tmp_path):
    (tmp_path / "a.csv").write_text("name,kind,town,rooms\n,,,no.\nAb,inn,Corlun,9\nTotal,,,9\n")
    nlgtool.generate(model, tmp_path / "a.csv", tmp_path / "b.csv", hardware=FP32)
    written = [(row["rooms"], (row["generated_text"] or "")[:2]) for row in named_rows(tmp_path / "b.csv")]
    assert written == [("no.", ""), ("9", "Ab"), ("9", "")]
