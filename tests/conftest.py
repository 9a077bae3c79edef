import json
import os
import string
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from tagged_text import grammar
from tiny_models import FP32, train
from tqdm import tqdm

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.files import write_json_lines
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.runtime.tuning import tune_process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
tqdm.monitor_interval = 0  # Its thread would outlive a bar, and keep later tests from forking.
tune_process()
# Tiny models gain nothing from threads, and the cores are the workers'.
os.environ["OMP_NUM_THREADS"] = "1"
# Or every subprocess would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is a folder that `make` has written, in whichever worker asked first."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                make(root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def shared():
    if "NLGTOOL_SHARED" not in os.environ:
        pytest.skip("NLGTOOL_SHARED names no folder of corpora and official scores")
    return Path(os.environ["NLGTOOL_SHARED"])


@pytest.fixture(scope="session")
def data(made_once):
    splits = lodgings(800, seed=1, noise=0.2), lodgings(40, seed=2), lodgings(30, seed=3)
    return made_once("lodgings", lambda out: nlgtool.preprocess(*splits, out))


@pytest.fixture(scope="session")
def small_data(made_once):
    """For runs whose texts do not matter. Even the shortest run reads all its pairs."""
    splits = lodgings(100, seed=1, noise=0.2), lodgings(6, seed=2)
    return made_once("few-lodgings", lambda out: nlgtool.preprocess(*splits, out=out))


@pytest.fixture(scope="session")
def model(data, made_once):
    return made_once("lodgings-model", lambda out: train(data, out, max_steps=500, validations=2))


@pytest.fixture(scope="session")
def generator(model):
    return nlgtool.load(model, hardware=FP32)


@pytest.fixture(scope="session")
def perceptron(tmp_path_factory):
    """A folder with an NLTK tagger that has learned `grammar`."""
    from nltk.tag import PerceptronTagger

    tagger, folder = PerceptronTagger(load=False), tmp_path_factory.mktemp("perceptron")
    tagger.train(grammar(100, seed=0), nr_iter=2)
    for name, part in (
        ("weights", tagger.model.weights),
        ("tagdict", tagger.tagdict),
        ("classes", sorted(tagger.classes)),
    ):
        (folder / f"tagger.{name}.json").write_text(json.dumps(part))
    return folder


@pytest.fixture(scope="session")
def tagged_data(made_once, perceptron):
    splits = lodgings(100, seed=1, noise=0.2), lodgings(10, seed=2)
    options = {"tagger": "nltk", "tagger_model": perceptron}
    return made_once("tagged-lodgings", lambda out: nlgtool.preprocess(*splits, out=out, **options))


@pytest.fixture(scope="session")
def checkpoints(tmp_path_factory):
    """A tiny random BERT and T5. Their tokenisers know only lower-case ASCII and a few words."""
    import torch
    import transformers

    torch.manual_seed(0)

    folders = {name: tmp_path_factory.mktemp(name) for name in ("bert", "t5")}
    words = ["is", "in", "has", "rooms", "the", "view", "host"]
    characters = string.ascii_lowercase + string.digits + "."
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *words,
        *characters,
        *(f"##{c}" for c in characters),
    ]
    transformers.BertTokenizer(vocab={piece: id for id, piece in enumerate(pieces)}).save_pretrained(
        folders["bert"]
    )
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **shape)
    transformers.BertForMaskedLM(config).save_pretrained(folders["bert"])
    pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in words), *characters]
    transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0).save_pretrained(
        folders["t5"]
    )
    config = transformers.T5Config(
        vocab_size=len(pieces), d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folders["t5"])
    return folders


@pytest.fixture
def pairs(tmp_path):
    write_json_lines(
        tmp_path / "pairs.jsonl", (record.to_json() for record in lodgings(40, seed=1, noise=0.2))
    )
    return tmp_path / "pairs.jsonl"


@pytest.fixture(scope="session")
def lexicon():
    return learn_lexicon(lodgings(800, seed=1, noise=0.2))
