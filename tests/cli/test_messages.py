import os
import subprocess
import sys

import pytest
from command_line import run

PAIRS = '{"name": "Ab", "text": "Ab is here."}\n{"name": "Cd", "text": "Cd is here."}\n'


def test_mistakes_exit_2_with_one_message(model, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"a": "b", "text": "c"}\n[bold]\x1b[31m\n')
    assert run("preprocess", "--train", "bad.jsonl", folder=tmp_path, code=2).stderr.startswith(
        "Error: bad.jsonl, line 2"
    )
    assert (
        "CUDA devices"
        in run("generate", "--model", model, "--input", "-", "--device", "cuda:77", code=2).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["bad.jsonl"]


def test_users_text_stays_text_in_the_terminal(model, tmp_path):
    (tmp_path / "o.txt").write_text("[bold]x\x1b[2J\n")
    (tmp_path / "r.jsonl").write_text('{"name": "x"}\n')
    options = ("--outputs", "o.txt", "--references", "r.jsonl", "--model", model, "--per-record")
    shown = run("evaluate", *options, folder=tmp_path).stdout
    assert "[bold]x" in shown and "\x1b" not in shown


@pytest.mark.parametrize("command", ["audit --input a.jsonl --judge none", "presets"])
def test_a_closed_pipe_has_an_exit_code_of_its_own(command, tmp_path):
    (tmp_path / "a.jsonl").write_text(PAIRS)
    unread, closed = os.pipe()
    os.close(unread)
    command = [sys.executable, "-m", "nlgtool", *command.split()]
    done = subprocess.run(command, cwd=tmp_path, stdout=closed, stderr=subprocess.PIPE, check=False)
    os.close(closed)
    assert (done.returncode, done.stderr) == (141, b"")
