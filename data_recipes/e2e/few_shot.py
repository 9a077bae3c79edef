"""Three roads from a few E2E pairs: from nothing, from a generator of another domain, and from T5-small."""

import random
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

import msgspec

import nlgtool
from data_recipes.e2e.corpus import load
from data_recipes.experiment import Experiment, run, scores
from data_recipes.rnnlg.corpus import split_file
from nlgtool import Record
from nlgtool.files import write_json_lines

SIZES = (100, 500)
T5 = "google-t5/t5-small"


def few_shot(experiment: Experiment) -> None:
    """Each model sees only its pairs: the lexicon and the validation set come out of them too."""
    splits, scorer = load(experiment.source, experiment.work)
    records, rows = splits[experiment.split], {}
    for size, seed in product(SIZES, experiment.seeds):
        data = experiment.data(some_pairs(splits["train"], size, seed), None, f"pairs-{size}-{seed}")
        for road, model in _models(experiment, data, size, seed).items():
            outputs = experiment.generate(model, records)
            write_json_lines(model.with_name(f"{model.name}-{experiment.split}.jsonl"), outputs)
            texts = [output.text for output in outputs]
            rows[f"{size} pairs, {road}, seed {seed}"] = scores(texts, records, "bleu") | {
                "slot error %": scorer.rate(records, texts)
            }
    experiment.report("few-shot", rows)


def some_pairs(records: Sequence[Record], size: int, seed: int) -> list[Record]:
    pairs = random.Random(seed).sample(
        [(record, text) for record in records for text in record.references], size
    )
    return [
        msgspec.structs.replace(record, id=id, references=(text,))
        for id, (record, text) in enumerate(pairs, 1)
    ]


def _models(experiment: Experiment, data: Path, size: int, seed: int) -> dict[str, Path]:
    train, valid = (split_file(experiment, "restaurant", split) for split in ("train", "valid"))
    start = experiment.model(experiment.data(train, valid, "restaurant"), "confident", 1)
    t5 = partial(experiment.trained, nlgtool.train_nlg, data, pretrained=T5, seed=seed)
    models = {
        "from nothing": experiment.model(data, "confident", seed),
        "from RNNLG": experiment.trained(nlgtool.finetune, start, data, name=f"{data.name}-tuned", seed=seed),
        "from T5-small": t5(name=f"{data.name}-t5"),
    }
    if size == min(SIZES):
        few = partial(t5, preset="few-pairs")
        models["from T5-small, few-pairs"] = few(name=f"{data.name}-t5-few-pairs")
        models["the same, values hidden"] = few(name=f"{data.name}-t5-hidden", hide_values=True)
    return models


if __name__ == "__main__":
    run(few_shot, "e2e", [])
