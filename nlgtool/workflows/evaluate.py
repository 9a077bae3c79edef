"""Scoring any system's texts against references, and auditing them against their records."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from nlgtool.config import Hardware
from nlgtool.data.other_outputs import read_outputs
from nlgtool.data.outputs import Given, Output
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import Record
from nlgtool.encoding.manifest import Prepared
from nlgtool.errors import UserError, unknown
from nlgtool.files import PathLike, check_output_file
from nlgtool.folders import read_manifest
from nlgtool.metrics import DEFAULT_METRICS, METRICS, References, Result, System
from nlgtool.metrics.evaluation import Audit, Evaluation
from nlgtool.metrics.result import Scores, mean_of, scores_of
from nlgtool.metrics.significance import RESAMPLES, Uncertainty, bootstrap
from nlgtool.observer import counted
from nlgtool.text.languages import check_language
from nlgtool.workflows.inputs import Records, name_of, path_of, paths_among, records_from

Texts = PathLike | Sequence[str | Output]
Systems = PathLike | Mapping[str, Texts]
_MAX_RESAMPLES = 100_000


def evaluate(
    outputs: Systems,
    references: Records,
    *,
    metrics: Sequence[str] | None = None,
    lang: str | None = None,
    model: PathLike | None = None,
    trace: bool = False,
    per_record: bool = False,
    resamples: int | None = None,
    report: PathLike | None = None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    read: ReadOptions | None = None,
    output_column: str | None = None,
    hardware: Hardware | None = None,
    overwrite: bool = False,
) -> list[Evaluation]:
    """Score one file, or several systems by name. With `model`, its lexicon audits each text too.

    An audit needs records but no references, so with `model` a file without texts gets the audit alone.
    Several systems get intervals and paired tests, unless `resamples` is 0.
    """
    read = _checked_options(read or ReadOptions(), metrics, model, trace or bool(require or optional))
    check_language(lang)
    read = msgspec.structs.replace(read, lang=read.lang or lang)
    if resamples is not None and not 0 <= resamples <= _MAX_RESAMPLES:
        raise UserError(f"--resamples must be between 0 and {_MAX_RESAMPLES:,}.")
    if report:
        sources = outputs.values() if isinstance(outputs, Mapping) else [outputs]
        check_output_file(Path(report), paths_among(references, model, *sources), overwrite)
        per_record = trace = True
    records, folder = references_of(references, read), path_of(model)
    chosen = _usable_metrics(records, name_of(references, "references"), metrics, audited=bool(model))
    shared, systems = References(records, lang), outputs_of(outputs, records, output_column, read)
    results = {name: _results(given, shared, chosen) for name, given in systems.items()}
    measures = {name: list(own.values()) for name, own in results.items()}
    if folder:
        systems = _audited(systems, records, folder, require, optional, hardware, trace)
        measures = {name: [*own, _fault_rates(systems[name])] for name, own in measures.items()}
    if resamples is None:
        resamples = RESAMPLES if len(systems) > 1 or report else 0
    evaluations = []
    for (name, given), uncertainty in zip(systems.items(), _uncertainties(measures, resamples), strict=True):
        scored = results[name].values() if per_record else ()
        audits = _audits(records, given, scored, trace) if folder or per_record else []
        signatures = {metric: result.signature for metric, result in results[name].items()}
        evaluations.append(Evaluation(name, scores_of(measures[name]), signatures, audits, *uncertainty))
    if report:
        from nlgtool.workflows.report import write_report  # Plotting is slow to import.

        write_report(Path(report), shared, evaluations, folder)
    return evaluations


def references_of(references: Records, read: ReadOptions) -> list[Record]:
    if not (records := list(records_from(references, read))):
        raise UserError(f"{name_of(references, 'references')}: there are no records")
    return records


def outputs_of(
    outputs: Systems, records: Sequence[Record], column: str | None, read: ReadOptions
) -> dict[str, list[Given]]:
    systems = {}
    for name, given in (outputs if isinstance(outputs, Mapping) else {str(outputs): outputs}).items():
        if isinstance(given, str | os.PathLike):
            systems[name] = read_outputs(Path(given), records, column, read)
        elif len(given) != len(records):
            raise UserError(f"{name}: {counted(len(given), 'output')} for {counted(len(records), 'record')}")
        else:
            systems[name] = [
                Given(o)
                if isinstance(o, str)
                else Given(o.text, o.missing, o.unsupported, o.tokens, o.findings)
                for o in given
            ]
    if not systems:
        raise UserError("there are no outputs to score.")
    return systems


def _checked_options(
    read: ReadOptions, metrics: Sequence[str] | None, model: PathLike | None, needs_model: bool
) -> ReadOptions:
    for name in metrics or ():
        if name not in METRICS:
            raise unknown("metric", name, METRICS)
    if model is None:
        if needs_model:
            raise UserError("--trace, --require and --optional need --model.")
        return read
    manifest = read_manifest(Path(model), "model", Prepared)
    if manifest.content == "text":
        raise UserError(f"{model} is a language model. It scores running text, given with --input.")
    return read.after(manifest.columns)


def _usable_metrics(
    records: Sequence[Record], source: str, metrics: Sequence[str] | None, audited: bool
) -> Sequence[str]:
    """A metric that was asked for and cannot run is an error; a default one is left out."""
    bare = [record for record in records if not record.references]
    if bare and audited and not metrics:
        return ()
    if bare:
        raise UserError(f"{source}: record {bare[0].id} has no reference text. Is --text-column needed?")
    has_values = any(fact.value for record in records for fact in record.facts)
    return metrics or [name for name in DEFAULT_METRICS if name != "parent" or has_values]


def _results(given: Sequence[Given], references: References, metrics: Sequence[str]) -> dict[str, Result]:
    system = System([one.text for one in given], references)
    return {metric: METRICS[metric](system) for metric in metrics}


def _fault_rates(given: Sequence[Given]) -> Result:
    missing = np.array([bool(one.missing) for one in given])
    unsupported = np.array([bool(one.unsupported) for one in given])
    return mean_of({"missing_rate": missing, "unsupported_rate": unsupported}, "")


def _uncertainties(measures: Mapping[str, Sequence[Result]], resamples: int) -> list[Uncertainty]:
    if not resamples:
        return [Uncertainty({}, {})] * len(measures)
    return bootstrap(list(measures.values()), resamples)


def _audited(
    systems: Mapping[str, list[Given]],
    records: Sequence[Record],
    model: Path,
    require: Sequence[str],
    optional: Sequence[str],
    hardware: Hardware | None,
    traced: bool,
) -> dict[str, list[Given]]:
    from nlgtool.auditing.table import Table
    from nlgtool.workflows.audit import checker_for

    checker = checker_for(model, None, require, optional)
    generator, audited = None, {}
    if traced:
        from nlgtool.workflows.load import load  # Only a trace needs torch.

        generator = load(model, hardware=hardware)
    for name, given in systems.items():
        texts = [one.text for one in given]
        traces = generator.trace(records, texts) if generator else [None] * len(texts)
        results = checker.check(pairs := list(zip(records, texts, strict=True)), Table.of(pairs))
        audited[name] = [
            Given(one.text, one.missing, one.unsupported, tokens, one.findings)
            for one, tokens in zip(results, traces, strict=True)
        ]
    return audited


def _audits(
    records: Sequence[Record], given: Sequence[Given], results: Iterable[Result], traced: bool
) -> list[Audit]:
    scores: list[Scores] = [{} for _ in records]
    for result in results:
        for row, own in zip(scores, result.item_scores(), strict=True):
            row.update(own)
    return [
        Audit(r.id, g.text, g.missing, g.unsupported, g.tokens if traced else None, row or None, g.findings)
        for r, g, row in zip(records, given, scores, strict=True)
    ]
