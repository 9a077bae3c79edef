"""From a table with a few examples to a phrasebook, and on to texts."""

import csv
import random

import openpyxl
import pytest
from made_up import MadeUp, word

import nlgtool

TEAS = [
    {"Tea": "Keemun", "Origin": "Anhui", "Grams": "50", "text": "Keemun is an Anhui tea. A tin holds 50 g."},
    {
        "Tea": "Sencha",
        "Origin": "Uji",
        "Grams": "80",
        "text": "Sencha, which we adore, comes from Uji. Each tin has a full 80 g.",
    },
    {"Tea": "Assam", "Origin": "Dibrugarh", "Grams": "125"},
]


WALKS = ["Otter Loop", "High Crag", "Abbey Way", "Black Moor", "Wolf Gill", "Seal Point"]


def rows_in(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def save(path, rows, **options):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in rows for key in row)), **options)
        writer.writeheader()
        writer.writerows(rows)
    return path


def approve(path):
    save(path, [row | {"approved": "yes"} for row in rows_in(path)])


def test_a_few_examples_are_flagged_until_their_plainest_sentences_are_approved(tmp_path):
    made = nlgtool.draft(TEAS, book := tmp_path / "book.csv")
    assert [(one.sentence, one.rows, one.needs_approval) for one in made.sentences] == [
        ("{Tea} is a {Origin} tea.", 3, True),
        ("A tin holds {Grams} g.", 3, True),
    ]
    assert all(output.flagged for output in nlgtool.load(phrasebook=book).generate(TEAS))
    approve(book)
    output = nlgtool.load(phrasebook=book).generate(TEAS)[2]
    assert (output.text, output.flagged) == ("Assam is a Dibrugarh tea. A tin holds 125 g.", False)
    assert [path.name for path in tmp_path.iterdir()] == ["book.csv"]


@pytest.mark.parametrize("seed", range(30, 36))
def test_the_file_alone_writes_a_made_up_table_exactly(tmp_path, seed):
    table = MadeUp(seed)
    nlgtool.draft(table.rows(200), book := tmp_path / "book.csv")
    approve(book)
    rows = table.rows(40, longest_list=7)
    outputs = nlgtool.load(phrasebook=book).generate(rows)
    assert [output.text for output in outputs] == [row["text"] for row in rows]


def test_the_examples_vouch_for_a_sentence_only_until_it_is_edited(tmp_path):
    rng = random.Random(0)
    rows = [{"name": word(rng, 3).title(), "depth": 100 + number} for number in range(12)]
    nlgtool.draft(
        [row | {"text": "{name} lies {depth} m down.".format(**row)} for row in rows],
        book := tmp_path / "b.csv",
    )
    flags = [
        nlgtool.load(phrasebook=book).generate(row)[0].flagged
        for row in (rows[0], {"name": "A", "depth": "far"})
    ]
    book.write_text(book.read_text("utf-8").replace("m down", "km up"), "utf-8")
    assert [*flags, nlgtool.load(phrasebook=book).generate(rows[0])[0].flagged] == [False, True, True]


MORE = [*TEAS, {"Tea": "Oolong", "Origin": "Fujian", "Minutes": "4", "text": "Brew Oolong for 4 minutes."}]


def test_drafting_again_adds_and_loses_no_edit(tmp_path):
    nlgtool.draft(TEAS, book := tmp_path / "book.csv")
    first, second = rows_in(book)
    edited = first | {"sentence": "{Tea} grows in {Origin}.", "approved": "yes", "my note": "=ask; Bo"}
    save(book, [edited, second | {"approved": "no", "my note": ""}], delimiter=";")
    made = nlgtool.draft(MORE, book)
    kept = list(csv.DictReader(book.read_text("utf-8").splitlines(), delimiter=";"))
    assert [(row["sentence"], row["approved"], row["my note"]) for row in kept] == [
        ("{Tea} grows in {Origin}.", "yes", "=ask; Bo"),
        ("Brew {Tea} for {Minutes} minutes.", "", ""),
        ("A tin holds {Grams} g.", "no", ""),
        ("Each tin has a full {Grams} g.", "", ""),
    ]
    before = book.read_bytes()
    assert sum(one.is_new for one in made.sentences) == 2 and not any(
        one.is_new for one in nlgtool.draft(MORE, book).sentences
    )
    assert book.read_bytes() == before


def test_a_workbook_keeps_its_other_sheets_and_cells(tmp_path):
    nlgtool.draft(TEAS, book := tmp_path / "book.xlsx")
    workbook = openpyxl.load_workbook(book)
    workbook.active["C2"], workbook.create_sheet("Notes")["A1"] = "yes", "mine"
    workbook.save(book)
    nlgtool.draft(MORE, book)
    workbook = openpyxl.load_workbook(book)
    assert (workbook.active["C2"].value, workbook["Notes"]["A1"].value, workbook.active.max_row) == (
        "yes",
        "mine",
        4,
    )


def test_it_names_the_fewest_rows_that_need_an_example(tmp_path):
    rows = [{"name": f"N{n}", "size": n, **({"note": "x"} if n % 2 else {"shade": "red"})} for n in range(9)]
    made = nlgtool.draft(rows, tmp_path / "book.csv")
    assert (made.sentences, made.uncovered) == ([], 9)
    assert made.rows_to_write == [(1, ["name", "size", "shade"]), (2, ["name", "size", "note"])]
    with pytest.raises(nlgtool.UserError, match="no sentence in it yet"):
        nlgtool.load(phrasebook=tmp_path / "book.csv")


def test_a_dropped_column_is_in_no_sentence(tmp_path):
    rows = [
        row
        | {"Buyer": "Ozols", "text": f"{row['Tea']} is from {row['Origin']}. Ozols buys {row['Grams']} g."}
        for row in TEAS
    ]
    nlgtool.draft(rows, book := tmp_path / "book.csv", read=nlgtool.ReadOptions(drop_columns=("Buyer",)))
    assert "is from" in book.read_text("utf-8") and "Ozols" not in book.read_text("utf-8")


def test_the_three_commands_work_from_one_example(tmp_path):
    nlgtool.preprocess(TEAS[:1], out=tmp_path / "data")
    observer, notes = nlgtool.Observer(), []
    observer.note = notes.append
    assert nlgtool.train_nlg(tmp_path / "data", tmp_path / "model", observer=observer) == []
    assert "too few examples to tell" in notes[-1]
    (output,) = nlgtool.load(tmp_path / "model").generate(TEAS[2])
    assert output.text == "Assam is a Dibrugarh tea. A tin holds 125 g."
    assert {finding.kind for finding in output.findings} == {"unverified"}
    with pytest.raises(nlgtool.UserError, match="no network"):
        nlgtool.load(tmp_path / "model").generate(TEAS, writer="network")


@pytest.mark.parametrize("examples", [1, 2, 4])
@pytest.mark.parametrize("column", ["Dogs allowed", "Pets"])
def test_a_remark_is_not_drafted_for_rows_with_another_answer(tmp_path, examples, column):
    rows = [{"Walk": name, "Miles": str(3 + at), column: "yes"} for at, name in enumerate(WALKS)]
    for row in rows[:examples]:
        row["text"] = f"{row['Walk']} is {row['Miles']} miles long. Dogs are welcome."
    rows[-1][column] = "no"
    nlgtool.draft(rows, book := tmp_path / "book.csv")
    approve(book)
    *others, last = nlgtool.load(phrasebook=book).generate(rows)
    assert "welcome" not in last.text
    assert all(output.text.endswith("Dogs are welcome.") for output in others)


def test_the_no_of_a_sentence_is_not_taken_for_another_column(tmp_path):
    rows = [{"Walk": name, "Dogs": "yes", "Cafes": "2"} for name in WALKS]
    rows[0] |= {"Dogs": "no", "Cafes": "0", "text": "Try Otter Loop. There are no cafes."}
    made = nlgtool.draft(rows, tmp_path / "book.csv")
    assert [(one.sentence, one.when) for one in made.sentences][1:] == [("There are no cafes.", "Cafes = 0")]


def test_no_list_takes_the_joining_word_of_another_language(tmp_path):
    rng, rows = random.Random(0), []
    styles = [
        ("Try {}. It comes in {}.", ", ", " and "),
        ("{}です。色は{}です。", "、", "、"),
        ("{}です。色は{}です。", "・", "・"),
    ]
    for at in range(90):
        frame, between, last = styles[0 if at % 2 else 1 + (at % 6 == 0)]
        colours = rng.sample(["red", "blue", "grey", "pink"] if at % 2 else list("赤青黒白"), 3)
        text = frame.format(name := word(rng).title(), between.join(colours[:2]) + last + colours[2])
        rows.append(
            {"Name": name, "Lang": "en" if at % 2 else "ja", "Colours": ", ".join(colours), "text": text}
        )
    nlgtool.draft(rows, book := tmp_path / "book.csv")
    japanese = nlgtool.load(phrasebook=book).generate(rows[::2])
    assert all("色は" in output.text and " and " not in output.text for output in japanese)
