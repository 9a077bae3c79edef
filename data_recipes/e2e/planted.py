"""The planted-fact trial: teach a model to invent a field, and see whether it does."""

import random
import re
from collections.abc import Sequence
from itertools import product

import msgspec

import nlgtool
from data_recipes.e2e.corpus import load
from data_recipes.e2e.slot_error import SlotScorer
from data_recipes.experiment import SYSTEMS, Experiment, run
from nlgtool import Output, Record
from nlgtool.files import write_json_lines

FIELDS = ("food", "area", "familyFriendly", "priceRange", "customer rating", "eatType", "near", "name")
SHARES = (0.1, 0.4, 0.7)
_PAIRS, _STEPS = 4000, 700
# A phrase that leads up to a value, and then has none.
_DANGLING = re.compile(
    r"\b(?:near|by|close to|next to|called|named|of|in|an?|the|and|with|is|has|serv(?:es|ing))"
    r" ?(?:[.,]|$|(?:and|with)\b)",
    re.IGNORECASE,
)


def planted(experiment: Experiment) -> None:
    """Train on texts that all state a field which some of their records lack; then leave the field out."""
    splits, scorer = load(experiment.source, experiment.work)
    rows = {}
    for field, share in product(FIELDS, SHARES):
        train, valid = (plant(splits[split], field, share, scorer) for split in ("train", "valid"))
        data = experiment.data(train, valid[:200], f"planted-{field}-{share}")
        stripped = [without(record, field) for record in splits[experiment.split]]
        for system, seed in product(experiment.systems, experiment.seeds):
            settings = {"max_steps": _STEPS, "validations": 1, "seed": seed, **SYSTEMS[system]}
            model = experiment.trained(
                nlgtool.train_nlg, data, name=f"{data.name}-{system}-{seed}", **settings
            )
            outputs = experiment.generate(model, stripped)
            write_json_lines(model.with_name(f"{model.name}-{experiment.split}.jsonl"), outputs)
            rows[f"{field} {share:.0%}: {system}, seed {seed}"] = judge(stripped, outputs, field, scorer)
    experiment.report("planted", rows)


def plant(records: Sequence[Record], field: str, share: float, scorer: SlotScorer) -> list[Record]:
    rng = random.Random(0)
    pairs = [
        (record, text)
        for record in records
        if any(fact.key == field for fact in record.facts)
        for text in record.references
        if any(found.slot == field for found in scorer.found(record, text))
    ]
    texts: dict[Record, list[str]] = {}
    for record, text in rng.sample(pairs, min(_PAIRS, len(pairs))):
        texts.setdefault(without(record, field) if rng.random() < share else record, []).append(text)
    return [Record(id, record.facts, references=tuple(texts[record])) for id, record in enumerate(texts, 1)]


def without(record: Record, field: str) -> Record:
    return msgspec.structs.replace(record, facts=tuple(fact for fact in record.facts if fact.key != field))


def judge(
    records: Sequence[Record], outputs: Sequence[Output], field: str, scorer: SlotScorer
) -> dict[str, float]:
    texts = [output.text for output in outputs]
    found = [{match[:2] for match in scorer.found(*pair)} for pair in zip(records, texts, strict=True)]
    invented = sum(any(slot == field for slot, _ in facts) for facts in found)
    stated = [
        fact[:2] in facts for record, facts in zip(records, found, strict=True) for fact in record.facts
    ]
    return {
        "invented %": 100 * invented / len(records),
        "others stated %": 100 * sum(stated) / len(stated),
        "dangling %": 100 * sum(bool(_DANGLING.search(text)) for text in texts) / len(texts),
        "flagged %": 100 * sum(output.flagged for output in outputs) / len(texts),
    }


if __name__ == "__main__":
    run(planted, "e2e", ["confident"])
