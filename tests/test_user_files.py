"""Files as other programs write them, and work that must survive writing a table back."""

import csv
import json
import re
import zipfile
from datetime import datetime, time, timedelta

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from conftest import FP32

import nlgtool
from nlgtool import Fact, ReadOptions, UserError
from nlgtool.data.readers.cell_formats import as_shown

NO_VALUE = "<v ?/>|<v></v>"
NOON = datetime(2031, 3, 4, 15, 7, 9)
SHOWN = [
    (2.5, "0", "3"),
    (-2.5, "0", "-3"),
    (1.005, "0.00", "1.01"),
    (-0.001, "0.00", "0.00"),
    (0.5, "#.0#", ".5"),
    (3.456, '0.0#" m"', "3.46 m"),
    (42, 'General" kg"', "42 kg"),
    (7, "000", "007"),
    (9876543, "#,##0", "9,876,543"),
    (9876543, '0.0,,"M"', "9.9M"),
    (0.1234, "0.0%", "12.3%"),
    (-40, "#,##0.00;[Red](#,##0.00)", "-40.00"),
    (-40, "0;[Red]0", "-40"),
    (-40, "[Red][<0]0;0", "-40"),
    (-40, '"R$" 0_);("R$" 0)', "-R$ 40"),
    (-40, '0;"▲ "0', "-40"),
    (-40, "0.00;0.00-", "-40.00"),
    (-40, '"$"0;"$"-0', "-$40"),
    (-40, '0" (net)";-0" (net)"', "-40 (net)"),
    (-0.04, '"▲"0%;"▼"0%', "-4%"),
    (-0.0004, "0.0E+00;-0.0E+00", "-4.0E-04"),
    (-0.001, "0.00;(0.00)", "0.00"),
    (-33.9, '0.0"°N";0.0"°S"', "33.9°S"),
    (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$0.00"),
    (0, '0;-0;"nil"', "nil"),
    (-1500, "[$£-809]#,##0", "-£1,500"),
    (12, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$12.00"),
    (2015550100, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(201) 555-0100"),
    (5550100, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0100"),
    (12345, "0.00E+00", "1.23E+04"),
    (0.00099999, "0.0E+00", "1.0E-03"),
    (2.75, "# ?/?", "2 3/4"),
    (0.3, "# ?/8", "2/8"),
    (15, "@", "15"),
    (NOON, "d mmmm yyyy", "4 March 2031"),
    (NOON, "ddd dd/mm/yy hh:mm:ss", "Tue 04/03/31 15:07:09"),
    (NOON, "[$-407]d\\. mmmm", "4. März"),
    (NOON.replace(hour=0, minute=0, second=0), "mm-dd-yy", "2031-03-04"),
    (NOON, 'yyyy"年"m"月"d"日"', "2031年3月4日"),
    (NOON.date(), '[$-411]ggge"年"m"月"d"日"', "2031-03-04"),
    (NOON.date(), "m/d(aaa)", "2031-03-04"),
    (time(15, 7), '上午/下午h"时"mm"分"', "15:07:00"),
    (-timedelta(minutes=90), "[h]:mm", "-1:30"),
    (time(15, 7), "h:mm AM/PM", "3:07 PM"),
    (timedelta(hours=27, minutes=5), "[h]:mm", "27:05"),
    (timedelta(seconds=83.26), "mm:ss.0", "01:23.3"),
    ("a_x000D_\nb", "General", "a\nb"),
]


def read(path, **options):
    return list(nlgtool.read_records(path, ReadOptions(**options)))


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(("value", "number_format", "shown"), SHOWN)
def test_a_cell_is_read_as_it_is_shown(value, number_format, shown):
    assert as_shown(value, number_format) == shown


def test_the_sheet_with_the_data_is_read_without_errors_and_unknown_formats_are_refused(tmp_path):
    book = openpyxl.Workbook()
    old, data = book.create_sheet("Old"), book.create_sheet("Data")
    for sheet, size in ((old, 1), (data, "#N/A")):
        sheet.append(["name", "size"])
        sheet.append([sheet.title, size])
    old.sheet_state, old["B2"].number_format = "hidden", "[DBNum1]0"
    book.save(path := tmp_path / "a.xlsx")
    assert read(path)[0].facts == (Fact("name", "Data"),)
    with pytest.raises(UserError, match="cell B2"):
        read(path, sheet="old")
    with pytest.raises(UserError, match="Did you mean 'Data'"):
        read(path, sheet="Dat")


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
        (record,) = read(path, lang="en")
        assert (record.facts, list(record.references)) == ((Fact("river", "Danube", "Ulm"),), texts)
    with pytest.raises(UserError, match=r"--lang de\|en"):
        read(tmp_path / "a.xml")


def test_a_data_frames_index_and_list_of_references_are_understood(tmp_path):
    (tmp_path / "a.csv").write_text(',town,references\n0,Ulm,"[\'One.\'\n ""It\'s two.""]"\n')
    (record,) = read(tmp_path / "a.csv")
    assert (record.facts, record.references) == ((Fact("town", "Ulm"),), ("One.", "It's two."))


def test_a_dropped_field_takes_its_nested_keys_and_a_typo_is_refused(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"name": "A", "buyer": {"mail": "x"}, "buyers": 2}\n')
    assert [fact.key for fact in read(path, drop_columns=("Buyer",))[0].facts] == ["name", "buyers"]
    with pytest.raises(UserError, match="Did you mean 'name'"):
        read(path, drop_columns=("nmae",))


def test_outputs_are_matched_by_id_even_if_the_references_count_from_one(tmp_path):
    (tmp_path / "r.csv").write_text("id,name,text\n1,A,one two three four\n2,B,five six seven eight\n")
    (tmp_path / "o.csv").write_text("id,text\n2.0,five six seven eight\n1.0,one two three four\n")
    assert nlgtool.evaluate(tmp_path / "o.csv", tmp_path / "r.csv", metrics=["bleu"])[0].scores["bleu"] > 99
    (tmp_path / "o.csv").write_text("id,text\n2,five\n9,one\n")
    with pytest.raises(UserError, match="id '1'"):
        nlgtool.evaluate(tmp_path / "o.csv", tmp_path / "r.csv")


def test_vowel_signs_belong_to_their_words():
    scores = nlgtool.evaluate({"s": ["किला"]}, [{"a": "b", "text": "काली"}], metrics=["rouge_l"])[0].scores
    assert scores["rouge_l"] == 0


def test_a_shops_variant_rows_are_left_alone(model, tmp_path):
    (tmp_path / "a.csv").write_text(
        "Handle,name,kind,town,rooms\na,Ab,inn,Corlun,\na,,,,9\nb,Cd,inn,Corlun,\n"
    )
    nlgtool.generate(model, tmp_path / "a.csv", tmp_path / "b.csv", hardware=FP32)
    assert [(row["generated_text"] or "")[:2] for row in rows_of(tmp_path / "b.csv")] == ["Ab", "", "Cd"]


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
        first, second = rows_of(tmp_path / "c.csv")
        assert list(first.values())[3:5] == ["Mine.", "y"] and second[ours] == "Cd is an inn in Corlun."
        assert rows_of(tmp_path / "b.csv") == [first, second]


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
    path = workbook(tmp_path / "a.xlsx", [["name"]], ("(?=</worksheet>)", markup), parts=parts)
    with pytest.raises(UserError, match=what):
        nlgtool.generate(model, path, tmp_path / "b.xlsx")


def test_a_report_spares_a_file_named_like_its_draft(tmp_path):
    (tmp_path / "r.html.partial").write_text("mine")
    nlgtool.audit([{"a": "b", "text": "b"}], judge=None, report=tmp_path / "r.html")
    assert (tmp_path / "r.html.partial").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2


def workbook(path, rows, *replacements, parts=()):
    """Saved by openpyxl, and then changed to the markup that another program would write."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        own = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, markup in (own | dict(parts)).items():
            for pattern, new in replacements:
                markup = re.sub(pattern, new, markup)
            archive.writestr(name, markup)
    return path


def names_in(path):
    return [record.facts[0].value for record in read(path)]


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


def test_units_and_totals_stay_in_a_table_that_is_written_back(model, tmp_path):
    (tmp_path / "a.csv").write_text("name,kind,town,rooms\n,,,no.\nAb,inn,Corlun,9\nTotal,,,9\n")
    nlgtool.generate(model, tmp_path / "a.csv", tmp_path / "b.csv", hardware=FP32)
    written = [(row["rooms"], (row["generated_text"] or "")[:2]) for row in rows_of(tmp_path / "b.csv")]
    assert written == [("no.", ""), ("9", "Ab"), ("9", "")]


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
    assert names_in(workbook(tmp_path / "a.xlsx", rows, *changes)) == list(names)


def test_a_formulas_zero_counts_only_once_it_has_been_calculated(tmp_path):
    rows, zero = [["price", "name"], ["=1-1", "A"]], (NO_VALUE, "<v>0</v>")
    with pytest.raises(UserError, match="formula in A2"):
        read(workbook(tmp_path / "a.xlsx", rows, zero))
    assert names_in(workbook(tmp_path / "a.xlsx", rows, zero, (' fullCalcOnLoad="1"', ""))) == ["0"]


def test_a_cover_sheet_is_not_taken_for_the_table(tmp_path):
    (book := openpyxl.Workbook()).active.append(["Exported today"])
    for row in (["name", "text"], ["A", "one two three four"]):
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="'Data' is larger"):
        read(path)
    assert (
        nlgtool.evaluate(path, path, read=ReadOptions(sheet="Data"), metrics=["bleu"])[0].scores["bleu"] > 99
    )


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
        read(tmp_path / "a.json")
