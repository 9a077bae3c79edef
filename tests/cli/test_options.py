"""A flag that would change nothing is refused, and an error's advice works."""

import pytest
from tiny_models import FP32
from typer.testing import CliRunner

import nlgtool
from nlgtool import UserError
from nlgtool.cli import app

PAIRS = '{"name": "Ab", "text": "Ab is here."}\n{"name": "Cd", "text": "Cd is here."}\n'


@pytest.fixture(scope="module")
def folder(data, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flags")
    (folder / "a.jsonl").write_text(PAIRS)
    (folder / "a.txt").write_text("a b\nb a\n")
    lex = '<lex lang="en">Ab.</lex><lex lang="de">Ab!</lex>'
    (folder / "a.xml").write_text(f"<b><entry><mtriple>Ab | kind | inn</mtriple>{lex}</entry></b>")
    nlgtool.preprocess(folder / "a.txt", out=folder / "text")
    nlgtool.train_lm(folder / "text", folder / "lm", max_steps=1, width=8, cell_width=8, hardware=FP32)
    for name, source in (("data", data), ("model", model)):
        (folder / name).symlink_to(source)
    return folder


def invoke(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train-lm --data text --out new --lambda 0.5", "tag_weight"),
        ("train-lm --data text --out new --set encoder=lstm", "encoder"),
        ("train-nlg --out new --set window=10", "window"),
        ("train-nlg --out new --decoder sc-lstm --encoder lstm", "encoder"),
        ("train-nlg --out new --decoder pointer --set skip=tokens", "skip"),
        ("train-nlg --out new --set pretrained_rate=0.1", "pretrained_rate"),
        ("finetune --model lm --data a.txt --out new --no-grounding", "grounding"),
        ("finetune --data a.jsonl --out new --tagger-model nosuch", "tagger_model"),
        ("preprocess --train a.jsonl --out new --lang xx", "'xx'"),
        ("preprocess --train a.jsonl --out new --tagset upos", "tagset"),
        ("preprocess --train a.jsonl --out new --set epochs=2", "epochs"),
        ("preprocess --train a.jsonl --out new --sheet One", "sheet"),
        ("preprocess --train a.jsonl --out new --threads 0", "between 1"),
        ("preprocess --train a.xml --out new --text-column lex", "text_column"),
        ("preprocess --train a.txt --out new --drop-column a", "no sheets or columns"),
        ("generate --input a.jsonl --resume", "resume"),
        ("generate --input a.jsonl --out new.html", "ends in .jsonl"),
        ("generate --model lm --input a.txt --threshold 0.5", "threshold"),
        ("generate --model lm --input a.txt --only-empty", "only_empty"),
        ("audit --input a.jsonl --judge none --out new.parquet", "ends in .jsonl"),
        ("audit --input a.jsonl --judge none --output-column text", "output_column"),
        ("evaluate --outputs a.txt --references a.jsonl --lang xx", "'xx'"),
        ("evaluate --outputs a.txt --references a.jsonl --tagger-model nosuch", "tagger_model"),
        ("evaluate --model lm --input a.txt --tagger-model nosuch", "tagger_model"),
        ("evaluate --model lm --input a.txt --resamples 10", "resamples"),
    ],
)
def test_a_flag_with_no_effect_is_refused(command, message, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(UserError, match=message):
        invoke(command)
    assert not list(folder.glob("new*"))


def test_the_advised_language_can_be_given_to_generate(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(UserError, match="--lang de"):
        invoke("generate --input a.xml")
    assert invoke("generate --input a.xml --lang de").exit_code == 0
