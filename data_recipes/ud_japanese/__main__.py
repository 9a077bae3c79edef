from data_recipes.experiment import Experiment, run
from data_recipes.language_models import DECODERS, perplexities, trained_models
from nlgtool import UserError

LAPTOP = {"epochs": 4, "validations": 1}


def ud_japanese(experiment: Experiment) -> None:
    """The three language models on Japanese, with the treebank's words and tags."""
    found = (
        next(iter(sorted(experiment.source.rglob(f"ja_gsd-ud-{split}.conllu*"))), None)
        if experiment.source
        else None
        for split in ("train", "dev", "test")
    )
    train, valid, test = found
    if not (train and valid and test):
        raise UserError("Give --source with a folder that holds the three .conllu files of UD_Japanese-GSD.")
    data = experiment.data(train, valid, test=test, lang="ja")
    experiment.report(
        "ud-japanese", perplexities(experiment, data, trained_models(experiment, data, LAPTOP, {}))
    )


if __name__ == "__main__":
    run(ud_japanese, "ud-japanese", DECODERS)
