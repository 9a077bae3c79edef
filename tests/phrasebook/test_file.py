"""Writing from the user's own file."""

import csv
import json
import subprocess
import sys

import pytest

import nlgtool
from nlgtool import UserError

BIRDS = [
    {"Ring": "PX1", "Species": "Adelie", "Mass": "3750", "Island": "Dream"},
    {"Ring": "PX2", "Species": "Gentoo", "Mass": "5200", "Island": "Biscoe"},
]


def table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return path


@pytest.fixture
def write(tmp_path):
    """From sentences, each with its condition and approval if it has one, to outputs."""

    def write(sentences, records=BIRDS, **options):
        lines = ([one] if isinstance(one, str) else list(one) for one in sentences)
        rows = [[*line, *["", "yes", ""][len(line) - 1 :]] for line in lines]
        book = table(tmp_path / "book.csv", [["sentence", "when", "approved", "required"], *rows])
        return nlgtool.load(phrasebook=book).generate(records, **options)

    return write


def texts(outputs):
    return [output.text for output in outputs]


def test_sentences_come_in_order_where_their_conditions_hold(write):
    outputs = write(
        [
            "{ring} is a {species} penguin from {island}.",
            ("It is heavy, at {mass:#,##0} g.", "mass > 4500"),
            ("It weighs {mass} g.", "mass <= 4500"),
            ("{ring} nests late.", "species = adelie | chinstrap and island != Biscoe"),
            "Keep your distance.",
            ("It bites.", "", "no"),
        ]
    )
    assert texts(outputs) == [
        "PX1 is an Adelie penguin from Dream. It weighs 3750 g. PX1 nests late. Keep your distance.",
        "PX2 is a Gentoo penguin from Biscoe. It is heavy, at 5,200 g. Keep your distance.",
    ]
    assert [(output.flagged, output.confidence) for output in outputs] == [(False, 1.0)] * 2


def test_a_sentence_without_approval_is_flagged_and_an_approved_one_is_preferred(write):
    (first, _) = write(["{ring} is a {species}.", ("It weighs {mass} g.", "", "")])
    (finding,) = first.findings
    assert (finding.kind, first.text[finding.start : finding.end]) == ("unverified", "It weighs 3750 g.")
    assert texts(write([("{ring}? {species}!", "", ""), "{ring} is a {species}."]))[1] == "PX2 is a Gentoo."


def test_a_field_that_is_lost_with_an_empty_cell_and_a_value_that_suits_no_format_are_flagged(write):
    rows = [BIRDS[0] | {"Island": "N/A"}, BIRDS[0] | {"Mass": "heavy"}, {"Other": "x"}]
    lost, odd, empty = write(["{ring} is from {island}.", "It weighs {mass:0.0} g."], rows)
    assert (lost.missing, [one.kind for one in odd.findings], empty.garbled) == (["Ring"], ["unsure"], True)


@pytest.mark.parametrize(
    ("sentence", "cell", "text"),
    [
        ("It costs £{x:#,##0}.", "£1040", "It costs £1,040."),
        ("It costs US${x}.", "$5", "It costs US$5."),
        ("Il coûte {x} €.", "€5", "Il coûte 5 €."),
        ("It costs SEK {x}.", "5K", "It costs SEK 5K."),
        ("It costs {x} AUD.", "$5", "It costs $5 AUD."),
        ("It weighs {x} kg.", "2.5kg", "It weighs 2.5 kg."),
        ("It weighs {x} kilograms.", "2 kg", "It weighs 2 kilograms."),
        ("Save {x}%.", "15%", "Save 15%."),
        ("価格は{x}円です。", "4,000円", "価格は4,000円です。"),
        ("It is {x} in width.", "5 in", "It is 5 in in width."),
        ("It is {x} in width.", "22 cm", "It is 22 cm in width."),
        ("It is a {x} cup.", "200 ml", "It is a 200 ml cup."),
        ("It is a {x} day pass.", "£5", "It is a £5 day pass."),
        ("It is {x} more.", "5 m", "It is 5 m more."),
        ("It costs £{x:#,##0}.", "€5", None),
        ("It costs £{x}.", "5 USD", None),
        ("Es kostet {x} Euro.", "$5", None),
        ("It weighs {x} kg.", "900 g", None),
    ],
)
def test_a_unit_in_both_cell_and_sentence_is_written_once_and_two_that_differ_are_flagged(
    write, sentence, cell, text
):
    (output,) = write([f"{{ring}}: {sentence}"], [{"ring": "PX1", "x": cell}])
    assert [one.kind for one in output.findings] == ([] if text else ["unsure"])
    assert not text or output.text == f"PX1: {text}"


ALTERNATIVES = ["{ring} costs {price}.", "Buy {ring} for {price}.", "{ring}: just {price}.", "Sent free."]


def test_rows_vary_among_alternatives_and_a_new_price_changes_only_the_price(write):
    rows = [{"ring": f"Ring {letter}", "price": "10"} for letter in "ABCDEFGHIJKLMNOPQRST"]
    before = texts(write(ALTERNATIVES, rows))
    assert len({text.replace(row["ring"], "") for text, row in zip(before, rows, strict=True)}) == 3
    after = texts(write(ALTERNATIVES, [row | {"price": "25"} for row in reversed(rows)]))
    assert after[::-1] == [text.replace("10", "25") for text in before]
    more = texts(write([*ALTERNATIVES[:3], "Only {price} for {ring}.", ALTERNATIVES[3]], rows))
    assert all(new == old or new.startswith("Only") for new, old in zip(more, before, strict=True))


def test_variants_differ_and_fill_columns(write, tmp_path):
    (output,) = write(ALTERNATIVES, [{"ring": "Halo", "price": "9"}], variants=5)
    assert output.variants[0] == output.text and len(set(output.variants)) == len(output.variants) == 3
    source, out = table(tmp_path / "in.csv", [["ring", "price"], ["Halo", "9"]]), tmp_path / "out.csv"
    nlgtool.generate(None, source, out, phrasebook=tmp_path / "book.csv", variants=2)
    (row,) = csv.DictReader(out.read_text("utf-8-sig").splitlines())
    assert [row["generated_text"], row["generated_text_2"]] == output.variants[:2]


@pytest.mark.parametrize(
    ("limit", "text", "kinds"),
    [
        (60, "PX1 is an Adelie. It is from Dream. It weighs 3750 g.", []),
        (40, "PX1 is an Adelie. It weighs 3750 g.", []),
        (20, "PX1 is an Adelie.", ["missing"]),
        (10, "PX1 is an Adelie.", ["missing", "truncated"]),
    ],
)
def test_optional_facts_are_dropped_first_to_fit(write, limit, text, kinds):
    sentences = ["{ring} is a {species}.", "It is from {island}.", ("It weighs {mass} g.", "", "yes", "yes")]
    output = write(sentences, max_characters=limit)[0]
    assert (output.text, [finding.kind for finding in output.findings]) == (text, kinds)


def test_values_are_escaped_and_tags_closed_in_html(write):
    sentences = ["<p>{name}</p>", "\\n<ul><li>In {colour}</li>", "<li>For {price}</li></ul>"]
    rows = [{"name": "A&B <i>", "colour": "red"}, {"name": "C", "price": "4"}]
    assert texts(write(sentences, rows)) == [
        "<p>A&amp;B &lt;i&gt;</p>\n<ul><li>In red</li></ul>",
        "<p>C</p><ul><li>For 4</li></ul>",
    ]


def test_only_english_articles_are_fitted_and_nothing_is_run(write):
    row = [{"name": "Oviedo", "code": "{name.__class__}"}]
    assert texts(write(["El tren va a {name} esta tarde."], row)) == ["El tren va a Oviedo esta tarde."]
    assert texts(write(["It has vitamin A {name} and {{{code}}}."], row)) == [
        "It has vitamin A Oviedo and {{name.__class__}}."
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("It is from {iland}.", "unknown field 'iland'. Did you mean 'island'"),
        ("It is from {island.__class__}.", "unknown field"),
        ("It is from {island.", "has no partner"),
        ("It weighs {mass:kilos}.", "is no format"),
        (("It is big.", "mas > 3"), "Did you mean 'mass'"),
        (("It is big.", "mass => 3"), "cannot be read. Write it like"),
        (("It is big.", "mass > heavy"), "unknown field 'heavy'"),
        (("It is big.", "mass > 5 and mass < 3"), "can never apply"),
        (("It is {species}.", "species is empty"), "can never apply"),
        (("It is big.", "species = a and species = b"), "can never apply"),
        (("It is big.", "", "maybe"), "Write yes or no"),
    ],
)
def test_a_mistake_is_named_by_its_row(write, tmp_path, line, message):
    source = table(tmp_path / "birds.csv", [BIRDS[0], *(bird.values() for bird in BIRDS)])
    with pytest.raises(UserError, match=f"book.csv, row 3: .*{message}"):
        write(["{ring} is a {species}.", line], source)


def test_the_command_imports_no_torch_and_its_report_opens_with_the_sentences(tmp_path):
    table(tmp_path / "book.csv", [["Sentence"], ["{ring} is <b>a</b> {species}."]])
    table(tmp_path / "birds.csv", [BIRDS[0], *(bird.values() for bird in BIRDS)])
    command = "generate --phrasebook book.csv --input birds.csv --report page.html --strict"
    arguments = [sys.executable, "-X", "importtime", "-m", "nlgtool", *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and " torch" not in done.stderr
    assert json.loads(done.stdout.splitlines()[1])["text"] == "PX2 is <b>a</b> Gentoo."
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (
        page.index("1 sentence needs approval") < page.index("in 2 texts") < page.index("texts need a look")
    )
    assert "<b>a</b>" not in page


def test_with_a_model_the_file_rules_every_writer(model, tmp_path):
    row = {"name": "Alda House", "kind": "inn", "town": "Corlun"}
    searched = nlgtool.load(model).generate([row], writer="network")[0].text
    banned = searched.replace("Alda House", "{name}").replace("Corlun", "{town}").replace(" inn", " {kind}")
    lines = [["sentence", "approved"], [banned, "no"], ["Try {name}, the {kind} of {town}.", "yes"]]
    generator = nlgtool.load(model, phrasebook=table(tmp_path / "book.csv", lines))
    assert texts(generator.generate([row])) == ["Try Alda House, the inn of Corlun."]
    (other,) = generator.generate([row], writer="network")
    assert other.flagged and (other.text != searched or other.findings[0].kind == "rejected")


def test_an_approved_sentence_for_one_number_states_that_number(write):
    sentences = [
        ("{ring} weighs {mass} g.", "mass > 4000", "yes", "yes"),
        ("{ring} is average.", "mass = 3750"),
    ]
    outputs = write(["{ring} is from {island}.", *sentences])
    assert texts(outputs)[0] == "PX1 is from Dream. PX1 is average."
    assert not any(output.flagged for output in outputs)


def test_a_row_is_flagged_for_its_own_cells_among_rows_that_share_its_sentences(write):
    rows = [{"Ring": f"PX{n}", "Mass": mass} for n, mass in enumerate(["3750", "heavy", "3750", "N/A"])]
    outputs = write([("{ring} is a penguin.",), ("It weighs {mass:#,##0} g.", "", "yes", "yes")], rows)
    assert [[one.kind for one in output.findings] for output in outputs[:3]] == [[], ["unsure"], []]
    assert texts(outputs)[2:] == ["PX2 is a penguin. It weighs 3,750 g.", "PX3 is a penguin."]
