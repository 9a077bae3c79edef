import csv

import msgspec
import openpyxl
import pytest

import nlgtool
from nlgtool import Fact, UserError
from nlgtool.data.synthetic import lodgings

RECORDS = lodgings(60, seed=3)
GOOD = [record.references[0] for record in RECORDS]
SHORT = [text.partition(". It")[0] for text in GOOD]


def sheet_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_sheets_are_blind_and_come_back_as_spreadsheets_save_them(tmp_path):
    systems, out = {"short": [f"{text}!" for text in SHORT], "good": GOOD}, tmp_path / "ratings"
    sheets = nlgtool.export_ratings(systems, RECORDS, out, protocol="yoshino", sample=20, raters=2)
    (header, *first), (_, *second) = map(sheet_rows, sheets)
    assert header == ["item", "record", "text", "informativeness", "naturalness"] and len(first) == 40
    assert sorted(row[2] for row in first) == sorted(row[2] for row in second) != [row[2] for row in second]
    with sheets[0].open("w", encoding="cp1252", newline="") as stream:
        rows = ([*row[:3], "2,0" if row[2].endswith("!") else " 5", "4"] for row in sorted(first))
        csv.writer(stream, delimiter=";").writerows(
            [["My ratings"], [name.title() for name in header], *rows]
        )
    book = openpyxl.Workbook()
    for row in [header, *([*row[:3], 3 if row[2].endswith("!") else 5, None] for row in second)]:
        book.active.append(row)
    book.save(out / "back.xlsx")
    ratings = nlgtool.score_ratings(out, [sheets[0], out / "back.xlsx"], encoding="cp1252")
    short, good = ratings.systems
    assert (short.scores, good.scores) == (
        {"informativeness": 2.5, "naturalness": 4},
        {"informativeness": 5, "naturalness": 4},
    )
    assert good.p_values == {"informativeness": pytest.approx(0.001, abs=1e-4), "naturalness": 1}
    # Midranks are 10, 30 and 60, so disagreement is 40 · 20² / 80 where chance gives
    # 2 · (400 · 20² + 800 · (50² + 30²)) / (80 · 79).
    assert ratings.agreement == {
        "informativeness": pytest.approx(1 - 200 / (5_760_000 / 6320)),
        "naturalness": None,
    }
    assert (ratings.answered, ratings.asked) == (120, 160)
    with pytest.raises(UserError, match="has been filled in"):
        nlgtool.export_ratings(systems, RECORDS, out, overwrite=True)


def test_a_formula_stays_text_and_a_bad_answer_is_named(tmp_path):
    records = [msgspec.structs.replace(RECORDS[0], facts=(Fact("=cmd", "x"),))]
    (workbook,) = nlgtool.export_ratings({"s": ["=SUM(A1)"]}, records, tmp_path / "x", raters=1, xlsx=True)
    cell = openpyxl.load_workbook(workbook).active["C2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")
    (sheet,) = nlgtool.export_ratings({"s": ["=SUM(A1)"]}, records, tmp_path / "c", raters=1)
    header, row = sheet_rows(sheet)
    assert row[1:3] == ["'=cmd[x]", "'=SUM(A1)"]
    sheet.write_text(f"{','.join(header)}\n{row[0]},,,TRUE,1,Mostly  fluent\n")
    assert nlgtool.score_ratings(tmp_path / "c").systems[0].scores == {
        "faithfulness": 100,
        "coverage": 1,
        "fluency": 50,
    }
    sheet.write_text(f"{','.join(header)}\n{row[0]},,,yes,2,fluent\n")
    with pytest.raises(UserError, match="line 2: coverage is '2'"):
        nlgtool.score_ratings(tmp_path / "c")
