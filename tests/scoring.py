"""Scoring plain texts."""

import json

import nlgtool
from nlgtool import Fact, Record


def score(texts, references, metric, tables=None):
    tables = tables or [[]] * len(texts)
    records = [
        Record(id, tuple(Fact("key", value) for value in values), references=tuple(texts))
        for id, (texts, values) in enumerate(zip(references, tables, strict=True))
    ]
    return nlgtool.evaluate({"system": texts}, records, metrics=metric.split(","))[0].scores


def golden_lines(path):
    rows = path.read_text("utf-8").split("\n")[:-1]
    return list(map(json.loads, rows)) if path.suffix == ".jsonl" else rows
