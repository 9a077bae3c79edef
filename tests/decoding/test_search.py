import math
import random

import msgspec
import numpy as np
import pytest
import torch
from tiny_models import FP32, lodging, texts, train

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding.proposals import no_repeats
from nlgtool.decoding.search import Beams

RECORDS = lodgings(30, seed=7)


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
