import json
import random
import shutil
from pathlib import Path

import pytest
from made_up import MadeUp, word
from sample_files import records
from verdicts import OPENING, lodging_record, verdict

import nlgtool
from nlgtool import Fact, Record
from nlgtool.grounding.alignment import align, align_all
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.learn import learn_lexicon


def test_a_value_shared_by_two_fields_is_told_apart_by_its_phrases():
    rng, records = random.Random(0), []
    for number in range(400):
        values = {key: rng.choice(["high", "low", "fair"]) for key in ("cost", "rank") if rng.random() < 0.8}
        text = "We have " + " and ".join(f"{value} {key}" for key, value in values.items())
        records.append(Record(number, tuple(Fact(*item) for item in values.items()), references=(text,)))
    compiled = CompiledLexicon(learn_lexicon(records))
    both = Record(1, (Fact("cost", "high"), Fact("rank", "high")))
    assert verdict(compiled, both, "We have high rank and high cost") == ([], [])
    assert verdict(compiled, both, "We have high rank").missing == ["cost"]


def test_a_flags_name_and_its_negators_are_learned_past_words_that_merely_go_with_them():
    wordings = {
        "yes": ["It is waterproof.", "Fully waterproof, it shrugs off rain."],
        "no": ["It is not waterproof.", "Keep it dry, as it isn't waterproof."],
    }
    rows = [(value, text) for value, texts in wordings.items() for text in texts] * 30
    compiled = CompiledLexicon(
        learn_lexicon(
            [
                Record(id, (Fact("Waterproof", value),), references=(text,))
                for id, (value, text) in enumerate(rows)
            ]
        )
    )
    no = Record(1, (Fact("Waterproof", "no"),))
    assert verdict(compiled, no, "It isn't fully waterproof.") == ([], [])
    assert verdict(compiled, no, "Waterproof, it will keep you dry.") == (["Waterproof"], ["Waterproof"])


def test_where_texts_pick_from_wide_records_only_near_universal_fields_are_required():
    rng, records = random.Random(0), []
    for number in range(200):
        values = {key: f"{key}{'x' * (number % 7)}{chr(97 + number % 26) * 2}" for key in "abcdefgh"}
        said = ["a", *(["b"] if rng.random() < 0.7 else [])]
        text = " and ".join(values[key] for key in said)
        records.append(Record(number, tuple(Fact(*item) for item in values.items()), references=(text,)))
    assert [name for name, field in learn_lexicon(records).fields.items() if field.required] == ["a"]


def test_a_corrected_lexicon_takes_effect(model, tmp_path):
    def audit():
        outputs = {"other": [f"{OPENING} Dogs are welcome."]}
        return nlgtool.evaluate(outputs, [lodging_record(pets="yes")], model=tmp_path / "model")[0].scores

    path = shutil.copytree(model, tmp_path / "model") / "lexicon.json"
    assert audit() == {"missing_rate": 1, "unsupported_rate": 0}
    lexicon = json.loads(path.read_text("utf-8"))
    lexicon["fields"]["pets"]["phrases"]["yes"].append("Dogs are welcome")
    path.write_text(json.dumps(lexicon), "utf-8")
    assert audit() == {"missing_rate": 0, "unsupported_rate": 0}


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
    compiled = CompiledLexicon(learn_lexicon(records))
    readings = align_all([(record, record.references[0]) for record in records], compiled)
    assert not any(finding.field for reading in readings for finding in findings_in(reading))
    assert verdict(compiled, records[0], "we have hostels .").missing == ["town"]


def test_a_column_that_chooses_the_language_steers_and_is_never_missing():
    read = nlgtool.ReadOptions(text_column="Description", id_column="SKU", drop_columns=("Stock",))
    records = list(nlgtool.read_records(Path(__file__).parents[2] / "examples/catalogue.csv", read))
    compiled = CompiledLexicon(learn_lexicon([record for record in records if record.references]))
    assert compiled.steering == {"language"} and compiled.lexicon.fields["dishwasher"].required
    assert not any("Language" in verdict(compiled, r, text).missing for r in records for text in r.references)


@pytest.mark.parametrize("seed", range(3, 12))
def test_the_forms_of_a_made_up_table_are_learned(seed):
    table = MadeUp(seed)
    compiled = CompiledLexicon(learn_lexicon(records(table.rows(150))))
    for record in records(table.rows(30, longest_list=9)):
        indexed, (text,) = index_record(record, compiled), record.references
        assert [forms[0].text for forms in indexed.forms[:6] if forms[0].text not in text] == []
        assert findings_in(align(indexed, text)) == []


def test_no_check_is_enforced_that_the_pairs_fail():
    rng = random.Random(0)
    rows = [
        {"lieu": (place := word(rng, 3).title()), "text": f"1) Nous nous rendons à {place}"}
        for _ in range(60)
    ]
    compiled = CompiledLexicon(learn_lexicon(records(rows)))
    indexed = index_record(records([{"lieu": "Brest"}])[0], compiled)
    assert findings_in(align(indexed, "1) Nous nous rendons à Brest")) == []
    assert [one.kind for one in findings_in(align(indexed, "Nous rendons rendons à Brest"))] == ["garbled"]
