"""Files as Stanza's own code saves them, which is in torch's old format."""

import json
from fractions import Fraction

import pytest
import torch
from command_line import run
from stanza.models import charlm, tagger
from stanza.models.common.char_model import CharacterLanguageModel
from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
from stanza.models.common.vocab import CharVocab
from tagged_text import grammar, write_conllu

from nlgtool.encoding.text_folder import TextFolder
from nlgtool.text.old_torch_files import load_data, loading_data

PARTS = ("pretrain", "forward_charlm", "backward_charlm")


def save_old(value, path):
    torch.save(value, path, _use_new_zipfile_serialization=False)
    return path


def test_the_old_format_gives_back_what_was_saved(tmp_path):
    grid = torch.arange(12.0).view(3, 4)
    tensors = [
        grid,
        grid.T[1:],
        grid.half(),
        grid.bfloat16(),
        grid.long(),
        grid > 3,
        grid[0, 1],
        torch.ones(0),
    ]
    plain = {"set": {1}, "bytes": b"\xff", "text": "é", "device": torch.device("cpu")}
    loaded = load_data(save_old([tensors, plain], tmp_path / "old.pt"))
    torch.testing.assert_close(loaded[0], tensors, rtol=0, atol=0)
    assert loaded[1] == plain


def test_other_objects_and_short_files_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"fractions\.Fraction, which is not plain data"):
        load_data(save_old(Fraction(1, 2), tmp_path / "object.pt"))
    path = save_old(torch.ones(9), tmp_path / "short.pt")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ValueError, match="cut short"):
        load_data(path)


def save_as_downloaded(home):
    """A tagger with word vectors and character models, laid out as `stanza.download` does."""
    paths = {part: str(home / "en" / part / "toy.pt") for part in PARTS}
    vectors = Pretrain(paths["pretrain"])
    vectors._vocab = PretrainedWordVocab(["the", "cat"], lower=True)
    vectors._emb = torch.eye(len(vectors.vocab))
    vectors.save(paths["pretrain"])
    settings = charlm.parse_args(["--char_hidden_dim", "8", "--char_emb_dim", "4"])
    for part in PARTS[1:]:
        vocabulary = {"char": CharVocab([list("abcdefghijklmnopqrstuvwxyz. \n")])}
        CharacterLanguageModel(settings, vocabulary, is_forward_lm="forward" in part).save(paths[part])
    sentences = write_conllu(home / "train.conllu", grammar(100, 0))
    flags = """--hidden_dim 16 --deep_biaff_hidden_dim 16 --composite_deep_biaff_hidden_dim 8 --num_layers 1
        --word_emb_dim 16 --lr 0.03 --dropout 0.1 --max_steps 60 --eval_interval 60 --cpu
        --shorthand en_toy --lang en --save_name toy.pt --charlm --charlm_shorthand en_toy"""
    files = {
        "train_file": sentences,
        "eval_file": sentences,
        "save_dir": home / "en/pos",
        "wordvec_pretrain_file": paths["pretrain"],
        "charlm_forward_file": paths["forward_charlm"],
        "charlm_backward_file": paths["backward_charlm"],
    }
    with loading_data():
        tagger.main([*flags.split(), *(f"--{flag}={path}" for flag, path in files.items())])
    english = {
        "lang_name": "English",
        "packages": {"default": {"tokenize": "toy", "pos": "toy"}},
        "tokenize": {"toy": {}},
        "pos": {"toy": {"dependencies": [{"model": part, "package": "toy"} for part in PARTS]}},
    }
    (home / "resources.json").write_text(json.dumps({"en": english}))


def test_a_downloaded_tagger_is_used_and_only_a_missing_one_is_called_missing(tmp_path):
    save_as_downloaded(home := tmp_path / "stanza")
    (tmp_path / "a.txt").write_text("the cat sees a red inn.\n" * 3)

    def preprocess(code):
        flags = ("--train", "a.txt", "--tagger", "stanza", "--overwrite")
        return run("preprocess", *flags, folder=tmp_path, code=code, STANZA_RESOURCES_DIR=str(home)).stderr

    preprocess(0)
    words = TextFolder(tmp_path / "data").words("valid")
    assert " ".join(words.tag_names[tag] for tag in words.tags[:7]) == "DT NN VB DT JJ NN ."
    (model := home / "en/pos/toy.pt").write_bytes(model.read_bytes()[:-4])
    assert "cut short" in preprocess(2)
    model.unlink()
    assert "stanza.download('en'" in preprocess(2)
