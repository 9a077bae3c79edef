"""The audit of other writers' texts. Each kind of fault stands beside a right text that is like it."""

import csv
import json

import pytest
from conftest import FP32
from hypothesis import given
from hypothesis import strategies as st
from test_cli import run

import nlgtool
from nlgtool.auditing.checker import Checker
from nlgtool.auditing.questions import Answer
from nlgtool.data.record import make_record

TANK = {"name": "Tank 7", "site": "Niger", "level_cm": 140, "previous_level_cm": 165, "temp_c": -6}
FLAT = {"street": "Elm Row", "bedrooms": 3, "bathrooms": 2, "rent": "€1,250", "furnished": "no"}
FUND = {"fund": "Harbour", "assets": 1234567, "fee": 0.015, "mix": "60% shares, 40% bonds"}
TALK = {"title": "Tides", "date": "2031-09-02", "time": "16:30", "topics": "moon; wind; salt"}
MATCH = {"home": "Ayr", "home wins": 9, "home losses": 4, "home goals": 2}
MATCH |= {"away": "Oban", "away wins": 6, "away losses": 7, "away goals": 5}
FAULTS = {
    "sign": (TANK, "Tank 7 is at {}.", "-6 °C", "6 °C"),
    "sign in words": (TANK, "Tank 7 is at {} degrees Celsius.", "minus six", "six"),
    "unit": (TANK, "Tank 7 stands at {}.", "140 centimetres", "140 inches"),
    "conversion": (TANK, "Tank 7 stands at {}.", "1.4 m", "1.9 m"),
    "currency": (FLAT, "The rent is {}.", "1,250 euros", "$1,250"),
    "number word": (FLAT, "It has {} bedrooms.", "three", "seven"),
    "rounding": (FUND, "Harbour holds {}.", "1.2 million", "1.3 million"),
    "hedge": (FUND, "Harbour holds {}.", "about 1,200,000", "about 1,400,000"),
    "percentage": (FUND, "The fee is {}.", "1.5%", "15%"),
    "role by column": (FLAT, "It has {}.", "3 bedrooms and 2 bathrooms", "2 bedrooms and 3 bathrooms"),
    "role in a cell": (FUND, "It is {}.", "40% bonds and 60% shares", "60% bonds and 40% shares"),
    "owner": (MATCH, "Next up is {}.", "Ayr (9-4)", "Ayr (6-7)"),
    "subject": (MATCH, "In the end {}.", "Oban scored 5 and Ayr scored 2", "Oban scored 2 and Ayr scored 5"),
    "order": (MATCH, "Next up is {}.", "Oban (6-7)", "Oban (7-6)"),
    "difference": (TANK, "The level is down by {}.", "25 cm", "35 cm"),
    "direction": (TANK, "The level {} to 140 cm from 165 cm.", "dropped", "climbed"),
    "day": (TALK, "Tides is on {} 2031.", "2 September", "9 September"),
    "month": (TALK, "Tides is on Tuesday, {}.", "September 2nd", "February 2nd"),
    "time": (TALK, "Tides starts at {}.", "4:30 pm", "4:30 am"),
    "count": (TALK, "Tides has {} topics.", "three", "five"),
    "negation": (TANK, "Tank 7 {} in Niger.", "is not only", "is not"),
    "yes or no": (FLAT, "The flat {} furnished.", "isn't", "is"),
    "name": (TANK, "Tank 7 is in {}.", "Niger", "Nigeria"),
    "German": (FLAT, "Die Wohnung hat {} Schlafzimmer und kostet 1.250 € im Monat.", "drei", "sieben"),
}


def audited(record, *texts, **options):
    return nlgtool.audit([record] * len(texts), texts, **{"judge": None, **options})


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_found_and_its_correction_passes(kind):
    record, frame, *fillers = FAULTS[kind]
    right, wrong = audited(record, *map(frame.format, fillers))
    assert right.findings == [] and wrong.flagged and wrong.risk > right.risk


def test_only_the_checks_that_ran_are_named():
    english, french = audited(
        FLAT, "It has three bedrooms.", "Cet appartement a trois chambres très claires."
    )
    assert english.checks == ["numbers", "names", "negation", "direction"]
    assert french.checks == ["numbers", "names"] and not french.flagged


def test_a_field_is_required_only_on_request():
    text = "Elm Row has three bedrooms."
    assert audited(FLAT, text)[0].missing == []
    assert audited(FLAT, text, require=["Rent", "bedrooms"])[0].missing == ["rent"]
    assert audited(TALK, "Tides covers the moon and wind.", require=["topics"])[0].missing == ["topics"]
    with pytest.raises(nlgtool.UserError, match="Did you mean 'rent'"):
        audited(FLAT, text, require=["rnt"])


def test_a_folder_sharpens_the_audit_unless_it_is_for_other_records(data):
    record, notes, observer = (
        {"name": "Or Inn", "kind": "inn", "town": "Corlun", "pets": "no"},
        [],
        nlgtool.Observer(),
    )
    observer.note = notes.append
    (known,) = audited(
        record, "Or Inn, a lovely inn in Corlun, is pet-friendly.", model=data, observer=observer
    )
    assert known.missing == ["pets"] and len(known.unsupported) == 1 and not notes
    (foreign,) = audited(FLAT, "It has 3 bedrooms.", model=data, observer=observer)
    assert not foreign.flagged and "lexicon" not in foreign.checks and len(notes) == 1


class WordJudge:
    """A hypothesis follows if the premise has all its longer words."""

    def ask(self, questions):
        def follows(premise, hypothesis):
            return all(word in premise.lower() for word in hypothesis.lower().strip(".").split() if word[3:])

        return {pair: Answer(float(follows(*pair)), 0.0) for pair in questions}


def test_the_judge_places_an_invention_and_leaves_the_rest():
    record = make_record(1, [("name", "Dell Cup", ""), ("colour", "green", "")])
    texts = [
        "The Dell Cup is green.",
        "The Dell Cup is green and unbreakable.",
        "The Dell Cup is green. Chefs adore it.",
    ]
    results = Checker(None, [], WordJudge(), "en").check([(record, text) for text in texts])
    assert [result.unsupported for result in results] == [[], ["unbreakable"], ["Chefs adore it."]]


def test_a_judge_that_cannot_be_had_is_named(tmp_path, checkpoints):
    with pytest.raises(nlgtool.UserError, match="--judge none"):
        audited(FLAT, "A flat.", judge=tmp_path, hardware=FP32)
    with pytest.raises(nlgtool.UserError, match="labels entailment"):
        audited(FLAT, "A flat.", judge=checkpoints["bert"], hardware=FP32)


def test_the_command_fills_the_users_table_and_can_be_strict(tmp_path):
    (tmp_path / "0.csv").write_text(
        "street;bedrooms;text\nElm Row;3;It has 3 bedrooms.\nOak Way;2;It has 4.\n"
    )
    for number in (1, 2):
        flags = ("--input", f"{number - 1}.csv", "--out", f"{number}.csv", "--judge", "none", "--strict")
        assert "2 texts, 1 flagged" in run("audit", *flags, folder=tmp_path, code=1).stderr
    header, right, wrong = csv.reader((tmp_path / "2.csv").read_text().splitlines(), delimiter=";")
    assert header[2:] == ["text", "audit_risk", "audit_findings", "audit_checks"]
    assert right[4] == "" and "4" in wrong[4]
    lines = run("audit", "--input", "2.csv", "--judge", "none", folder=tmp_path).stdout.splitlines()
    assert [json.loads(line)["unsupported"] for line in lines] == [[], ["4"]]


@given(st.text(), st.text("0123456789.,-:()%€ akmT/", max_size=14), st.sampled_from([None, "en", "de", "ja"]))
def test_any_text_can_be_audited(text, value, lang):
    (result,) = audited(MATCH | TALK | {"odd": value}, f"{text} from {value} Ayr ({value}", lang=lang)
    assert all(0 <= one.start <= one.end <= len(result.text) for one in result.findings)
