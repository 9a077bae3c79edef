import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import grammar, write_conllu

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
    assert "unknown in texts" in prepared.stdout and "4 records will serve as one" in prepared.stderr
    trained = run("train-nlg", "--max-steps", 1, "--set", "width=16", folder=tmp_path)
    assert "validation" in trained.stderr and not trained.stdout
    options = ("--input", "data", "--split", "train", "--max-length", 5, "--no-grounding")
    generated = run("generate", *options, "--out", "o.jsonl", "--strict", folder=tmp_path, code=1)
    assert "36 texts, 36 flagged" in generated.stderr and "reach the length limit" in generated.stderr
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
    assert (output.pop("flagged"), output.pop("findings")) == (False, [])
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


def test_the_language_model_commands_follow_each_other(tmp_path):
    write_conllu(tmp_path / "a.conllu", grammar(40, 0))
    assert "5 tags" in run("preprocess", "--train", "a.conllu", folder=tmp_path).stderr
    small = ("--max-steps", 2, "--set", "width=8", "--set", "cell_width=8")
    run("train-lm", "--decoder", "cascade", "--lambda", 0.5, *small, folder=tmp_path)
    run("finetune", "--data", "a.conllu", "--out", "tuned", "--fraction", 0.5, *small, folder=tmp_path)
    scores = json.loads(
        run("evaluate", "--model", "tuned", "--input", "a.conllu", "--json", folder=tmp_path).stdout
    )
    assert list(scores) == ["perplexity", "perplexity_given_tags", "tokens", "vocabulary", "unknown_rate"]
    assert json.loads(run("generate", "--input", "-", folder=tmp_path, stdin="the cat\n").stdout)[
        "text"
    ].startswith("the cat ")
    swept = run("sweep", "--model", "model", "--fractions", 0.5, 1, "--out", "s", *small, folder=tmp_path)
    assert swept.stdout.count("\n model ") == 3 and (tmp_path / "s/sweep.png").exists()
    assert "yoshino-baseline" in run("presets").stdout and "1500" in run("presets", "yoshino-cascade").stdout


def test_ratings_go_out_and_come_back(pairs, tmp_path):
    (tmp_path / "[bold].txt").write_text("text\n" * 40)
    options = ("--outputs", "[bold].txt", "--references", pairs, "--protocol", "yoshino", "--raters", 1)
    run("ratings", "export", *options, folder=tmp_path)
    sheet = tmp_path / "ratings/rater-1.csv"
    sheet.write_bytes(sheet.read_bytes().replace(b",text,,", b",text,4,5"))
    shown = run("ratings", "score", folder=tmp_path).stdout
    assert "[bold].txt" in shown and "4.00 ± 0.00" in shown


def test_the_smoke_test_for_users_passes(pairs):
    script = Path(__file__).parents[1] / "examples/smoke_test.sh"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run([script, pairs], env=os.environ | {"PATH": path}, capture_output=True, check=True)
    assert "bleu" in json.loads(done.stdout.splitlines()[-1])
