from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_JUDGE, MULTILINGUAL_JUDGE
from nlgtool.data.outputs import SYMPTOMS, symptom
from nlgtool.files import STANDARD_STREAM


def audit(
    fields: shared.Fields,
    reading: shared.ReadFlags,
    machine: shared.Machine,
    input: Annotated[Path, option(None, "Records, with their texts unless --outputs has those.")],
    outputs: Annotated[Path | None, option(None, "The texts, if they are in another file.")] = None,
    model: Annotated[Path | None, option(None, "A model or data folder for such records.")] = None,
    judge: Annotated[str, option(None, "An entailment model's name or folder, or none.")] = DEFAULT_JUDGE,
    lang: Annotated[str | None, option(None, "The texts' language. Without it, it is guessed.")] = None,
    out: Annotated[
        Path | None, option(None, "A .jsonl, .csv, .tsv or .xlsx file. Without it, standard output.")
    ] = None,
    report: shared.ReviewPage = None,
    strict: shared.Strict = False,
    overwrite: shared.Overwrite = False,
    output_column: shared.OutputColumn = None,
    split: shared.SplitName = None,
) -> None:
    """Check anyone's texts against their records. No training is needed."""
    from nlgtool.reports.terminal import TerminalObserver, say

    counts: Counter[str] = Counter()
    with TerminalObserver() as observer:
        for result in nlgtool.stream_audit(
            input,
            outputs,
            model=model,
            judge=judge,
            lang=lang,
            out=out or STANDARD_STREAM,
            report=report,
            read=reading.options(split),
            output_column=output_column,
            hardware=machine.hardware,
            overwrite=overwrite,
            observer=observer,
            **fields.arguments(),
        ):
            counts.update({"texts", *result.checks})
            counts["flagged"] += result.flagged
            counts.update({finding.kind for finding in result.findings})
    lines = [f"{counts['texts']:,} text{'s' * (counts['texts'] != 1)}, {counts['flagged']:,} flagged."]
    lines += [f"  {symptom(kind, counts[kind])}." for kind in SYMPTOMS if counts[kind]]
    if judge.lower() != "none" and (unjudged := counts["texts"] - counts["judge"]):
        lines += [f"The judge does not know the language of {unjudged:,}. Try --judge {MULTILINGUAL_JUDGE}."]
    if foreign := counts["texts"] - counts["negation"]:
        lines += [f"Negation was not checked in the language of {foreign:,}."]
    say("\n".join(lines), "yellow" if counts["flagged"] else "")
    if strict and counts["flagged"]:
        raise typer.Exit(1)
