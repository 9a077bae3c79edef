import math
import multiprocessing
import random
import sys

import msgspec
import numpy as np
import pytest
import torch
from conftest import FP32, train
from hypothesis import given
from hypothesis import strategies as st

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding.consensus import _overlaps, by_consensus
from nlgtool.decoding.proposals import no_repeats
from nlgtool.decoding.search import Beams, Hypothesis
from nlgtool.encoding.arrays import Ragged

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


def lodging(**fields):
    return {"name": "Alda House", "kind": "inn", "town": "Corlun", **fields}


def texts(generator, records, **options):
    return [output.text for output in generator.generate(records, **options)]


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
def test_unseen_values_come_out_exactly_and_only_in_their_own_text(data, tmp_path, settings):
    train(data, tmp_path / "model", max_steps=250, validations=1, **settings)
    outputs = texts(nlgtool.load(tmp_path / "model", hardware=FP32), [lodging(name=name) for name in NAMES])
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


def test_the_trace_follows_the_winner(generator):
    for record, output in zip(RECORDS[:5], generator.generate(RECORDS[:5], trace=True), strict=True):
        (forced,) = generator.trace([record], [output.text])
        assert [token.text for token in output.tokens] == [output.text[t.start : t.end] for t in forced]
        assert [t.probability for t in output.tokens] == pytest.approx(
            [t.probability for t in forced], abs=1e-4
        )
        assert (output.tokens[0].text, output.tokens[0].start) == (record.facts[0].value, 0)
        assert all(0 <= token.keep_probability <= 1 and token.base_probability > 0 for token in forced)


def test_the_threshold_deletes_unsure_tokens(generator):
    (whole,), (cut,) = (generator.generate(RECORDS[:1], trace=True, threshold=x) for x in (0, 0.9))
    sure = [token.text for token in whole.tokens if token.confidence > 0.9]
    assert [token.text for token in cut.tokens] == sure and 0 < len(sure) < len(whole.tokens)


def test_n_best_lists_distinct_texts(generator):
    (output,) = generator.generate(lodging(rooms=9, price="€40"), n_best=4)
    assert len({candidate.text for candidate in output.candidates}) == 4
    assert output.candidates[0].text == output.text and all(math.exp(c.score) < 1 for c in output.candidates)


@pytest.mark.parametrize("grounding", [False, True])
def test_sampling_depends_on_the_seed_and_not_on_the_batch(generator, grounding):
    options = {"sample": True, "grounding": grounding}
    drawn = texts(generator, RECORDS, **options)
    assert (
        drawn
        == texts(generator, RECORDS, batch_size=7, **options)
        != texts(generator, RECORDS, sample_seed=2, **options)
    )


def test_a_tiny_nucleus_is_greedy(generator):
    assert texts(generator, RECORDS, sample=True, top_p=1e-6, grounding=False) == texts(
        generator, RECORDS, beam=1, grounding=False
    )


def test_length_limits(generator):
    options = {"trace": True, "grounding": False}
    (short,) = generator.generate(lodging(), max_length=3, beam=1, **options)
    assert len(short.tokens) == 3 and short.truncated and short.flagged and short.missing
    assert len(generator.generate(lodging(), min_length=20, **options)[0].tokens) >= 20


@pytest.mark.parametrize(("size", "blocked"), [(1, {3, 5, 6, 7, 8}), (2, {6, 8}), (3, {6}), (4, set())])
def test_repeat_blocking_bans_what_would_complete_a_run_again(size, blocked):
    log_probs = torch.zeros(1, 1, 10)
    no_repeats(size)(log_probs, Beams(np.arange(1), np.array([[[3, 7, 5, 6, 5, 8, 7, 5]]]), np.zeros((1, 1))))
    assert set(log_probs[0, 0].nonzero()[:, 0].tolist()) == blocked


def test_grounded_search_rescues_a_model_that_omits_and_invents(tmp_path):
    """Texts ignore whether the record has a view or pets, and the model is trained without repair."""
    rng, records = random.Random(0), []
    for record in lodgings(600, seed=1):
        dropped = "view" if rng.random() < 0.3 else None
        facts = tuple(fact for fact in record.facts if fact.key != dropped)
        short = record.references[0].partition(" It ")[0] if rng.random() < 0.35 else record.references[0]
        records.append(msgspec.structs.replace(record, facts=facts, references=(short,)))
    nlgtool.preprocess(records, out=tmp_path / "data")
    train(
        tmp_path / "data",
        tmp_path / "model",
        decoder="pointer",
        grounding=False,
        max_steps=300,
        validations=1,
    )
    generator = nlgtool.load(tmp_path / "model", hardware=FP32)
    plain, grounded = (generator.generate(RECORDS, grounding=flag, consensus=False) for flag in (False, True))
    assert sum(output.flagged for output in plain) > 10
    assert not any(output.flagged for output in grounded)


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


def test_consensus_prefers_the_central_text_and_then_the_one_nearer_its_record():
    texts = [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [6, 7, 8, 9, 11], [6, 7, 8, 12, 10]]
    found = [Hypothesis(-5 - place / 10, 0, 0, place, tokens) for place, tokens in enumerate(texts)]
    winners = [ordered[0].tokens for ordered in by_consensus([found, found, found[:2]], 5, [{}, {11: 3}, {}])]
    assert winners == [[6, 7, 8, 9, 10], [6, 7, 8, 9, 11], [1, 2, 3, 4, 5]]


def test_consensus_never_takes_an_unlikely_text():
    texts = {-0.5: [1, 2, 3, 7, 8, 9], -1.0: [1, 2, 3, 10, 11, 12], -7.0: [1, 2, 3]}
    found = [Hypothesis(rank, 0, 0, place, tokens) for place, (rank, tokens) in enumerate(texts.items())]
    assert by_consensus([found], 5, [{1: 1, 2: 1, 3: 1}]) == [found]


@given(st.lists(st.lists(st.integers(5, 8), min_size=1, max_size=9), min_size=6, max_size=6))
def test_overlaps_of_a_batch_equal_those_of_sets(texts):
    sets = [
        {tuple(text[at : at + n]) for n in (1, 2, 3, 4) for at in range(len(text) - n + 1)} for text in texts
    ]
    plain = [2 * len(a & b) / (len(a) + len(b)) for own in (sets[:3], sets[3:]) for a in own for b in own]
    assert _overlaps(Ragged.of_column(texts), 3).flatten().tolist() == pytest.approx(plain)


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
