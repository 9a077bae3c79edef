"""What the language-model recipes share."""

from itertools import product
from pathlib import Path
from typing import Any

import nlgtool
from data_recipes.experiment import Experiment
from nlgtool.files import read_json_lines
from nlgtool.folders import HISTORY_FILE

DECODERS = ["lstm", "multitask", "cascade"]
_PRESETS = {"lstm": "yoshino-baseline", "multitask": "yoshino-multitask", "cascade": "yoshino-cascade"}


def tagger_of(experiment: Experiment) -> str:
    """The paper used CoreNLP. Stanza is its successor, and NLTK's perceptron is many times faster."""
    return "stanza" if experiment.is_full_size else "nltk"


def trained_models(
    experiment: Experiment, data: Path, laptop: dict[str, Any], paper: dict[str, Any]
) -> dict[str, Path]:
    """Each decoder with each seed, on the same budget."""
    longer = {"epochs": experiment.epochs} if experiment.epochs else {}
    ending = f"-{experiment.epochs:g}-epochs" if experiment.epochs else ""
    return {
        f"{decoder}, seed {seed}": experiment.trained(
            nlgtool.train_lm,
            data,
            name=f"{decoder}-{seed}{ending}",
            seed=seed,
            **(
                {"preset": _PRESETS[decoder]} | paper | longer
                if experiment.is_full_size
                else {"decoder": decoder} | laptop | longer
            ),
        )
        for decoder, seed in product(experiment.systems, experiment.seeds)
    }


def perplexities(experiment: Experiment, data: Path, models: dict[str, Path]) -> dict[str, dict[str, float]]:
    rows = {}
    for name, model in models.items():
        read = nlgtool.ReadOptions(split=experiment.split)
        result = nlgtool.perplexity(model, data, read=read, hardware=experiment.hardware)
        rows[name] = {
            "perplexity": result.perplexity,
            "given tags": result.perplexity_given_tags or result.perplexity,
            "tokens": result.tokens,
            "vocabulary": result.vocabulary,
            "minutes": read_json_lines(model / HISTORY_FILE, dict[str, Any])[-1]["seconds"] / 60,
        }
    return rows
