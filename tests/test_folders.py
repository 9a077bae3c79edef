import shutil
import sys
from pathlib import Path

import pytest
from tiny_models import FP32, train, weights

import nlgtool
from nlgtool import UserError
from nlgtool.data.synthetic import lodgings
from nlgtool.folders import whole_folder

RECORDS = lodgings(20, seed=1)


def test_a_kill_in_mid_swap_gives_the_old_folder_back(small_data, tmp_path):
    train(small_data, tmp_path / "model", max_steps=2)
    before = weights(tmp_path / "model")
    (tmp_path / "model.partial").mkdir()
    (tmp_path / "model.partial/.nlgtool-partial").touch()
    (tmp_path / "model").rename(tmp_path / "model.partial/.nlgtool-replaced")
    train(small_data, tmp_path / "model", max_steps=2, resume=True)
    assert weights(tmp_path / "model") == before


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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its mapped files")
def test_no_folder_moves_or_goes_while_mapped_as_on_windows(model, tmp_path, monkeypatch):
    def refusing_mapped(operation):
        def refusing(path, *arguments, **options):
            assert f"{path}/" not in Path("/proc/self/maps").read_text()
            return operation(path, *arguments, **options)

        return refusing

    monkeypatch.setattr("nlgtool.encoding.arrays._MAPS", False)
    monkeypatch.setattr(Path, "rename", refusing_mapped(Path.rename))
    monkeypatch.setattr(shutil, "rmtree", refusing_mapped(shutil.rmtree))
    nlgtool.finetune(model, lodgings(20, seed=5), tmp_path / "tuned", max_steps=1, hardware=FP32)
