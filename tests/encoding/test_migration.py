import json
import shutil
from pathlib import Path

import pytest
from tiny_models import FP32, train

import nlgtool
from nlgtool.encoding.migration import read_lexicon


def test_folders_of_format_1_still_work(tmp_path):
    """The fixtures are never made again: they stand for what users have stored."""
    folder, valid = Path(__file__).parents[1] / "fixtures" / "format-1", nlgtool.ReadOptions(split="valid")
    expected = [json.loads(line) for line in (folder / "outputs.jsonl").read_text("utf-8").splitlines()]
    outputs = nlgtool.load(folder / "model", hardware=FP32).generate(folder / "data", read=valid)
    assert [output.text for output in outputs] == [output["text"] for output in expected]
    assert train(folder / "data", tmp_path / "model", max_steps=3)[-1].step == 3


def test_folders_of_format_2_still_work(tmp_path):
    folder, valid = Path(__file__).parents[1] / "fixtures" / "format-2", nlgtool.ReadOptions(split="valid")
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    result = nlgtool.perplexity(folder / "language-model", folder / "text", read=valid, hardware=FP32)
    assert [result.perplexity, result.perplexity_given_tags] == pytest.approx(
        expected["perplexities"], rel=1e-4
    )
    outputs = nlgtool.load(folder / "generator", hardware=FP32).generate(folder / "records", read=valid)
    assert [output.text for output in outputs] == expected["texts"]
    for model, data in (("language-model", "text"), ("generator", "records")):
        assert nlgtool.finetune(folder / model, folder / data, tmp_path / model, max_steps=2, hardware=FP32)


def test_folders_of_format_3_still_work(tmp_path):
    folder, valid = Path(__file__).parents[1] / "fixtures" / "format-3", nlgtool.ReadOptions(split="valid")
    outputs = nlgtool.load(folder / "model", hardware=FP32).generate(folder / "data", read=valid)
    assert [output.text for output in outputs] == json.loads((folder / "expected.json").read_text("utf-8"))
    assert nlgtool.finetune(folder / "model", folder / "data", tmp_path / "model", max_steps=2, hardware=FP32)


def test_an_old_lexicon_is_converted_with_its_corrections(tmp_path):
    data = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "format-2" / "records", tmp_path / "data")
    stored = json.loads((data / "lexicon.json").read_text("utf-8"))
    stored["ignored_phrases"] = ["open all year"]
    (data / "lexicon.json").write_text(json.dumps(stored), "utf-8")
    lexicon = read_lexicon(data)
    assert "open all year" in lexicon.ignored_phrases and "is" in lexicon.wording
    assert lexicon.fields.keys() == stored["fields"].keys()
