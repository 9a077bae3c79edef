import os
import random
import resource
import shutil
import signal
import time

import pytest
from command_line import PROCESSES
from tiny_models import Interrupt, train, weights

import nlgtool
from nlgtool import UserError
from nlgtool.data.synthetic import lodgings
from nlgtool.models.folder import read_tensors

KILLS = 50
RUN = {"max_steps": 100, "validations": 4, "patience": 99, "batch_size": 4, "width": 16, "max_length": 4}


def resume(data, out, largest_file=None):
    if largest_file:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    train(data, out, resume=True, **RUN)


def test_fifty_kills_and_a_full_disk_lose_nothing(tmp_path):
    # Each of the children reads all the pairs before its first step, so there are few.
    nlgtool.preprocess(lodgings(20, seed=1, noise=0.2), lodgings(2, seed=2), out=(data := tmp_path / "data"))
    train(data, tmp_path / "warm", **RUN | {"max_steps": 1})  # Or imports would stretch every wait.
    began = time.perf_counter()
    resume(data, tmp_path / "whole")
    rng, seconds, out, kills = random.Random(0), time.perf_counter() - began, tmp_path / "broken", 0
    while kills < KILLS:
        is_disk_full = kills % 10 == 5
        child = PROCESSES.Process(target=resume, args=(data, out, 20_000 * is_disk_full))
        child.start()
        child.join(None if is_disk_full else rng.uniform(0, seconds / 3))
        if child.is_alive():
            os.kill(child.pid, rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            child.join()
        kills += child.exitcode != 0
        if child.exitcode == 0:
            assert weights(out) == weights(tmp_path / "whole")
            shutil.rmtree(out)
        if (checkpoint := tmp_path / "broken.partial/checkpoint.safetensors").exists():
            assert read_tensors(checkpoint)[0]
    resume(data, out)
    assert weights(out) == weights(tmp_path / "whole")
    assert {path.name for path in out.iterdir()} == {path.name for path in (tmp_path / "whole").iterdir()}


def interrupt(data, out, step, **options):
    with pytest.raises(KeyboardInterrupt):
        train(data, out, observer=Interrupt(step), **options)


@pytest.mark.parametrize(
    "options", [{}, {"preset": "tian-confident-pointer", "skip_after": 0.2, "max_records": 60}]
)
def test_resuming_ends_with_the_same_weights(small_data, tmp_path, options):
    options = {"max_steps": 20, **options}
    whole = train(small_data, tmp_path / "whole", **options)
    interrupt(small_data, tmp_path / "broken", 7, **options)
    assert not (tmp_path / "broken").exists()
    resumed = train(small_data, tmp_path / "broken", resume=True, **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    assert [entry.train_loss for entry in resumed] == [entry.train_loss for entry in whole]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_an_unfinished_run_is_kept_and_refuses_changes(small_data, tmp_path):
    interrupt(small_data, tmp_path / "model", 3, max_steps=20)
    with pytest.raises(UserError, match="holds an unfinished run"):
        train(small_data, tmp_path / "model", max_steps=20)
    with pytest.raises(UserError, match="other settings: seed"):
        train(small_data, tmp_path / "model", max_steps=20, seed=2, resume=True)
    nlgtool.preprocess(lodgings(30, seed=5), out=tmp_path / "other")
    with pytest.raises(UserError, match="the data or its lexicon has changed"):
        train(tmp_path / "other", tmp_path / "model", max_steps=20, resume=True)
    assert train(small_data, tmp_path / "model", max_steps=20, resume=True)[-1].step == 20


def test_a_finished_run_goes_on_only_with_a_larger_limit(small_data, tmp_path):
    out = tmp_path / "model"
    train(small_data, out, max_steps=10, resume=True)
    before = weights(out)
    corrected = (
        (out / "lexicon.json")
        .read_text("utf-8")
        .replace('"ignored_phrases": []', '"ignored_phrases": ["lake side"]')
    )
    (out / "lexicon.json").write_text(corrected, "utf-8")
    train(small_data, out, max_steps=10, resume=True)
    assert weights(out) == before and "lake side" in (out / "lexicon.json").read_text("utf-8")
    first, second = train(small_data, out, max_steps=30, resume=True)
    assert (first.step, second.step) == (10, 30) and second.valid_loss < first.valid_loss
