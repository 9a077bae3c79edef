import json
import os
import subprocess
import sys

import pytest

from nlgtool.data.synthetic import lodgings
from nlgtool.files import write_json_lines


def run(*arguments, folder=None, stdin="", code=0, **environment):
    command = [sys.executable, "-m", "nlgtool", *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=folder,
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture
def pairs(tmp_path):
    write_json_lines(
        tmp_path / "pairs.jsonl", (record.to_json() for record in lodgings(40, seed=1, noise=0.2))
    )
    return tmp_path / "pairs.jsonl"


def test_the_four_commands_follow_each_other_with_default_folders(pairs, tmp_path):
    prepared = run("preprocess", "--train", pairs, folder=tmp_path)
    assert "unknown in texts" in prepared.stdout and "held out" in prepared.stderr
    trained = run("train-nlg", "--max-steps", 1, "--set", "width=16", folder=tmp_path)
    assert "validation" in trained.stderr and not trained.stdout
    options = ("--input", "data", "--split", "train", "--max-length", 5, "--no-grounding")
    generated = run("generate", *options, "--out", "o.jsonl", "--strict", folder=tmp_path, code=1)
    assert "36 texts, 36 flagged" in generated.stderr and "reached the length limit" in generated.stderr
    options = (
        "--outputs",
        "o.jsonl",
        "--references",
        "data",
        "--split",
        "train",
        "--model",
        "model",
        "--json",
    )
    assert list(json.loads(run("evaluate", *options, folder=tmp_path).stdout)) == [
        *("system", "bleu", "nist", "rouge_l", "cider", "parent_precision", "parent_recall", "parent_f"),
        *("missing_rate", "unsupported_rate", "signatures"),
    ]
    assert "harbour" in run("lexicon", "--field", "view", folder=tmp_path).stdout


def test_generate_works_in_a_pipe(model):
    record = '{"id": "é", "name": "河原 House", "kind": "inn", "town": "Corlun"}\n'
    output = json.loads(run("generate", "--model", model, "--input", "-", "--strict", stdin=record).stdout)
    assert output.pop("confidence") > 0.5
    assert output == {"id": "é", "text": "河原 House is an inn in Corlun.", "missing": [], "unsupported": []}


def test_the_demo_shows_records_beside_faithful_texts(tmp_path):
    shown = run("demo", "--out", tmp_path / "demo", COLUMNS="200").stdout
    outputs = [json.loads(line) for line in (tmp_path / "demo/outputs.jsonl").read_text("utf-8").splitlines()]
    assert not any(output["missing"] or output["unsupported"] for output in outputs)
    assert outputs[0]["text"][:20] in shown and "bleu" in shown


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


def test_the_hash_seed_changes_nothing(pairs, tmp_path):
    for seed in "12":
        run("preprocess", "--train", pairs, "--out", tmp_path / seed, "--lowercase", PYTHONHASHSEED=seed)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / seed).iterdir()} for seed in "12")
    assert first == second


def test_help_preprocess_and_scoring_do_not_import_torch(pairs, model, tmp_path):
    (tmp_path / "o.txt").write_text("text\n" * 40)
    commands = [
        ["--help"],
        ["preprocess", "--train", pairs],
        ["evaluate", "--outputs", "o.txt", "--references", pairs, "--model", model],
    ]
    for command in commands:
        imports = run(*command, folder=tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
        assert " typer\n" in imports and " torch\n" not in imports
