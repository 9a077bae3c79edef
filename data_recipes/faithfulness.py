"""The audit against people's judgements of LLMs' and other systems' texts."""

import json
from collections.abc import Sequence
from statistics import correlation, fmean
from time import perf_counter
from typing import Any

import nlgtool
from data_recipes.experiment import Experiment, run
from nlgtool.files import read_lines
from nlgtool.text.words import word_spans

Row = dict[str, Any]
Scores = dict[str, float]
_STAGES: dict[str, dict[str, None]] = {"rules": {"judge": None}, "rules and judge": {}}


def faithfulness(experiment: Experiment) -> None:
    """Score the audit beside FactSpotter and GPT-4, whose judgements are in the files that --source holds."""
    experiment.report("ragtruth", _marked(experiment, _load(experiment, "ragtruth")))
    experiment.report("webnlg2020", _rated(experiment, _load(experiment, "webnlg2020")))
    quintd, rows = _load(experiment, "quintd"), dict[str, Scores]()
    for domain in sorted({row["domain"] for row in quintd}):
        own = [row for row in quintd if row["domain"] == domain]
        rows[f"{domain}: GPT-4"] = _agreement(own, [_errors(row["gpt4_spans"]) for row in own])
        rows |= {f"{domain}: {name}": scores for name, scores in _marked(experiment, own).items()}
    experiment.report("quintd", rows)


def _rated(experiment: Experiment, rows: Sequence[Row]) -> dict[str, Scores]:
    scores = {"FactSpotter": _correlations(rows, [row["factspotter"] for row in rows])}
    for name, options in _STAGES.items():
        results, speed = _audited(experiment, rows, require=["*"], **options)
        scores[name] = _correlations(rows, [-result.risk for result in results]) | {"texts a second": speed}
    return scores


def _marked(experiment: Experiment, rows: Sequence[Row]) -> dict[str, Scores]:
    scores = {}
    for name, options in _STAGES.items():
        results, speed = _audited(experiment, rows, **options)
        spans = [[(one.start, one.end) for one in result.findings] for result in results]
        scores[name] = _agreement(rows, spans) | {"texts a second": speed}
    return scores


def _load(experiment: Experiment, name: str) -> list[Row]:
    if not experiment.source:
        raise nlgtool.UserError(
            "give --source, a folder with ragtruth, webnlg2020 and quintd as .jsonl.gz files."
        )
    rows = map(json.loads, read_lines(experiment.source / f"{name}.jsonl.gz"))
    return [row for row in rows if row["split"] == experiment.split]


def _audited(
    experiment: Experiment, rows: Sequence[Row], **options: Any
) -> tuple[list[nlgtool.Audited], float]:
    records, texts = [{"fields": row["fields"]} for row in rows], [row["text"] for row in rows]
    pending, start = (
        nlgtool.stream_audit(records, texts, hardware=experiment.hardware, **options),
        perf_counter(),
    )
    return list(pending), len(rows) / (perf_counter() - start)


def _correlations(rows: Sequence[Row], scores: Sequence[float]) -> Scores:
    return {
        f"Pearson, {name}": correlation([row["ratings"][name] for row in rows], scores)
        for name in ("Correctness", "DataCoverage")
    }


def _errors(spans: Sequence[Row]) -> list[tuple[int, int]]:
    """Quintd also marks what is only misleading or badly put. RAGTruth's spans have no such type."""
    false = (span for span in spans if span.get("type") in (None, "Incorrect", "Not checkable"))
    return [(span["start"], span["end"]) for span in false]


def _agreement(rows: Sequence[Row], marked: Sequence[Sequence[tuple[int, int]]]) -> Scores:
    """Balanced accuracy over texts, and F1 over words."""

    def words(number: int, spans: Sequence[tuple[int, int]]) -> set[tuple[int, int]]:
        places = word_spans(rows[number]["text"])
        return {(number, start) for start, end in places if any(a < end and start < b for a, b in spans)}

    right = {
        side: [bool(own) == side for row, own in zip(rows, marked, strict=True) if row["faulty"] == side]
        for side in (False, True)
    }
    theirs = set[tuple[int, int]]().union(*(words(n, _errors(row["spans"])) for n, row in enumerate(rows)))
    ours = set[tuple[int, int]]().union(*(words(n, own) for n, own in enumerate(marked)))
    return {
        "balanced accuracy": 50 * sum(map(fmean, right.values())),
        "faulty caught %": 100 * fmean(right[True]),
        "sound passed %": 100 * fmean(right[False]),
        "word F1": 200 * len(ours & theirs) / (len(ours) + len(theirs)),
    }


if __name__ == "__main__":
    run(faithfulness, "faithfulness", [])
