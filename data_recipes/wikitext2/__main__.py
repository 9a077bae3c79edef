from data_recipes.experiment import Experiment, run
from data_recipes.language_models import DECODERS, perplexities
from data_recipes.wikitext2.corpus import models, prepared


def wikitext2(experiment: Experiment) -> None:
    """The three language models on WikiText-2, lower-cased and with one symbol for numbers."""
    experiment.report("wikitext2", perplexities(experiment, prepared(experiment), models(experiment)))


if __name__ == "__main__":
    run(wikitext2, "wikitext2", DECODERS)
