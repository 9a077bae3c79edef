"""Kills, a full disk, and several processes."""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from conftest import FP32, TINY, grammar, train, write_conllu
from test_training import weights

import nlgtool
from nlgtool.models.folder import read_tensors

KILLS = 50
RUN = {"max_steps": 400, "validations": 16, "patience": 99, "batch_size": 4, "width": 16, "max_length": 4}


@pytest.fixture(scope="module")
def processes():
    """Children that start with torch already imported."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["nlgtool.workflows.train_nlg", "torch._dynamo", "test_faults"])
    return context


def resume(data, out, largest_file=None):
    if largest_file:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    train(data, out, resume=True, **RUN)


def test_fifty_kills_and_a_full_disk_lose_nothing(tagged_data, processes, tmp_path):
    began = time.perf_counter()
    resume(tagged_data, tmp_path / "whole")
    rng, seconds, out, kills = random.Random(0), time.perf_counter() - began, tmp_path / "broken", 0
    while kills < KILLS:
        is_disk_full = kills % 10 == 5
        child = processes.Process(target=resume, args=(tagged_data, out, 20_000 * is_disk_full))
        child.start()
        child.join(None if is_disk_full else rng.uniform(0, seconds / 6))
        if child.is_alive():
            os.kill(child.pid, rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
            child.join()
        kills += child.exitcode != 0
        if child.exitcode == 0:
            assert weights(out) == weights(tmp_path / "whole")
            shutil.rmtree(out)
        if (checkpoint := tmp_path / "broken.partial/checkpoint.safetensors").exists():
            assert read_tensors(checkpoint)[0]
    resume(tagged_data, out)
    assert weights(out) == weights(tmp_path / "whole")
    assert {path.name for path in out.iterdir()} == {path.name for path in (tmp_path / "whole").iterdir()}


def test_a_kill_in_mid_swap_gives_the_old_folder_back(data, tmp_path):
    train(data, tmp_path / "model", max_steps=2)
    before = weights(tmp_path / "model")
    (tmp_path / "model.partial").mkdir()
    (tmp_path / "model.partial/.nlgtool-partial").touch()
    (tmp_path / "model").rename(tmp_path / "model.partial/.nlgtool-replaced")
    train(data, tmp_path / "model", max_steps=2, resume=True)
    assert weights(tmp_path / "model") == before


SCRIPT = """
import json, os, signal, sys, nlgtool

class Interrupt(nlgtool.Observer):
    def stepped(self, step, last):
        if step == 5:
            os.kill(os.getpid(), signal.SIGINT)

hardware = nlgtool.Hardware(device="cpu", precision="fp32", threads=1)
for job, data, out, options in json.loads(sys.argv[1]):
    getattr(nlgtool, job)(data, out + "-whole", hardware=hardware, **options)
    try:
        getattr(nlgtool, job)(data, out, hardware=hardware, observer=Interrupt(), **options)
    except KeyboardInterrupt:
        getattr(nlgtool, job)(data, out, hardware=hardware, resume=True, **options)
    else:
        sys.exit("the run was not interrupted")
"""


def test_two_processes_equal_one_with_the_doubled_batch_and_resume(tagged_data, tmp_path):
    nlgtool.preprocess(write_conllu(tmp_path / "t.conllu", grammar(60, 0)), out=tmp_path / "text")
    # Adam would blow the rounding of a gradient near 0 up to a whole step.
    steady = {"max_steps": 12, "dropout": 0, "optimiser": "sgd", "learning_rate": 0.3, "max_length": 4}
    calm = {"input_dropout": 0, "word_dropout": 0, "recurrent_dropout": 0}
    jobs = {  # 97 pairs leave a last batch of one, so that a process has none.
        "train_nlg": (tagged_data, TINY | steady | {"skip": "nothing", "max_records": 97}),
        "train_lm": (
            tmp_path / "text",
            steady | calm | {"decoder": "multitask", "width": 8, "cell_width": 8, "window": 6},
        ),
    }
    (tmp_path / "run.py").write_text(SCRIPT)
    listed = [
        [job, str(data), str(tmp_path / job), options | {"batch_size": 6}]
        for job, (data, options) in jobs.items()
    ]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    command = [
        *launcher,
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        tmp_path / "run.py",
        json.dumps(listed),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    for job, (data, options) in jobs.items():
        assert weights(tmp_path / job) == weights(tmp_path / f"{job}-whole")
        for name, split in (
            ("doubled", {"batch_size": 12}),
            ("accumulated", {"batch_size": 4, "accumulate": 3}),
        ):
            getattr(nlgtool, job)(data, tmp_path / f"{job}-{name}", hardware=FP32, **options | split)
            folders = (tmp_path / job, tmp_path / f"{job}-{name}")
            torch.testing.assert_close(
                *(read_tensors(f / "weights.safetensors")[0] for f in folders), atol=1e-5, rtol=1e-4
            )
