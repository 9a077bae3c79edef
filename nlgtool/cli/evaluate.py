from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import Layout, print_json, show_scores, systems_named
from nlgtool.effects import refuse_idle

if TYPE_CHECKING:
    from nlgtool.metrics.evaluation import Evaluation
    from nlgtool.workflows.perplexity import LineScore, Perplexity

_METRICS = (
    "Any of bleu, nist, rouge_l, cider and parent (the default), and parent_auto, chrf, rouge_1, rouge_2, "
    "length, distinct and repetition; or all."
)


def evaluate(
    layout: Layout,
    fields: shared.Fields,
    reading: shared.ReadFlags,
    machine: shared.Machine,
    outputs: Annotated[list[Path] | None, option(None, "A system's texts. May be repeated.")] = None,
    references: Annotated[Path | None, option(None, "The records, with their reference texts.")] = None,
    metrics: Annotated[str | None, option(None, _METRICS)] = None,
    lang: Annotated[str | None, option(None, "With ja, MeCab finds the words.")] = None,
    resamples: Annotated[
        int | None, option(None, "For intervals and tests. Several systems get 1,000.")
    ] = None,
    model: Annotated[
        Path | None, option(None, "A generator, to audit each text; or a language model.")
    ] = None,
    input: Annotated[Path | None, option(None, "Running text, for a language model's perplexity.")] = None,
    per_record: Annotated[
        bool,
        option(
            "Output", "Also each text's scores and verdict, or each line's.", "--per-record", "--per-line"
        ),
    ] = False,
    trace: Annotated[
        bool, option("Output", "With --model: score each token of each text.", "--trace")
    ] = False,
    report: Annotated[Path | None, option("Output", "Also write this HTML page.")] = None,
    overwrite: shared.Overwrite = False,
    output_column: shared.OutputColumn = None,
    split: shared.SplitName = None,
    tagger_model: shared.TaggerModel = None,
) -> None:
    """Score texts against references and audit them, or measure a language model's perplexity."""
    read, hardware = reading.options(split), machine.hardware
    is_about_outputs = outputs or references or metrics or report or layout.markdown or layout.latex
    if input and model and not is_about_outputs:
        from nlgtool.reports.terminal import TerminalObserver

        idle = {"lang": lang, "resamples": resamples, "output_column": output_column}
        refuse_idle("on perplexity", idle | asdict(fields))
        with TerminalObserver() as observer:
            result = nlgtool.perplexity(
                model,
                input,
                read=read,
                per_line=per_record,
                trace=trace,
                tagger_model=tagger_model,
                hardware=hardware,
                observer=observer,
            )
        _show_perplexity(result, layout)
        return
    if not outputs or not references or input:
        raise nlgtool.UserError(
            "give --outputs and --references or, for a language model, only --model and --input."
        )
    refuse_idle("on a generator's texts", {"tagger_model": tagger_model})
    evaluations = nlgtool.evaluate(
        systems_named(outputs),
        references,
        metrics=_metric_names(metrics) if metrics else None,
        lang=lang,
        model=model,
        trace=trace,
        per_record=per_record,
        resamples=resamples,
        report=report,
        read=read,
        output_column=output_column,
        hardware=hardware,
        overwrite=overwrite,
        **fields.arguments(),
    )
    _show_evaluations(evaluations, layout, with_audits=per_record or trace)


def _metric_names(listed: str) -> list[str]:
    from nlgtool.metrics import METRICS

    names = listed.lower().replace("-", "_").replace(",", " ").split()
    return list(METRICS) if names == ["all"] else names


def _show_evaluations(evaluations: list[Evaluation], layout: Layout, with_audits: bool) -> None:
    if layout.json:
        print_json(evaluation.to_json(with_audits) for evaluation in evaluations)
        return
    if with_audits:
        for evaluation in evaluations:
            _show_audits(evaluation)
    show_scores(evaluations, layout)


def _show_audits(evaluation: Evaluation) -> None:
    from nlgtool.reports.tables import figure
    from nlgtool.reports.terminal import shaded, show_table

    rows = (
        (
            str(audit.id),
            shaded(audit.text, audit.tokens or ()),
            ", ".join(audit.missing or ()),
            ", ".join(audit.unsupported or ()),
            "\n".join(f"{name} {figure(name, score)}" for name, score in (audit.scores or {}).items()),
        )
        for audit in evaluation.audits
    )
    show_table(["id", evaluation.system, "missing", "unsupported", "scores"], rows, numeric=False)


def _show_perplexity(result: Perplexity, layout: Layout) -> None:
    from nlgtool.reports.terminal import show_table

    if layout.json:
        print_json([result])
        return
    if result.lines:
        show_table(["line", "tokens", "log probability", ""], map(_line_cells, result.lines))
    given = result.perplexity_given_tags
    rows = [
        ["perplexity", f"{result.perplexity:.2f}"],
        ["perplexity_given_tags", "none" if given is None else f"{given:.2f}"],
        ["tokens", f"{result.tokens:,}"],
        ["vocabulary", f"{result.vocabulary:,}"],
        ["unknown_rate", f"{result.unknown_rate:.2%}"],
    ]
    show_table(["", ""], rows)


def _line_cells(line: LineScore) -> list[str]:
    trace = " ".join(f"{word} {value:.2f}" for word, value in line.trace or ())
    return [str(line.line), str(line.tokens), f"{line.log_probability:.3f}", trace]
