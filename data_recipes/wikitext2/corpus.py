import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_recipes.downloads import fetched
from data_recipes.experiment import Experiment
from data_recipes.language_models import tagger_of, trained_models
from nlgtool import ReadOptions
from nlgtool.files import read_lines

URL = "https://wikitext.smerity.com/wikitext-2-v1.zip"
FILES = {
    "wiki.train.tokens": "9e9fa1ad55b1c2c95b08e37dd8e653f638fac2c6de904b79e813611eefbc985f",
    "wiki.valid.tokens": "f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8",
    "wiki.test.tokens": "d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0",
}
# The paper's set-up, for both corpora of the transfer.
TEXT: dict[str, Any] = {
    "read": ReadOptions(format="text"),
    "pretokenized": True,
    "lowercase": True,
    "number_symbol": True,
}
WORDS: dict[str, Any] = {"vocab_size": 30_000}
LAPTOP = {"epochs": 3, "batch_size": 48, "validations": 1, "full_dropout_epochs": 50}


def prepared(experiment: Experiment) -> Path:
    train, valid, test = map(_with_whole_numbers, fetched(experiment.source, experiment.work, URL, FILES))
    return experiment.data(train, valid, test=test, tagger=tagger_of(experiment), **TEXT, **WORDS)


def models(experiment: Experiment) -> dict[str, Path]:
    return trained_models(experiment, prepared(experiment), LAPTOP, WORDS)


def _with_whole_numbers(path: Path) -> Iterator[str]:
    """The corpus writes 1,200.5 as `1 @,@ 200 @.@ 5`."""
    return (re.sub(r"(?<=\d) @([,.])@ (?=\d)", r"\1", line) for line in read_lines(path))
