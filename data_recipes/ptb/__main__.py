from data_recipes.experiment import Experiment, run
from data_recipes.language_models import DECODERS, perplexities, trained_models
from data_recipes.ptb.corpus import prepared

LAPTOP = {"epochs": 15, "batch_size": 48, "validations": 4}
# The corpus has been lower-cased and cut to its words already.
PAPER = {"lowercase": False, "number_symbol": False}


def ptb(experiment: Experiment) -> None:
    """The three language models on the Penn Treebank."""
    data = prepared(experiment)
    experiment.report("ptb", perplexities(experiment, data, trained_models(experiment, data, LAPTOP, PAPER)))


if __name__ == "__main__":
    run(ptb, "ptb", DECODERS)
