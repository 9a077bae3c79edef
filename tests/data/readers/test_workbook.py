import openpyxl
import pytest
from sample_files import described, foreign_workbook, names_in, records_in
from tiny_models import generate

import nlgtool
from nlgtool import Fact, ReadOptions, UserError, read_records

NO_VALUE = "<v ?/>|<v></v>"


@pytest.mark.parametrize(
    ("format_id", "value", "shown"),
    [
        (27, 47911, "2031-03-04"),
        (58, 47911.5, "2031-03-04 12:00:00"),
        (32, 0.75, "18:00:00"),
        (44, -1200, "-$1,200.00"),
        (38, -1200, "-1,200"),
    ],
)
def test_a_built_in_format_is_known_by_its_number(format_id, value, shown, tmp_path):
    (book := openpyxl.Workbook()).active.append(["v"])
    cell = book.active.cell(2, 1, value)
    cell.number_format = "0"
    cell._style.numFmtId = format_id
    book.save(path := tmp_path / "a.xlsx")
    assert described(path) == [f"v[{shown}]"]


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


def test_a_workbook_keeps_the_digits_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Catalogue"], [], ["code", "price", "off", "size", "text"], [7, 3.1, 0.15, 24, "A mug."]):
        book.active.append(row)
    for cell, number_format in zip(book.active[4], ("000", "0.00", "0%"), strict=False):
        cell.number_format = number_format
    book.save(tmp_path / "a.xlsx")
    (record,) = read_records(tmp_path / "a.xlsx")
    assert record.describe() == "code[007], price[3.10], off[15%], size[24]"


def test_the_sheet_with_the_data_is_read_without_errors_and_unknown_formats_are_refused(tmp_path):
    book = openpyxl.Workbook()
    old, data = book.create_sheet("Old"), book.create_sheet("Data")
    for sheet, size in ((old, 1), (data, "#N/A")):
        sheet.append(["name", "size"])
        sheet.append([sheet.title, size])
    old.sheet_state, old["B2"].number_format = "hidden", "[DBNum1]0"
    book.save(path := tmp_path / "a.xlsx")
    assert records_in(path)[0].facts == (Fact("name", "Data"),)
    with pytest.raises(UserError, match="cell B2"):
        records_in(path, sheet="old")
    with pytest.raises(UserError, match="Did you mean 'Data'"):
        records_in(path, sheet="Dat")


@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ("=SUM(B2:B3)", "AB"),
        ("=SUBTOTAL(109,Table1[price])", "AB"),
        ("=SUM(B2:B3)/2", "ABC"),
        ("=SUM(Table1[cost])", "ABC"),
        ("=SUM(C4:D4)", "ABC"),
    ],
)
def test_a_row_that_sums_its_column_is_no_record(formula, names, tmp_path):
    rows = [["name", "price"], ["A", 2], ["B", 3], ["C", formula]]
    changes = ("<f>", '<f aca="false">'), (NO_VALUE, "<v>5</v>")
    assert names_in(foreign_workbook(tmp_path / "a.xlsx", rows, *changes)) == list(names)


def test_a_formulas_zero_counts_only_once_it_has_been_calculated(tmp_path):
    rows, zero = [["price", "name"], ["=1-1", "A"]], (NO_VALUE, "<v>0</v>")
    with pytest.raises(UserError, match="formula in A2"):
        records_in(foreign_workbook(tmp_path / "a.xlsx", rows, zero))
    assert names_in(foreign_workbook(tmp_path / "a.xlsx", rows, zero, (' fullCalcOnLoad="1"', ""))) == ["0"]


def test_a_cover_sheet_is_not_taken_for_the_table(tmp_path):
    (book := openpyxl.Workbook()).active.append(["Exported today"])
    for row in (["name", "text"], ["A", "one two three four"]):
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="'Data' is larger"):
        records_in(path)
    assert (
        nlgtool.evaluate(path, path, read=ReadOptions(sheet="Data"), metrics=["bleu"])[0].scores["bleu"] > 99
    )
