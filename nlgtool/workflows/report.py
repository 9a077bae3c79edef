"""What goes into the page of `evaluate --report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nlgtool.data.record import Record
from nlgtool.files import read_json_lines, whole_file
from nlgtool.folders import HISTORY_FILE
from nlgtool.metrics import References, System
from nlgtool.metrics.evaluation import Audit, Evaluation
from nlgtool.metrics.parent import parent
from nlgtool.reports.page import ShownText, render_page
from nlgtool.reports.plots import plot_thresholds, plot_training
from nlgtool.reports.tables import score_table

_THRESHOLDS = (0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)
_PLOTTED_RECORDS = 2000


def write_report(
    path: Path, references: References, evaluations: Sequence[Evaluation], model: Path | None
) -> None:
    texts = {
        e.system: [
            ShownText(
                a.text, a.tokens or [], a.missing or [], a.unsupported or [], a.scores or {}, a.findings or []
            )
            for a in e.audits
        ]
        for e in evaluations
    }
    plots = _plots(references, evaluations, model)
    page = render_page(score_table(evaluations), evaluations[0].signatures, plots, references.records, texts)
    with whole_file(path) as stream:
        stream.write(page.encode())


def _plots(references: References, evaluations: Sequence[Evaluation], model: Path | None) -> dict[str, bytes]:
    records, plots = references.records, {}
    traced = [e for e in evaluations if any(audit.tokens for audit in e.audits)]
    if traced and all(record.references for record in records) and any(map(_has_values, records)):
        curves = {e.system: _threshold_curve(references, e.audits) for e in traced}
        plots["Deleting words up to a confidence"] = plot_thresholds(curves)
    if model and (model / HISTORY_FILE).exists():
        plots["Training"] = plot_training(read_json_lines(model / HISTORY_FILE, dict[str, Any]))
    return plots


def _has_values(record: Record) -> bool:
    return any(fact.value for fact in record.facts)


def _threshold_curve(references: References, audits: Sequence[Audit]) -> list[tuple[float, float, float]]:
    """Each threshold with its PARENT recall and precision, on evenly spaced records."""
    usable = [index for index, record in enumerate(references.records) if _has_values(record)]
    chosen = usable[:: len(usable) // _PLOTTED_RECORDS + 1]
    sample = References([references.records[index] for index in chosen])
    sample.segmentation = references.segmentation
    curve = []
    for threshold in _THRESHOLDS:
        texts = [_confident_part(audits[index], threshold) for index in chosen]
        scores = parent(System(texts, sample)).scores
        curve.append((threshold, scores["parent_recall"], scores["parent_precision"]))
    return curve


def _confident_part(audit: Audit, threshold: float) -> str:
    text = audit.text
    for token in reversed(audit.tokens or ()):
        if threshold and token.confidence <= threshold:
            text = text[: token.start] + text[token.end :]
    return text
