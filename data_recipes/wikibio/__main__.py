import re
from pathlib import Path

import msgspec

from data_recipes.experiment import TIAN_SYSTEMS, Experiment, run, scores
from data_recipes.numbers import with_invented_numbers
from nlgtool import Record, UserError, read_records

# A sample without overlap: the first articles of the official splits, and the few-shot "humans" set.
SAMPLE = {
    "train": ("official-head/train.box", "fewshot-humans/train.box"),
    "valid": ("official-head/valid.box",),
    "test": ("fewshot-humans/valid.box",),
}
_PRESET_STEPS = 500


def wikibio(experiment: Experiment) -> None:
    """A sample of WikiBio beside a template or, at the paper's size, all of it."""
    if experiment.source is None:
        raise UserError("Give --source with a folder that holds the corpus; see data_recipes/README.md.")
    if experiment.is_full_size:
        train, valid, scored = (
            experiment.source / name / f"{name}.box" for name in ("train", "valid", experiment.split)
        )
        data, records = experiment.data(train, valid), list(read_records(scored))
    else:
        splits = {split: _read(experiment.source, names) for split, names in SAMPLE.items()}
        data, records = experiment.data(splits["train"], splits["valid"]), splits[experiment.split]

    def score(texts: list[str]) -> dict[str, float]:
        return scores(texts, records, "bleu", "parent", "length") | {
            "invented numbers %": with_invented_numbers(records, texts)
        }

    rows = experiment.compare(data, records, score, _PRESET_STEPS)
    experiment.report("wikibio", rows | {"template": score(list(map(template, records)))})


def _read(folder: Path, names: tuple[str, ...]) -> list[Record]:
    records = (record for name in names for record in read_records(folder / name))
    return [msgspec.structs.replace(record, id=id) for id, record in enumerate(records, 1)]


def template(record: Record) -> str:
    """Name, birth date and occupation."""
    values = {fact.key: fact.value for fact in record.facts}
    parts = [values.get("name") or re.sub(r" \(.*", "", values.get("article_title", ""))]
    parts += [f"( born {values['birth_date']} )"] if "birth_date" in values else []
    parts += [f"is a {values['occupation']}"] if "occupation" in values else []
    return " ".join([*parts, "."])


if __name__ == "__main__":
    run(wikibio, "wikibio", ["confident", "pointer-ungrounded", *TIAN_SYSTEMS])
