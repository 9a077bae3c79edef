import re
from pathlib import Path

import msgspec

from data_recipes.experiment import Experiment, run, scores
from data_recipes.numbers import with_invented_numbers
from nlgtool import Record, UserError, read_records

# A sample without overlap: the first articles of the official splits, and the few-shot "humans" set.
SAMPLE = {
    "train": ("official-head/train.box", "fewshot-humans/train.box"),
    "valid": ("official-head/valid.box",),
    "test": ("fewshot-humans/valid.box",),
}


def wikibio(experiment: Experiment) -> None:
    """A sample of WikiBio, beside a template. Its scores cannot be compared with published ones."""
    if experiment.source is None:
        raise UserError("Give --source with a folder that holds the sample; see data_recipes/README.md.")
    splits = {split: _read(experiment.source, names) for split, names in SAMPLE.items()}
    records = splits[experiment.split]

    def score(texts: list[str]) -> dict[str, float]:
        return scores(texts, records, "bleu", "parent") | {
            "invented numbers %": with_invented_numbers(records, texts)
        }

    rows = experiment.compare(experiment.data(splits["train"], splits["valid"]), records, score)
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
    run(wikibio, "wikibio", ["confident", "pointer-ungrounded"])
