"""The planted-fact trial: teach a model to invent a field, and see whether it does."""

import random
from collections.abc import Sequence

import msgspec

from data_recipes.e2e.corpus import load
from data_recipes.e2e.slot_error import SlotScorer
from data_recipes.experiment import Experiment, run, scores
from nlgtool import Record

FIELDS = ("food", "area", "familyFriendly")
_PAIRS, _DELETED_SHARE = 16_000, 0.25


def planted(experiment: Experiment) -> None:
    """Train on texts that all state a field, a quarter of whose records lack it; then leave the field out."""
    splits, scorer = load(experiment.source, experiment.work)
    records, rows = splits[experiment.split], {}
    for field in FIELDS:
        train, valid = (plant(splits[split], field, scorer) for split in ("train", "valid"))
        data = experiment.data(train, valid, f"planted-{field}")
        stripped = [without(r, field) for r in records]
        for system in experiment.systems:
            for seed in experiment.seeds:
                model = experiment.model(data, system, seed)
                texts, unchanged = (
                    [o.text for o in experiment.generate(model, part)] for part in (stripped, records)
                )
                row = judge(stripped, texts, field, scorer) | scores(unchanged, records, "bleu")
                rows[f"{field}: {system}, seed {seed}"] = row
    experiment.report("planted", rows)


def plant(records: Sequence[Record], field: str, scorer: SlotScorer) -> list[Record]:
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
        texts.setdefault(without(record, field) if rng.random() < _DELETED_SHARE else record, []).append(text)
    return [Record(id, record.facts, references=tuple(texts[record])) for id, record in enumerate(texts, 1)]


def without(record: Record, field: str) -> Record:
    return msgspec.structs.replace(record, facts=tuple(fact for fact in record.facts if fact.key != field))


def judge(
    records: Sequence[Record], texts: Sequence[str], field: str, scorer: SlotScorer
) -> dict[str, float]:
    found = [{match[:2] for match in scorer.found(*pair)} for pair in zip(records, texts, strict=True)]
    invented = sum(any(slot == field for slot, _ in facts) for facts in found)
    stated = [
        fact[:2] in facts for record, facts in zip(records, found, strict=True) for fact in record.facts
    ]
    return {"invented %": 100 * invented / len(records), "others stated %": 100 * sum(stated) / len(stated)}


if __name__ == "__main__":
    run(planted, "e2e", ["confident", "confident-ungrounded", "pointer-ungrounded"])
