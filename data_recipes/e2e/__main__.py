import random
from collections.abc import Sequence

import msgspec

from data_recipes.e2e.corpus import load
from data_recipes.experiment import Experiment, run, scores
from nlgtool import Record

_PRESET_STEPS = 2500
_NAMED = ("name", "near")
_PARTS = (
    "Zqxwv",
    "Plorth",
    "McB's",
    "Łódź",
    "Ærø",
    "São",
    "Jürgen",
    "24/7",
    "No. 9",
    "河原町",
    "３丁目",
    "らーめん",
    "&",
)
# The same models, searched differently.
_ABLATIONS = {
    "confident": {"repair only": {"grounding": False}, "no consensus": {"consensus": False}},
    "pointer": {"repair only": {"grounding": False}},
    "pointer-ungrounded": {"constraints only": {"grounding": True}, "no consensus": {"consensus": False}},
}


def e2e(experiment: Experiment) -> None:
    """E2E from download to scores, with the share of unseen names that come out exactly."""
    splits, scorer = load(experiment.source, experiment.work)
    data, records = experiment.data(splits["train"], splits["valid"]), splits[experiment.split]

    def score(texts: list[str]) -> dict[str, float]:
        return scores(texts, records, "bleu", "nist", "rouge_l", "cider") | {
            "slot error %": scorer.rate(records, texts)
        }

    rows = experiment.compare(data, records, score, _PRESET_STEPS)
    renamed = with_unseen_names(records)
    for system in experiment.systems:
        for seed in experiment.seeds:
            model, row = experiment.model(data, system, seed), rows[f"{system}, seed {seed}"]
            texts = [output.text for output in experiment.generate(model, renamed)]
            row["unseen names %"] = names_copied(renamed, texts)
            for label, options in _ABLATIONS.get(system, {}).items():
                texts = [output.text for output in experiment.generate(model, records, **options)]
                rows[f"{system}, seed {seed}, {label}"] = score(texts)
    experiment.report("e2e", rows)


def with_unseen_names(records: Sequence[Record]) -> list[Record]:
    rng = random.Random(0)

    def renamed(record: Record) -> Record:
        facts = (
            fact._replace(value=" ".join(rng.sample(_PARTS, rng.randint(2, 4))))
            if fact.key in _NAMED
            else fact
            for fact in record.facts
        )
        return msgspec.structs.replace(record, facts=tuple(facts))

    return list(map(renamed, records))


def names_copied(records: Sequence[Record], texts: Sequence[str]) -> float:
    pairs = zip(records, texts, strict=True)
    copied = [fact.value in text for record, text in pairs for fact in record.facts if fact.key in _NAMED]
    return 100 * sum(copied) / len(copied)


if __name__ == "__main__":
    run(e2e, "e2e", ["confident"])
