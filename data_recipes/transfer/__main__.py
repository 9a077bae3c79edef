import re
from collections.abc import Iterator
from pathlib import Path

import nlgtool
from data_recipes.experiment import Experiment, run
from data_recipes.language_models import DECODERS, tagger_of
from data_recipes.ptb.corpus import files
from data_recipes.wikitext2.corpus import TEXT, models
from nlgtool.files import read_json_lines, read_lines
from nlgtool.workflows.sweep import SWEEP_FILE, SweepPoint

LAPTOP = {"effort": 14, "batch_size": 32, "validations": 2, "full_dropout_epochs": 32}
FRACTIONS = {False: (0.01, 0.1, 1), True: (0.01, 0.03, 0.1, 0.3, 1)}


def transfer(experiment: Experiment) -> None:
    """Fine-tune the WikiText-2 models on the Penn Treebank, and train each from nothing for as many steps."""
    sources = list(models(experiment).values())
    train, valid, test = map(_with_digits, files(experiment))
    data = experiment.data(train, valid, "ptb", test=test, tagger=tagger_of(experiment), **TEXT)
    limits, split = {} if experiment.is_full_size else LAPTOP, experiment.split
    fractions = FRACTIONS[experiment.is_full_size]
    name = f"sweep-{'-'.join(source.name for source in sources)}-{split}"
    out = experiment.trained(
        nlgtool.sweep, sources, data, fractions, name=name, split=split, baseline=True, **limits
    )
    rows = {
        f"{point.model}, {point.fraction:.0%}{', from nothing' * point.from_scratch}": point.scores
        for point in read_json_lines(out / SWEEP_FILE, SweepPoint)
    }
    experiment.report("transfer", rows)


def _with_digits(path: Path) -> Iterator[str]:
    """The corpus writes every number as N."""
    return (re.sub(r"(?<!\S)N(?!\S)", "0", line) for line in read_lines(path))


if __name__ == "__main__":
    run(transfer, "wikitext2", DECODERS)
