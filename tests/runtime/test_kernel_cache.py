"""Compiled loops on disk, with a copy of the runtime's files and a loop of one line."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nlgtool.runtime

LOOP = """
from nlgtool.runtime.arithmetic import compiled, f32, sigmoid

@compiled
def loop(x):
    return sigmoid(x)

print(round(loop(f32(0)), 2), len(loop.stats.cache_hits))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "


@pytest.fixture
def run(tmp_path):
    source = Path(nlgtool.runtime.__file__).parent
    shutil.copytree(source, tmp_path / "nlgtool/runtime", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "nlgtool/__init__.py").touch()
    (tmp_path / "loop.py").write_text(LOOP)
    return lambda first="": subprocess.check_output(
        [sys.executable, "-B", "-c", f"{first}import loop"], cwd=tmp_path, text=True
    ).split()


def test_a_change_to_the_arithmetic_is_compiled(run, tmp_path):
    assert [run(), run()] == [["0.5", "0"], ["0.5", "1"]]
    path = tmp_path / "nlgtool/runtime/arithmetic.py"
    path.write_text(path.read_text().replace("ONE / (ONE + exp(-x))", "f32(7)"))
    assert run() == ["7.0", "0"]


def test_a_failed_write_neither_stops_the_job_nor_revives_an_older_loop(run, tmp_path):
    run()
    (tmp_path / "loop.py").write_text(LOOP.replace("sigmoid(x)", "sigmoid(x) + 1"))
    assert [run(FULL_DISK), run()] == [["1.5", "0"], ["1.5", "0"]]
