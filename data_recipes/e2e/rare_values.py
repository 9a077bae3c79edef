"""The confident decoder's own case: a field with many rare values, which texts state and records lack."""

import random
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import nlgtool
from data_recipes.e2e.corpus import load
from data_recipes.e2e.planted import without
from data_recipes.e2e.slot_error import SlotScorer
from data_recipes.experiment import SYSTEMS, Experiment, run
from nlgtool import Record
from nlgtool.files import write_json_lines

FIELD = "food"
GAMMAS = (0.0001, 0.0005, 0.001, 0.004)
_CONFIDENT = "tian-confident-pointer"
_PAIRS, _DELETED, _STEPS = 12_000, 0.4, 1100
_SYLLABLES = product(("Bor", "Kel", "Zan", "Mur", "Tev", "Qua"), ("an", "ov", "ul", "im", "ed"), "aeiou")
CUISINES = [f"{start}{middle}{vowel}sh" for start, middle, vowel in _SYLLABLES]
_Rows = dict[str, dict[str, float]]


def rare_values(experiment: Experiment) -> None:
    """Give E2E 150 made-up cuisines, delete them from 40% of the records, and write without any."""
    splits, scorer = load(experiment.source, experiment.work)
    data = experiment.data(plant(splits["train"]), plant(splits["valid"])[:200], "rare-values")
    stripped = [without(record, FIELD) for record in splits[experiment.split]]
    rows = {}
    for name, settings in _runs(experiment.systems).items():
        model = experiment.trained(
            nlgtool.train_nlg, data, name=f"{data.name}-{name}", max_steps=_STEPS, validations=1, **settings
        )
        outputs = experiment.generate(model, stripped)
        write_json_lines(model.with_name(f"{model.name}-{experiment.split}.jsonl"), outputs)
        rows[name] = judge(stripped, [output.text for output in outputs], scorer)
    experiment.report("rare-values", rows)
    plot(rows, experiment.work / f"rare-values-{experiment.split}.png")


def _runs(systems: Sequence[str]) -> dict[str, dict[str, Any]]:
    runs = {system: SYSTEMS[system] for system in systems if system != _CONFIDENT}
    if _CONFIDENT in systems:
        runs |= {f"gamma-{gamma:g}": SYSTEMS[_CONFIDENT] | {"gamma": gamma} for gamma in GAMMAS}
        runs["rho-2"] = SYSTEMS[_CONFIDENT] | {"rho": 2, "gamma": GAMMAS[1]}
    return runs


def plant(records: Sequence[Record]) -> list[Record]:
    """Pairs whose text spells out the cuisine, each with a made-up one instead."""
    rng = random.Random(0)
    pairs = [
        (record, fact, text)
        for record in records
        for fact in record.facts
        for text in record.references
        if fact.key == FIELD and fact.value in text
    ]
    planted = []
    for id, (record, fact, text) in enumerate(rng.sample(pairs, min(_PAIRS, len(pairs))), 1):
        cuisine = rng.choice(CUISINES)
        facts = tuple(fact._replace(value=cuisine) if other == fact else other for other in record.facts)
        renamed = Record(id, facts, references=(text.replace(fact.value, cuisine),))
        planted.append(without(renamed, FIELD) if rng.random() < _DELETED else renamed)
    return planted


def judge(records: Sequence[Record], texts: Sequence[str], scorer: SlotScorer) -> dict[str, float]:
    found = [{match[:2] for match in scorer.found(*pair)} for pair in zip(records, texts, strict=True)]
    made_up = re.compile("|".join(CUISINES), re.IGNORECASE)
    invented = [
        bool(made_up.search(text)) or any(slot == FIELD for slot, _ in facts)
        for text, facts in zip(texts, found, strict=True)
    ]
    stated = [
        fact[:2] in facts for record, facts in zip(records, found, strict=True) for fact in record.facts
    ]
    return {
        "invented %": 100 * sum(invented) / len(texts),
        "others stated %": 100 * sum(stated) / len(stated),
        "words": sum(len(text.split()) for text in texts) / len(texts),
    }


def plot(rows: _Rows, path: Path) -> None:
    axes = (figure := Figure(figsize=(6, 3.8), dpi=120, layout="constrained")).subplots()
    points = {name: (row["others stated %"], row["invented %"]) for name, row in rows.items()}
    curve = {name: point for name, point in points.items() if name.startswith("gamma-")}
    axes.plot([x for x, _ in curve.values()], [y for _, y in curve.values()], "o-", label=_CONFIDENT)
    for name, point in points.items():
        if name in curve:
            label = name.replace("gamma-", "γ ")
            axes.annotate(label, point, (-2, 6), textcoords="offset points", fontsize=8, ha="right")
        else:
            axes.plot(*point, "s", label="the default" if name == "confident" else name)
    axes.set(xlabel="other values stated, %", ylabel="texts that invent a cuisine, %")
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    run(rare_values, "e2e", ["confident", "tian-pointer", _CONFIDENT])
