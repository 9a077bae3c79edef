import json
import os
import signal
from types import SimpleNamespace

import pytest
import torch
from conftest import FP32, train

import nlgtool
from nlgtool import UserError
from nlgtool.config import TrainingSettings
from nlgtool.data.synthetic import lodgings
from nlgtool.encoding.corpus import Corpus
from nlgtool.training.batches import Batches
from nlgtool.training.schedule import Schedule
from nlgtool.training.weights import Weights


class Interrupt(nlgtool.Observer):
    def __init__(self, step):
        self.step = step

    def stepped(self, step, last):
        if step == self.step:
            os.kill(os.getpid(), signal.SIGINT)


def interrupt(data, out, step, **options):
    with pytest.raises(KeyboardInterrupt):
        train(data, out, observer=Interrupt(step), **options)


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


@pytest.mark.parametrize(
    "options", [{}, {"preset": "tian-confident-pointer", "skip_after": 0.2, "max_records": 60}]
)
def test_resuming_ends_with_the_same_weights(data, tmp_path, options):
    options = {"max_steps": 20, **options}
    whole = train(data, tmp_path / "whole", **options)
    interrupt(data, tmp_path / "broken", 7, **options)
    assert not (tmp_path / "broken").exists()
    resumed = train(data, tmp_path / "broken", resume=True, **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    assert [entry.train_loss for entry in resumed] == [entry.train_loss for entry in whole]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_an_unfinished_run_is_kept_and_refuses_changes(data, tmp_path):
    interrupt(data, tmp_path / "model", 3, max_steps=20)
    with pytest.raises(UserError, match="holds an unfinished run"):
        train(data, tmp_path / "model", max_steps=20)
    with pytest.raises(UserError, match="other settings: seed"):
        train(data, tmp_path / "model", max_steps=20, seed=2, resume=True)
    nlgtool.preprocess(lodgings(30, seed=5), out=tmp_path / "other")
    with pytest.raises(UserError, match="the data or its lexicon has changed"):
        train(tmp_path / "other", tmp_path / "model", max_steps=20, resume=True)
    assert train(data, tmp_path / "model", max_steps=20, resume=True)[-1].step == 20


def test_a_finished_run_goes_on_only_with_a_larger_limit(data, tmp_path):
    out = tmp_path / "model"
    train(data, out, max_steps=10, resume=True)
    before = weights(out)
    corrected = (
        (out / "lexicon.json")
        .read_text("utf-8")
        .replace('"ignored_phrases": []', '"ignored_phrases": ["lake side"]')
    )
    (out / "lexicon.json").write_text(corrected, "utf-8")
    train(data, out, max_steps=10, resume=True)
    assert weights(out) == before and "lake side" in (out / "lexicon.json").read_text("utf-8")
    first, second = train(data, out, max_steps=30, resume=True)
    assert (first.step, second.step) == (10, 30) and second.valid_loss < first.valid_loss


def test_the_history_holds_no_record_and_the_model_learns(model):
    first, *_, last = map(json.loads, (model / "history.jsonl").read_text("utf-8").splitlines())
    assert last["valid_loss"] < min(first["valid_loss"], 0.5)
    assert "samples" not in last


def test_the_papers_preset_learns_through_its_variational_phase(data, tmp_path):
    history = train(
        data, tmp_path / "m", preset="tian-confident-pointer", max_steps=150, batch_size=16, gamma=0.02
    )
    assert history[0].kept == 1 > history[-1].kept > 0.5
    assert history[-1].valid_loss < history[0].valid_loss / 2
    assert [entry.step for entry in history if entry.best] == [150]


def test_training_stops_when_validation_stops_improving(tmp_path):
    nlgtool.preprocess(lodgings(12, seed=1), lodgings(30, seed=2), out=tmp_path / "data")
    history = train(tmp_path / "data", tmp_path / "model", max_steps=5000, patience=2, decoder="pointer")
    assert history[-1].step < 1000 and [entry.best for entry in history[-3:]] == [True, False, False]


def test_a_diverged_run_is_not_saved_as_a_model(data, tmp_path):
    with pytest.raises(UserError, match="diverged"):
        train(data, tmp_path / "model", max_steps=30, learning_rate=1000)
    assert not (tmp_path / "model").exists()


def test_minutes_become_a_step_count():
    schedule = Schedule.plan(TrainingSettings(max_minutes=1), examples=10_000, steps_per_epoch=100, first=0)
    assert not schedule.settled
    schedule.settle(step=30, seconds_left=57, seconds_per_step=0.1)
    assert schedule.settled and 450 < schedule.last <= 600
    assert schedule.rate(schedule.warmup) == 1 and 0 < schedule.rate(schedule.last - 1) < 0.01


def test_a_time_limit_decides_the_length_of_the_run(data, tmp_path, monkeypatch):
    """On a clock that only steps move, by a second each. Without the limit there would be 100."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    update = Weights.update

    def slow_update(*arguments):
        clock.now += 1
        return update(*arguments)

    monkeypatch.setattr("nlgtool.training.trainer.time", clock)
    monkeypatch.setattr(Weights, "update", slow_update)
    last = train(data, tmp_path / "model", max_minutes=0.5, max_steps=100, decoder="pointer")[-1]
    assert 20 <= last.step <= 30


def test_a_gradient_that_is_not_finite_never_reaches_the_weights():
    layer = torch.nn.Linear(2, 1)
    before = layer.weight.clone()
    (layer(torch.ones(2)).sum() * torch.inf).backward()
    assert not Weights(layer, TrainingSettings()).update(1.0, 1.0, 0)
    assert torch.equal(layer.weight, before)


def test_an_epoch_holds_each_pair_once_and_depends_only_on_seed_and_step(data):
    pairs = Corpus.load(data).train
    batches, fresh = (Batches(pairs, 32, 1, torch.device("cpu")) for _ in range(2))
    assert (
        sum(int(batches.at(step).targets_BT.sum()) for step in range(len(batches)))
        == pairs.targets.rows[:, 0].sum()
    )
    assert torch.equal(batches.at(70).targets_BT, fresh.at(70).targets_BT)


def test_training_leaves_the_host_programs_state_alone(data, tmp_path):
    before = torch.get_rng_state(), torch.get_num_threads()
    train(data, tmp_path / "model", max_steps=2)
    nlgtool.load(tmp_path / "model", hardware=FP32).generate({"name": "A"}, max_length=3)
    assert torch.equal(torch.get_rng_state(), before[0]) and torch.get_num_threads() == before[1]
