import sys
from pathlib import Path

import pytest
from tagged_text import grammar, needs_mecab, write_conllu
from tiny_models import FP32

import nlgtool
from nlgtool import ReadOptions, UserError
from nlgtool.config import TextSettings
from nlgtool.encoding.text_folder import TextFolder
from nlgtool.text import mecab, taggers
from nlgtool.text.old_torch_files import loading_data
from nlgtool.text.taggers import Tagger

TEXT = ReadOptions(format="text")


def test_tagging_on_all_cores_keeps_the_order(perceptron, monkeypatch):
    monkeypatch.setattr(taggers, "_WORDS_PER_BATCH", 100)
    sentences, tagger = grammar(100, 3), Tagger.choose(TextSettings(tagger="nltk"), perceptron)
    tagged = list(tagger.tag([word for word, _ in sentence] for sentence in sentences))
    assert tagged == [[tag for _, tag in sentence] for sentence in sentences]


def test_nltks_published_model_gives_penn_or_universal_tags(shared):
    for tagset, expected in (("xpos", "PRP VBP CD NNS ."), ("upos", "PRON VERB NUM NOUN PUNCT")):
        tagger = Tagger.choose(TextSettings(tagger="nltk", tagset=tagset), shared / "data/nltk_data")
        assert list(tagger.tag([["I", "have", "1,200", "books", "."]])) == [expected.split()]


@needs_mecab
def test_japanese_is_segmented_and_tagged(tmp_path):
    nlgtool.preprocess(
        ["寺は京都にあります。"] * 3, out=tmp_path / "data", read=TEXT, lang="ja", tagset="upos"
    )
    words = TextFolder(tmp_path / "data").words("valid")
    tagged = [
        f"{words.types[word]}/{words.tag_names[tag]}"
        for word, tag in zip(words.ids[:6], words.tags, strict=False)
    ]
    assert " ".join(tagged) == "寺/NOUN は/ADP 京都/PROPN に/ADP あり/VERB ます/AUX"


def test_without_mecab_japanese_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fugashi", None)
    mecab._tagger.cache_clear()
    with pytest.raises(UserError, match=r"Python 3\.14.*pip install '\.\[ja\]'"):
        nlgtool.preprocess(["寺は京都にあります。"] * 3, out=tmp_path / "data", read=TEXT, lang="ja")


def _save_vectors(out):
    import torch
    from stanza.models.common.pretrain import PretrainedWordVocab

    words = PretrainedWordVocab(["the", "cat"], lower=True)
    torch.save({"vocab": words.state_dict(), "emb": torch.eye(len(words))}, out)


def test_a_tagger_from_stanzas_own_trainer_tags_and_is_found_again(tmp_path):
    from stanza.models import tagger

    sentences = write_conllu(tmp_path / "train.conllu", grammar(200, 0))
    sizes = "--hidden_dim 16 --deep_biaff_hidden_dim 16 --composite_deep_biaff_hidden_dim 8"
    sizes += " --num_layers 1 --word_emb_dim 16 --lr 0.03 --dropout 0.1"
    rest = "--no_char --shorthand xx_toy --lang xx --max_steps 60 --eval_interval 60"
    _save_vectors(vectors := tmp_path / "vectors.pt")
    files = [
        "--wordvec_pretrain_file",
        vectors,
        "--output_file",
        tmp_path / "predicted.conllu",
        "--train_file",
        sentences,
        "--eval_file",
        sentences,
        "--save_dir",
        tmp_path,
        "--save_name",
        "toy.pt",
    ]
    with loading_data():
        tagger.main([*sizes.split(), *rest.split(), *map(str, files)])
    options = {"tagger": "stanza", "tagger_model": tmp_path / "toy.pt", "lang": "xx"}
    vectors.rename(tmp_path / "away.pt")
    with pytest.raises(UserError, match=r"trained with .*vectors.pt") as refusal:
        nlgtool.preprocess(["a", "b"], out=tmp_path / "data", read=TEXT, **options)
    (advised := Path(str(refusal.value).rpartition("Put it at ")[2][:-1])).parent.mkdir()
    (tmp_path / "away.pt").rename(advised)
    nlgtool.preprocess(
        ["the cat sees a red inn.", "", "a cat sees."], out=tmp_path / "data", read=TEXT, **options
    )
    words = TextFolder(tmp_path / "data").words("train")
    assert " ".join(words.tag_names[tag] for tag in words.tags) == "DT NN VB DT JJ NN . <end> <end>"
    nlgtool.train_lm(
        tmp_path / "data",
        tmp_path / "lm",
        decoder="cascade",
        max_steps=1,
        width=8,
        cell_width=8,
        hardware=FP32,
    )
    assert str(tmp_path) not in (tmp_path / "lm/nlgtool.json").read_text()
    assert nlgtool.perplexity(tmp_path / "lm", ["a cat"]).perplexity_given_tags > 1
    (tmp_path / "toy.pt").rename(tmp_path / "moved.pt")
    assert nlgtool.perplexity(tmp_path / "lm", ["a cat"]).perplexity_given_tags is None
    with pytest.raises(UserError, match="not there"):
        nlgtool.perplexity(tmp_path / "lm", ["a cat"], tagger_model=tmp_path / "toy.pt")


@pytest.mark.parametrize(
    ("tagger", "command"), [("nltk", "nltk.downloader"), ("stanza", r"stanza.download\('en'")]
)
def test_a_missing_model_names_the_command_that_fetches_it(tagger, command, monkeypatch, tmp_path):
    import nltk
    import stanza

    if tagger == "stanza" and Path(stanza.resources.common.DEFAULT_MODEL_DIR, "en").exists():
        pytest.skip("Stanza's English models are installed")
    monkeypatch.setattr(nltk.data, "path", [])
    with pytest.raises(UserError, match=command):
        nlgtool.preprocess(["a", "b"], out=tmp_path / "data", read=TEXT, tagger=tagger)
    assert not any(tmp_path.iterdir())
