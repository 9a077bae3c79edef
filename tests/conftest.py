import os
from pathlib import Path

import pytest
from hypothesis import settings

import nlgtool
from nlgtool.data.synthetic import lodgings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

TINY = {"width": 48, "base_width": 16, "learning_rate": 0.01, "dropout": 0.1}
FP32 = nlgtool.Hardware(device="cpu", precision="fp32", threads=1)


@pytest.fixture(scope="session")
def shared():
    if "NLGTOOL_SHARED" not in os.environ:
        pytest.skip("NLGTOOL_SHARED names no folder of corpora and official scores")
    return Path(os.environ["NLGTOOL_SHARED"])


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lodgings") / "data"
    nlgtool.preprocess(lodgings(800, seed=1, noise=0.2), lodgings(40, seed=2), lodgings(30, seed=3), folder)
    return folder


def train(data, out, **options):
    return nlgtool.train_nlg(data, out, **{"hardware": FP32, **TINY, **options})


@pytest.fixture(scope="session")
def model(data):
    train(data, data.with_name("model"), max_steps=500, validations=2)
    return data.with_name("model")


@pytest.fixture(scope="session")
def generator(model):
    return nlgtool.load(model, hardware=FP32)
