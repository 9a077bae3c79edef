import json

import pytest
import torch
from tiny_models import FP32, train

import nlgtool
from nlgtool import UserError
from nlgtool.data.synthetic import lodgings


def test_the_history_holds_no_record_and_the_model_learns(model):
    first, *_, last = map(json.loads, (model / "history.jsonl").read_text("utf-8").splitlines())
    assert last["valid_loss"] < min(first["valid_loss"], 0.5)
    assert "samples" not in last


def test_the_papers_preset_learns_through_its_variational_phase(data, tmp_path):
    history = train(
        data, tmp_path / "m", preset="tian-confident-pointer", max_steps=100, batch_size=16, gamma=0.02
    )
    assert history[0].kept == 1 > history[-1].kept > 0.5
    assert history[-1].valid_loss < history[0].valid_loss / 2
    assert [entry.step for entry in history if entry.best] == [100]


def test_training_stops_when_validation_stops_improving(tmp_path):
    nlgtool.preprocess(lodgings(12, seed=1), lodgings(30, seed=2), out=tmp_path / "data")
    history = train(tmp_path / "data", tmp_path / "model", max_steps=5000, patience=2, decoder="pointer")
    assert history[-1].step < 1000 and [entry.best for entry in history[-3:]] == [True, False, False]


def test_a_diverged_run_is_not_saved_as_a_model(small_data, tmp_path):
    with pytest.raises(UserError, match="diverged"):
        train(small_data, tmp_path / "model", max_steps=30, learning_rate=1000)
    assert not (tmp_path / "model").exists()


def test_training_leaves_the_host_programs_state_alone(small_data, tmp_path):
    before = torch.get_rng_state(), torch.get_num_threads()
    train(small_data, tmp_path / "model", max_steps=2)
    nlgtool.load(tmp_path / "model", hardware=FP32).generate({"name": "A"}, max_length=3)
    assert torch.equal(torch.get_rng_state(), before[0]) and torch.get_num_threads() == before[1]
