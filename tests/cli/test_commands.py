import json

from command_line import run, run_afresh
from tagged_text import grammar, write_conllu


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


def test_the_hash_seed_changes_nothing(pairs, tmp_path):
    for seed in "12":
        run_afresh(
            "preprocess", "--train", pairs, "--out", tmp_path / seed, "--lowercase", PYTHONHASHSEED=seed
        )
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
        imports = run_afresh(*command, folder=tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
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
