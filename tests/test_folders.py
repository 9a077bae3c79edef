import json
import shutil
from pathlib import Path

import pytest
from conftest import FP32, train

import nlgtool
from nlgtool import UserError
from nlgtool.config import Settings, parse_assignments
from nlgtool.data.synthetic import lodgings
from nlgtool.encoding.migration import read_lexicon
from nlgtool.folders import whole_folder
from nlgtool.presets import resolve

RECORDS = lodgings(20, seed=1)


def test_a_model_works_when_moved_and_holds_no_path(model, generator, tmp_path):
    moved = shutil.copytree(model, tmp_path / "moved")
    assert nlgtool.load(moved, hardware=FP32).generate(RECORDS) == generator.generate(RECORDS)
    for path in moved.iterdir():
        assert path.suffix in (".json", ".jsonl", ".safetensors")
        assert str(model.parent).encode() not in path.read_bytes()


@pytest.mark.parametrize("name", ["nlgtool.json", "codec.json", "lexicon.json", "weights.safetensors"])
def test_a_damaged_model_gets_a_message(model, tmp_path, name):
    path = shutil.copytree(model, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(UserError, match=f"{name}: .*damaged"):
        nlgtool.load(tmp_path / "model")


def test_a_newer_format_or_the_wrong_kind_gets_a_message(data, tmp_path):
    (tmp_path / "nlgtool.json").write_text(json.dumps({"kind": "model", "format": 99}))
    with pytest.raises(UserError, match="newer nlgtool"):
        nlgtool.load(tmp_path)
    with pytest.raises(UserError, match="this is a data folder"):
        nlgtool.load(data)


def test_overwrite_replaces_only_what_nlgtool_made(tmp_path):
    out = tmp_path / "data"
    nlgtool.preprocess(RECORDS, out=out)
    with pytest.raises(UserError, match="--overwrite"):
        nlgtool.preprocess(RECORDS, out=out)
    nlgtool.preprocess(RECORDS, out=out, overwrite=True)
    with pytest.raises(UserError, match="would replace the input"):
        nlgtool.preprocess(out / "train.jsonl", out=out, overwrite=True)
    with pytest.raises(UserError, match="would replace the input"):
        train(out, out, overwrite=True)
    with pytest.raises(UserError, match="would replace the input"):
        nlgtool.generate("model", out, out / "valid.jsonl", overwrite=True)
    (out / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match=r"notes\.txt"):
        nlgtool.preprocess(RECORDS, out=out, overwrite=True)
    with pytest.raises(UserError, match="never replaced"):
        nlgtool.preprocess(RECORDS, out=tmp_path, overwrite=True)
    assert (out / "notes.txt").read_text() == "mine"


def test_two_runs_cannot_write_one_folder(tmp_path):
    with pytest.raises(UserError, match="another run"), whole_folder(tmp_path / "data", "data"):
        nlgtool.preprocess(RECORDS, out=tmp_path / "data")
    assert not any(tmp_path.iterdir())


def test_a_failed_generation_leaves_the_old_output(model, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"name": "A"}\n{"name": "B"}\nbroken\n')
    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(UserError, match="line 3"):
        nlgtool.generate(model, tmp_path / "in.jsonl", tmp_path / "out.jsonl", overwrite=True, batch_size=1)
    assert (tmp_path / "out.jsonl").read_text() == "old"


def test_held_out_records_share_no_input_with_training(tmp_path):
    nlgtool.preprocess(
        [{"name": f"n{number % 20}", "text": f"It is n{number % 20}."} for number in range(60)],
        out=tmp_path / "d",
    )
    kept, held = (
        {r.facts for r in nlgtool.read_records(tmp_path / "d", nlgtool.ReadOptions(split=s))}
        for s in ("train", "valid")
    )
    assert (len(kept), len(held), kept & held) == (18, 2, set())


def test_flags_beat_the_config_which_beats_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text("rho = 3\n[training]\ngamma = 0.5\n")
    settings = resolve(
        Settings(), "tian-confident-pointer", tmp_path / "c.toml", parse_assignments(["training.rho=4"])
    )
    assert (settings.training.rho, settings.training.gamma, settings.training.skip) == (4, 0.5, "tokens")
    assert not settings.grounding.repair and not settings.grounding.constrain


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"widht": 8}, "Did you mean 'width'"),
        ({"beam": 0}, "bad value for search.beam"),
        ({"decoder": "pointr"}, "'pointer'"),
    ],
)
def test_a_bad_setting_is_named(flags, message):
    with pytest.raises(UserError, match=message):
        resolve(Settings(), None, None, flags)


def test_folders_of_format_1_still_work(tmp_path):
    """The fixtures are never made again: they stand for what users have stored."""
    folder, valid = Path(__file__).parent / "fixtures" / "format-1", nlgtool.ReadOptions(split="valid")
    expected = [json.loads(line) for line in (folder / "outputs.jsonl").read_text("utf-8").splitlines()]
    outputs = nlgtool.load(folder / "model", hardware=FP32).generate(folder / "data", read=valid)
    assert [output.text for output in outputs] == [output["text"] for output in expected]
    assert train(folder / "data", tmp_path / "model", max_steps=3)[-1].step == 3


def test_folders_of_format_2_still_work(tmp_path):
    folder, valid = Path(__file__).parent / "fixtures" / "format-2", nlgtool.ReadOptions(split="valid")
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
    folder, valid = Path(__file__).parent / "fixtures" / "format-3", nlgtool.ReadOptions(split="valid")
    outputs = nlgtool.load(folder / "model", hardware=FP32).generate(folder / "data", read=valid)
    assert [output.text for output in outputs] == json.loads((folder / "expected.json").read_text("utf-8"))
    assert nlgtool.finetune(folder / "model", folder / "data", tmp_path / "model", max_steps=2, hardware=FP32)


def test_an_old_lexicon_is_converted_with_its_corrections(tmp_path):
    data = shutil.copytree(Path(__file__).parent / "fixtures" / "format-2" / "records", tmp_path / "data")
    stored = json.loads((data / "lexicon.json").read_text("utf-8"))
    stored["ignored_phrases"] = ["open all year"]
    (data / "lexicon.json").write_text(json.dumps(stored), "utf-8")
    lexicon = read_lexicon(data)
    assert "open all year" in lexicon.ignored_phrases and "is" in lexicon.wording
    assert lexicon.fields.keys() == stored["fields"].keys()
