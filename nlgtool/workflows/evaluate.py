"""Scoring any system's texts against references, and auditing them against their records."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from nlgtool.config import Hardware
from nlgtool.data.outputs import Output, TokenTrace, read_outputs
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import Record
from nlgtool.errors import UserError, unknown
from nlgtool.files import Manifest, PathLike, read_manifest
from nlgtool.grounding.audit import Auditor
from nlgtool.grounding.lexicon import read_lexicon
from nlgtool.metrics import DEFAULT_METRICS, METRICS, References, System
from nlgtool.workflows.inputs import Records, path_of, records_from

Texts = PathLike | Sequence[str | Output]


class Audit(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str | int
    text: str
    missing: list[str]
    unsupported: list[str]
    tokens: list[TokenTrace] | None = None


class Evaluation(msgspec.Struct, frozen=True):
    system: str
    scores: dict[str, float]
    signatures: dict[str, str]
    audits: list[Audit] = []

    def to_json(self, with_audits: bool = False) -> dict[str, Any]:
        audits = {"outputs": self.audits} if with_audits else {}
        return {"system": self.system, **self.scores, "signatures": self.signatures, **audits}


class _WithColumns(Manifest, frozen=True, kw_only=True):
    columns: ReadOptions


def evaluate(
    outputs: PathLike | Mapping[str, Texts],
    references: Records,
    *,
    metrics: Sequence[str] | None = None,
    model: PathLike | None = None,
    trace: bool = False,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    read: ReadOptions | None = None,
    output_column: str | None = None,
    hardware: Hardware | None = None,
) -> list[Evaluation]:
    """Score one file, or several systems by name. With `model`, its lexicon audits each text too.

    An audit needs records but no references, so with `model` a file without texts gets the audit alone.
    """
    read = read or ReadOptions()
    for name in metrics or ():
        if name not in METRICS:
            raise unknown("metric", name, METRICS)
    if model is None and (trace or require or optional):
        raise UserError("--trace, --require and --optional need --model.")
    if model is not None:
        read = read.after(read_manifest(Path(model), "model", _WithColumns).columns)
    records, source = list(records_from(references, read)), path_of(references) or "references"
    chosen = _usable_metrics(records, str(source), metrics, audited=model is not None)
    shared, evaluations = References(records), []
    for name, given in (outputs if isinstance(outputs, Mapping) else {str(outputs): outputs}).items():
        texts = _texts(name, given, records, output_column, read)
        system = System(texts, shared)
        results = {metric: METRICS[metric](system) for metric in chosen}
        scores = {key: score for result in results.values() for key, score in result.scores.items()}
        audits = []
        if model is not None:
            auditor = Auditor(read_lexicon(Path(model)).with_required(require, optional))
            audits = _audits(records, texts, auditor, Path(model) if trace else None, hardware)
            scores["missing_rate"] = fmean(bool(audit.missing) for audit in audits)
            scores["unsupported_rate"] = fmean(bool(audit.unsupported) for audit in audits)
        evaluations.append(Evaluation(name, scores, {key: r.signature for key, r in results.items()}, audits))
    return evaluations


def _usable_metrics(
    records: Sequence[Record], source: str, metrics: Sequence[str] | None, audited: bool
) -> Sequence[str]:
    """A metric that was asked for and cannot run is an error; a default one is left out."""
    if not records:
        raise UserError(f"{source}: there are no records")
    bare = [record for record in records if not record.references]
    if len(bare) == len(records) and audited and not metrics:
        return ()
    if bare:
        raise UserError(f"{source}: record {bare[0].id} has no reference text. Is --text-column needed?")
    has_values = any(fact.value for record in records for fact in record.facts)
    return metrics or [name for name in DEFAULT_METRICS if name != "parent" or has_values]


def _texts(
    name: str, given: Texts, records: Sequence[Record], column: str | None, read: ReadOptions
) -> list[str]:
    if isinstance(given, str | os.PathLike):
        return read_outputs(Path(given), records, column, read)
    if len(given) != len(records):
        raise UserError(f"{name}: {len(given):,} outputs for {len(records):,} records")
    return [output if isinstance(output, str) else output.text for output in given]


def _audits(
    records: Sequence[Record],
    texts: Sequence[str],
    auditor: Auditor,
    tracer: Path | None,
    hardware: Hardware | None,
) -> list[Audit]:
    traces: Sequence[list[TokenTrace] | None] = [None] * len(records)
    if tracer:
        from nlgtool.workflows.generate import load  # Only a trace needs torch.

        traces = load(tracer, hardware=hardware).trace(records, texts)
    return [
        Audit(record.id, text, *auditor.verdict(record, text), tokens)
        for record, text, tokens in zip(records, texts, traces, strict=True)
    ]
