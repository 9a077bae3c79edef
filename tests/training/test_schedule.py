from types import SimpleNamespace

from tiny_models import train

from nlgtool.config import TrainingSettings
from nlgtool.training.schedule import Schedule
from nlgtool.training.weights import Weights


def test_minutes_become_a_step_count():
    schedule = Schedule.plan(TrainingSettings(max_minutes=1), examples=10_000, steps_per_epoch=100, first=0)
    assert not schedule.settled
    schedule.settle(step=30, seconds_left=57, seconds_per_step=0.1)
    assert schedule.settled and 450 < schedule.last <= 600
    assert schedule.rate(schedule.warmup) == 1 and 0 < schedule.rate(schedule.last - 1) < 0.01


def test_a_time_limit_decides_the_length_of_the_run(small_data, tmp_path, monkeypatch):
    """On a clock that only steps move, by a second each. Without the limit there would be 100."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    update = Weights.update

    def slow_update(*arguments):
        clock.now += 1
        return update(*arguments)

    monkeypatch.setattr("nlgtool.training.trainer.time", clock)
    monkeypatch.setattr(Weights, "update", slow_update)
    last = train(small_data, tmp_path / "model", max_minutes=0.5, max_steps=100, decoder="pointer")[-1]
    assert 20 <= last.step <= 30
