import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import Hardware

if TYPE_CHECKING:
    from nlgtool.workflows.evaluate import Evaluation


def evaluate(
    outputs: Annotated[list[Path], option(None, "A system's texts. May be repeated.")],
    references: Annotated[Path, option(None, "The records, with their reference texts.")],
    metrics: Annotated[
        str | None,
        option(None, "Any of bleu, nist, rouge_l, rouge_1, rouge_2, cider, parent and parent_auto."),
    ] = None,
    model: Annotated[Path | None, option(None, "Audit each text with this model's lexicon.")] = None,
    per_record: Annotated[
        bool, option(None, "With --model: show each text's verdict.", "--per-record")
    ] = False,
    trace: Annotated[bool, option(None, "With --model: score each token of each text.", "--trace")] = False,
    json: Annotated[bool, option(None, "One JSON line for each system, unrounded.", "--json")] = False,
    require: shared.Require = None,
    optional: shared.Optional = None,
    output_column: Annotated[str | None, option("Reading", "The column of outputs in a table.")] = None,
    format: shared.Format = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    drop_column: shared.DropColumn = None,
    encoding: shared.Encoding = None,
    split: shared.Split = None,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Score texts against references, and audit them against their records."""
    from nlgtool.files import json_line

    if per_record and model is None:
        raise nlgtool.UserError("--per-record needs --model.")
    evaluations = nlgtool.evaluate(
        {str(path): path for path in outputs},
        references,
        metrics=[name.strip().lower().replace("-", "_") for name in metrics.split(",")] if metrics else None,
        model=model,
        trace=trace,
        require=require or (),
        optional=optional or (),
        read=shared.read_options(format, text_column, id_column, drop_column, encoding, split),
        output_column=output_column,
        hardware=Hardware(device=device, precision=precision, threads=threads),
    )
    if json:
        sys.stdout.buffer.writelines(json_line(e.to_json(per_record or trace)) for e in evaluations)
        return
    for evaluation in evaluations if per_record or trace else ():
        _show_audits(evaluation)
    show_scores(evaluations)


def show_scores(evaluations: Sequence["Evaluation"]) -> None:
    from nlgtool.reports.terminal import say, show_table

    def figure(name: str, score: float) -> str:
        return (
            f"{score:.1%}" if name.endswith("_rate") else f"{score:.{4 if name in ('nist', 'cider') else 2}f}"
        )

    rows = ([name, *(figure(name, e.scores[name]) for e in evaluations)] for name in evaluations[0].scores)
    show_table(["", *(evaluation.system for evaluation in evaluations)], rows)
    for name, signature in evaluations[0].signatures.items():
        say(f"{name}: {signature}", "dim")


def _show_audits(evaluation: "Evaluation") -> None:
    from nlgtool.reports.terminal import shaded, show_table

    rows = (
        (
            str(audit.id),
            shaded(audit.text, audit.tokens or ()),
            ", ".join(audit.missing),
            ", ".join(audit.unsupported),
        )
        for audit in evaluation.audits
    )
    show_table(["id", evaluation.system, "missing", "unsupported"], rows, numeric=False)
