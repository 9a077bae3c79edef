import multiprocessing
import random
import sys

import msgspec
import pytest
from tiny_models import FP32, lodging, texts, train

import nlgtool
from nlgtool.data.synthetic import lodgings

RECORDS = lodgings(30, seed=7)
NAMES = [
    "Zqxwv Plorth",
    "McB's Café 24/7",
    "３丁目",
    "Fish, Chips & Co",
    "Łódź  No. 007",
    "<b>[x]\u2028y",
    "+++",
]


def test_one_very_long_record_does_not_change_the_others(generator):
    records = lodgings(30, seed=5)
    long = nlgtool.Record("long", (*records[0].facts, nlgtool.Fact("rooms", "9 " * 3000)))
    options = {"grounding": False, "max_length": 40}
    texts = [output.text for output in generator.generate([*records[:9], long, *records[9:]], **options)]
    assert texts[:9] + texts[10:] == [output.text for output in generator.generate(records, **options)]


def test_outputs_state_their_records(generator):
    outputs = generator.generate(RECORDS)
    assert [output.id for output in outputs] == [record.id for record in RECORDS]
    assert not any(output.flagged for output in outputs)
    for record, output in zip(RECORDS, outputs, strict=True):
        values = {fact.key: fact.value for fact in record.facts}
        assert all(value in output.text for key, value in values.items() if key != "pets")
        assert ("pet" in output.text, "not" in output.text) == ("pets" in values, values.get("pets") == "no")
        assert 0 < output.confidence <= 1


@pytest.mark.parametrize(
    "settings",
    [
        {"decoder": "seq2seq"},
        {"decoder": "pointer", "lowercase": True, "number_symbol": True},
        {"decoder": "pointer", "subwords": 120},
    ],
    ids=str,
)
def test_unseen_values_come_out_exactly_and_only_in_their_own_text(small_data, tmp_path, settings):
    train(small_data, tmp_path / "model", max_steps=160, validations=1, **settings)
    generator = nlgtool.load(tmp_path / "model", hardware=FP32)
    for writer in ("auto", "network"):
        outputs = texts(generator, [lodging(name=name) for name in NAMES], writer=writer)
        assert outputs == [f"{name} is an inn in Corlun." for name in NAMES]


def test_an_unseen_value_of_a_closed_field_is_copied(generator):
    assert "Great Salt Flats" in texts(generator, [lodging(view="Great Salt Flats")])[0]


def test_key_order_and_case_do_not_matter(generator):
    fields = lodging(pets="no", rooms=12)
    retyped = {"PETS": "No", " Rooms ": "12", "Town": "Corlun", "Kind": "Inn", "Name": "Alda House"}
    assert len(set(texts(generator, [fields, retyped]))) == 1


def test_a_blank_record_gets_empty_text(generator):
    first, blank, last = texts(generator, [lodging(), {"fields": {}}, lodging()])
    assert blank == "" and first == last != ""


def test_an_unknown_field_is_named_and_never_misstated(generator):
    notes, observer = [], nlgtool.Observer()
    observer.note = notes.append
    (output,) = generator.generate([lodging(Colour="mauve")], observer=observer)
    assert output.missing == ["Colour"] and "mauve" not in output.text
    assert len(notes) == 1 and "Colour" in notes[0]


def test_a_record_without_a_usual_field_is_flagged(generator):
    townless, kindless = generator.generate([lodging(town=""), lodging(kind="")])
    assert townless.text == "Alda House is an inn."
    assert [finding.kind for finding in townless.findings] == ["unverified"]  # Only a cut has made it.
    assert kindless.flagged


def test_other_spellings_of_yes_and_no_mean_the_same(generator):
    for spellings in (("yes", "TRUE", "Y", True), ("no", "False", "n", 0)):
        outputs = generator.generate([lodging(pets=value) for value in spellings])
        assert len({output.text for output in outputs}) == 1 and not any(output.flagged for output in outputs)


def test_a_value_that_brings_its_own_full_stop_gets_no_second(generator):
    assert texts(generator, lodging(town="Washington, D.C.")) == ["Alda House is an inn in Washington, D.C."]


def test_a_looping_text_is_flagged(generator):
    (output,) = generator.generate(lodging(), min_length=300, grounding=False)
    assert output.garbled and output.flagged


def test_required_fields_can_be_overridden(model):
    strict, lax = (nlgtool.load(model, optional=names, hardware=FP32) for names in ([], ["Rooms"]))
    assert "rooms" in strict.generate(lodging(rooms=9), max_length=6, grounding=False)[0].missing
    assert "rooms" not in lax.generate(lodging(rooms=9), max_length=6, grounding=False)[0].missing
    with pytest.raises(nlgtool.UserError, match="Did you mean 'rooms'"):
        nlgtool.load(model, require=["room"])


def test_japanese_needs_no_option(tmp_path):
    rng = random.Random(0)
    rows = [
        {"品名": "".join(rng.sample("茶碗皿壺鉢杯箸", 3)), "容量": rng.randint(1, 900)} for _ in range(150)
    ]
    nlgtool.preprocess(
        [row | {"text": f"{row['品名']}の容量は{row['容量']}mlです。"} for row in rows], out=tmp_path / "d"
    )
    train(tmp_path / "d", tmp_path / "m", max_steps=120, validations=1)
    assert texts(nlgtool.load(tmp_path / "m", hardware=FP32), {"品名": "Mug 2号", "容量": "1,250"}) == [
        "Mug 2号の容量は1,250mlです。"
    ]


def test_forked_workers_write_what_one_process_does(model, monkeypatch):
    monkeypatch.setattr("nlgtool.workflows.network_generator._MAX_HYPOTHESES", 10)
    monkeypatch.setattr("nlgtool.workflows.network_generator._READ_AHEAD", 4)
    two_cores = msgspec.structs.replace(FP32, threads=2)
    alone, shared = (nlgtool.load(model, hardware=cores).stream(RECORDS) for cores in (FP32, two_cores))
    before, first = set(multiprocessing.active_children()), next(shared)
    assert len(set(multiprocessing.active_children()) - before) == 2 * (sys.platform == "linux")
    assert [(one.id, one.text) for one in (first, *shared)] == [(one.id, one.text) for one in alone]
    assert set(multiprocessing.active_children()) <= before


def test_a_text_that_the_model_would_never_write_is_flagged(generator):
    (output,) = generator.generate(lodging(), min_length=40, grounding=False)
    assert "forced" in [finding.kind for finding in output.findings] and output.confidence <= 0.5
