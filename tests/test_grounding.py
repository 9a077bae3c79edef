import json
import random
import shutil
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nlgtool
from nlgtool import Fact, Record
from nlgtool.data.outputs import Verdict
from nlgtool.data.synthetic import lodgings
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reader import Auditor
from nlgtool.grounding.recombine import recombined
from nlgtool.grounding.repair import Repairer
from nlgtool.workflows.inputs import records_from

OPENING = "Alda House is an inn in Corlun."


def verdict(auditor, record, text):
    return Verdict.of(text, findings_in(auditor.reader(record).read(text)))


def training_pairs(records, lexicon):
    repairer = Repairer(records, lexicon)
    pairs = [(record, text) for record in records for text in record.references]
    return list(map(repairer.repaired, repairer.auditor.read_all(pairs)))


@pytest.fixture(scope="module")
def lexicon():
    return learn_lexicon(lodgings(800, seed=1, noise=0.2))


def lodging(*texts, **fields):
    fields = {"name": "Alda House", "kind": "inn", "town": "Corlun", **fields}
    return Record(1, tuple(Fact(*item) for item in fields.items()), references=texts)


@pytest.mark.parametrize(
    ("fields", "rest", "missing", "unsupported"),
    [
        ({"pets": "yes"}, "It takes pets.", [], []),
        ({"pets": "yes"}, "It is pet-friendly.", [], []),
        ({"pets": "no"}, "It is not pet-friendly.", [], []),
        ({"pets": "no"}, "It takes pets.", ["pets"], ["pets"]),
        ({"pets": "yes"}, "It does not take pets.", ["pets"], ["pets"]),
        ({"view": "lake"}, "", ["view"], []),
        ({"view": "lake"}, "It looks out on the old town.", ["view"], ["old town"]),
        ({"view": "Great Salt Flats"}, "It looks out on the great salt flats.", [], []),
        ({"rooms": "1200"}, "It has 1,200 rooms.", [], []),
        ({"rooms": "12"}, "It has 120 rooms.", ["rooms"], ["120"]),
        ({}, "It is run by Wendy Quox.", [], ["Wendy Quox"]),
    ],
)
def test_verdicts(lexicon, fields, rest, missing, unsupported):
    found = verdict(Auditor(lexicon), lodging(**fields), f"{OPENING} {rest}")
    assert found.missing == missing
    assert len(found.unsupported) == len(unsupported)
    assert all(expected in span for span, expected in zip(found.unsupported, unsupported, strict=True))


def test_part_of_a_name_states_no_other_field(lexicon):
    text = "Lake Hotel is an inn in Corlun."
    assert verdict(Auditor(lexicon), lodging(name="Lake Hotel", view="lake"), text) == (["view"], [])


def test_every_item_of_a_list_must_be_stated_and_one_name_can_fill_two_fields():
    auditor = Auditor(Lexicon(fields={name: Field(required=True) for name in ("serves", "name", "title")}))
    record = Record(
        1, (Fact("name", "Ann"), Fact("title", "Ann"), Fact("serves", "tea"), Fact("serves", "cake"))
    )
    assert verdict(auditor, record, "Ann serves cake and tea.") == ([], [])
    assert verdict(auditor, record, "Ann serves tea.") == (["serves"], [])


@pytest.mark.parametrize(
    ("rest", "kind", "span"),
    [
        ("It looks out on the lake and has a view of the lake.", "repeated", "lake"),
        ("It looks out on the lake", "garbled", ""),
        ("It looks out on the (lake.", "garbled", "("),
        ("It looks out on the lovely lake.", "unaccounted", "lovely"),
    ],
)
def test_a_finding_has_its_kind_and_place(lexicon, rest, kind, span):
    text = f"{OPENING} {rest}"
    (finding,) = [
        one
        for one in findings_in(Auditor(lexicon).reader(lodging(view="lake")).read(text))
        if one.kind != "unverified"
    ]
    assert (finding.kind, text[finding.start : finding.end]) == (kind, span)


def test_a_value_shared_by_two_fields_is_told_apart_by_its_phrases():
    rng, records = random.Random(0), []
    for number in range(400):
        values = {key: rng.choice(["high", "low", "fair"]) for key in ("cost", "rank") if rng.random() < 0.8}
        text = "We have " + " and ".join(f"{value} {key}" for key, value in values.items())
        records.append(Record(number, tuple(Fact(*item) for item in values.items()), references=(text,)))
    auditor = Auditor(learn_lexicon(records))
    both = Record(1, (Fact("cost", "high"), Fact("rank", "high")))
    assert verdict(auditor, both, "We have high rank and high cost") == ([], [])
    assert verdict(auditor, both, "We have high rank").missing == ["cost"]


def test_a_flags_name_and_its_negators_are_learned_past_words_that_merely_go_with_them():
    wordings = {
        "yes": ["It is waterproof.", "Fully waterproof, it shrugs off rain."],
        "no": ["It is not waterproof.", "Keep it dry, as it isn't waterproof."],
    }
    rows = [(value, text) for value, texts in wordings.items() for text in texts] * 30
    auditor = Auditor(
        learn_lexicon(
            [
                Record(id, (Fact("Waterproof", value),), references=(text,))
                for id, (value, text) in enumerate(rows)
            ]
        )
    )
    no = Record(1, (Fact("Waterproof", "no"),))
    assert verdict(auditor, no, "It isn't fully waterproof.") == ([], [])
    assert verdict(auditor, no, "Waterproof, it will keep you dry.") == (["Waterproof"], ["Waterproof"])


def test_where_texts_pick_from_wide_records_only_near_universal_fields_are_required():
    rng, records = random.Random(0), []
    for number in range(200):
        values = {key: f"{key}{'x' * (number % 7)}{chr(97 + number % 26) * 2}" for key in "abcdefgh"}
        said = ["a", *(["b"] if rng.random() < 0.7 else [])]
        text = " and ".join(values[key] for key in said)
        records.append(Record(number, tuple(Fact(*item) for item in values.items()), references=(text,)))
    assert [name for name, field in learn_lexicon(records).fields.items() if field.required] == ["a"]


def test_repair_makes_the_record_match_its_text(lexicon):
    noisy = lodging(f"{OPENING} It looks out on the harbour.", view="lake", pets="no")
    *_, pair = training_pairs([*lodgings(200, seed=1), noisy], lexicon)
    assert pair.reading.reader.record.facts == lodging(view="harbour").facts and not pair.reading.claims
    assert [(change.action, change.field, change.value) for change in pair.repair.changes] == [
        ("drop field", "view", "lake"),
        ("drop field", "pets", "no"),
        ("add field", "view", "harbour"),
    ]


def test_repair_cuts_a_whole_clause_where_no_text_does_without_the_field(lexicon):
    corpus = [record for record in lodgings(600, seed=1) if any(fact.key == "view" for fact in record.facts)]
    noisy = lodging(f"{OPENING} It looks out on the lake and costs €9 a night.", price="€9")
    *_, pair = training_pairs([*corpus, noisy], lexicon)
    assert (pair.reading.reader.record, pair.reading.text) == (noisy, f"{OPENING} It costs €9 a night.")


def test_without_repair_pairs_are_untouched(tmp_path):
    summary = nlgtool.preprocess(lodgings(100, seed=4, noise=0.5), out=tmp_path / "data", repair=False)
    assert summary.repaired == 0 and summary.splits["train"].texts == 90


def test_the_data_folder_keeps_the_users_records_and_lists_the_repairs(data):
    assert list(nlgtool.read_records(data, nlgtool.ReadOptions(split="train"))) == lodgings(
        800, seed=1, noise=0.2
    )
    repairs = [json.loads(line) for line in (data / "repairs.jsonl").read_text("utf-8").splitlines()]
    assert 100 < len(repairs) < 220 and all(
        change["why"] for repair in repairs for change in repair["changes"]
    )


def test_a_corrected_lexicon_takes_effect(model, tmp_path):
    def audit():
        outputs = {"other": [f"{OPENING} Dogs are welcome."]}
        return nlgtool.evaluate(outputs, [lodging(pets="yes")], model=tmp_path / "model")[0].scores

    path = shutil.copytree(model, tmp_path / "model") / "lexicon.json"
    assert audit() == {"missing_rate": 1, "unsupported_rate": 0}
    lexicon = json.loads(path.read_text("utf-8"))
    lexicon["fields"]["pets"]["phrases"]["yes"].append("Dogs are welcome")
    path.write_text(json.dumps(lexicon), "utf-8")
    assert audit() == {"missing_rate": 0, "unsupported_rate": 0}


@given(st.text(), st.text(min_size=1))
def test_any_text_can_be_audited(lexicon, text, value):
    assert all(span in text for span in verdict(Auditor(lexicon), lodging(view=value), text).unsupported)


@given(
    st.lists(
        st.tuples(*[st.text("ab1 .(京", min_size=1, max_size=8).filter(str.strip)] * 2),
        min_size=1,
        max_size=12,
    )
)
def test_any_corpus_can_be_learned_and_repaired(rows):
    records = [
        Record(id, (Fact("key", value.strip()),), references=(text,))
        for id, (value, text) in enumerate(rows * 3)
    ]
    lexicon = learn_lexicon(records)
    assert msgspec.json.decode(msgspec.json.encode(lexicon), type=Lexicon) == lexicon
    assert len(list(training_pairs(records, lexicon))) == len(records)


def test_recombined_pairs_are_new_and_faultless():
    records = lodgings(100, seed=1, noise=0.2)
    auditor = Auditor(learn_lexicon(lodgings(400, seed=2)))
    invented = list(recombined(records, auditor, 200))
    assert len({record.references for record in invented} - {record.references for record in records}) > 150
    assert not any(any(verdict(auditor, record, record.references[0])) for record in invented)
    backwards = [msgspec.structs.replace(record, facts=record.facts[::-1]) for record in records]
    assert {record.facts[-1].key for record in recombined(backwards, auditor, 50)} == {"name"}


def test_a_constant_field_and_a_slot_that_is_asked_for_in_many_ways_get_no_false_phrases():
    rng, records = random.Random(0), []
    for id in range(150):
        town = "".join(rng.sample("klmnopqrst", 6))
        asked = "which city" if id % 2 else "".join(rng.sample("abcdefghij", 5))
        for act, facts, text in [
            ("count", [("kind", "hostel"), ("town", town)], f"we have hostels in {town} ."),
            ("count", [("kind", "hostel"), ("town", town)], f"{town} has some hostels ."),
            ("none", [("town", town)], f"{town} has no {'hostels' if id % 2 else 'beds'} ."),
            ("ask", [("area", "")], f"{asked} would suit ?" if id % 2 else f"{asked} ?"),
        ]:
            records.append(nlgtool.Record(len(records), tuple(nlgtool.Fact(*f) for f in facts), act, (text,)))
    auditor = Auditor(learn_lexicon(records))
    readings = auditor.read_all([(record, record.references[0]) for record in records])
    assert not any(finding.field for reading in readings for finding in findings_in(reading))
    assert verdict(auditor, records[0], "we have hostels .").missing == ["town"]


def test_a_column_that_chooses_the_language_steers_and_is_never_missing():
    read = nlgtool.ReadOptions(text_column="Description", id_column="SKU", drop_columns=("Stock",))
    records = list(nlgtool.read_records(Path(__file__).parents[1] / "examples/catalogue.csv", read))
    auditor = Auditor(learn_lexicon([record for record in records if record.references]))
    assert auditor.steering == {"language"} and auditor.lexicon.fields["dishwasher"].required
    assert not any("Language" in verdict(auditor, r, text).missing for r in records for text in r.references)


def roasts(count):
    rng, origins = random.Random(0), ["Kenya", "Colombia", "Bolivia", "Rwanda", "Cuba"]
    for number in range(count):
        origin, name = rng.choice(origins), f"{rng.choice('BCDFG')}el{'aeiou'[number % 5]}x{number}"
        opening = rng.choice([f"comes from {origin}", f"is our {origin}n coffee"])
        row = {"name": name, "origin": origin, "text": f"{name} {opening}."}
        if number % 10:
            row["farm"] = f"Fin{rng.choice('aeiou')}{'ndrst'[number % 5] * 2}o{number}"
            row["text"] += f" It was picked at {row['farm']}."
        yield row


@pytest.mark.parametrize(
    ("origin", "text", "kinds"),
    [
        ("Kenya", "Zed is our Kenyan coffee.", []),
        ("Kenya", "Zed comes from Kenya. It was picked at.", ["unverified"]),
        ("Kenya", "Zed comes from Kenya. It was our coffee.", ["unverified"]),
        ("China", "Zed comes from China.", []),
        ("China", "Zed is our Chinan coffee.", ["unsure"]),
    ],
)
def test_a_phrase_without_its_value_and_a_guessed_ending_are_findings(origin, text, kinds):
    auditor = Auditor(learn_lexicon(list(records_from(roasts(120), nlgtool.ReadOptions()))))
    reader = auditor.reader(Record(1, (Fact("name", "Zed"), Fact("origin", origin))))
    assert [finding.kind for finding in findings_in(reader.read(text))] == kinds
