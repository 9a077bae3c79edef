import json
import shutil

import pytest
from tiny_models import FP32

import nlgtool
from nlgtool import UserError
from nlgtool.data.synthetic import lodgings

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
