from dataclasses import replace
from statistics import fmean

from data_recipes.experiment import Experiment, run
from data_recipes.language_models import DECODERS, perplexities, trained_models
from data_recipes.ptb.corpus import prepared

LAPTOP = {"fraction": 0.1, "epochs": 12, "batch_size": 24, "validations": 4}
SEEDS = (1, 2, 3)


def tags(experiment: Experiment) -> None:
    """Whether tags help on a tenth of the Penn Treebank, from three seeds."""
    data = prepared(experiment)
    tenth = replace(experiment, work=experiment.work / "tenth", seeds=SEEDS, is_full_size=False)
    tenth.work.mkdir(exist_ok=True)
    rows = perplexities(tenth, data, trained_models(tenth, data, LAPTOP, {}))
    for decoder in experiment.systems:
        own = [rows[f"{decoder}, seed {seed}"] for seed in SEEDS]
        rows[f"{decoder}, mean"] = {column: fmean(row[column] for row in own) for column in own[0]}
    experiment.report("ptb-tags", rows)


if __name__ == "__main__":
    run(tags, "ptb", DECODERS)
