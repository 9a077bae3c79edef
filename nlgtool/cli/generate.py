from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import watch
from nlgtool.config import DEFAULT_JUDGE, DEFAULT_MODEL
from nlgtool.data.outputs import symptom
from nlgtool.observer import counted

if TYPE_CHECKING:
    from nlgtool.workflows.generate import GenerationSummary


def generate(
    fields: shared.Fields,
    reading: shared.ReadFlags,
    machine: shared.Machine,
    input: Annotated[
        Path, option(None, "Records or prompts, a data folder with --split, or - for standard input.")
    ],
    model: Annotated[
        Path | None, option(None, f"The model folder. Without --phrasebook, '{DEFAULT_MODEL}'.")
    ] = None,
    phrasebook: Annotated[Path | None, option(None, "Write with the sentences in this table.")] = None,
    writer: Annotated[str | None, option(None, "auto, or only the network or the phrasebook.")] = None,
    variants: Annotated[
        int | None, option(None, "Give up to this many different texts for each record.")
    ] = None,
    max_characters: Annotated[
        int | None, option(None, "Drop facts, the optional ones first, to fit.")
    ] = None,
    out: Annotated[
        Path | None, option(None, "A .jsonl, .csv, .tsv or .xlsx file. Without it, standard output.")
    ] = None,
    trace: Annotated[bool, option(None, "Add what the model made of each token.", "--trace")] = False,
    strict: shared.Strict = False,
    report: shared.ReviewPage = None,
    judge: Annotated[
        str | None, option(None, f"Also audit each text, with an entailment model such as {DEFAULT_JUDGE}.")
    ] = None,
    only_empty: Annotated[
        bool, option(None, "Leave out the records that have a text.", "--only-empty")
    ] = False,
    shard: Annotated[str | None, option(None, "I/N: take record I and every Nth after it.")] = None,
    resume: Annotated[
        bool, option(None, "Refuse to drop an unfinished run of another job.", "--resume")
    ] = False,
    assignments: shared.Assignments = None,
    overwrite: shared.Overwrite = False,
    beam: Annotated[int | None, option("Search", "Hypotheses kept at each step; 1 is greedy.")] = None,
    n_best: Annotated[int | None, option("Search", "Also list this many candidates.")] = None,
    sample: Annotated[bool | None, option("Search", "Draw texts at random.", "--sample")] = None,
    temperature: Annotated[float | None, option("Search", "For --sample: lower is safer.")] = None,
    top_p: Annotated[float | None, option("Search", "For --sample: keep this much probability.")] = None,
    seed: Annotated[int | None, option("Search", "For --sample: the random seed.")] = None,
    min_length: Annotated[int | None, option("Search", "The fewest tokens in a text.")] = None,
    max_length: Annotated[int | None, option("Search", "The most tokens in a text.")] = None,
    length_penalty: Annotated[float | None, option("Search", "Higher favours longer texts.")] = None,
    block_repeats: Annotated[int | None, option("Search", "No run of this many tokens occurs twice.")] = None,
    threshold: Annotated[
        float | None, option("Search", "Delete tokens with at most this confidence.")
    ] = None,
    batch_size: Annotated[int | None, option("Search", "Records searched together.")] = None,
    grounding: shared.Grounding = None,
    split: shared.SplitName = None,
    lang: shared.Lang = None,
) -> None:
    """Write a text for each record, with a verdict on it, or continue each prompt."""
    from nlgtool.reports.terminal import say

    summary = watch(
        nlgtool.generate,
        model,
        input,
        out,
        phrasebook=phrasebook,
        read=reading.options(split, lang),
        only_empty=only_empty,
        shard=shard,
        judge=judge,
        report=report,
        hardware=machine.hardware,
        resume=resume,
        overwrite=overwrite,
        grounding=grounding,
        trace=trace,
        batch_size=batch_size,
        **fields.arguments(),
        **shared.settings_from(
            assignments,
            writer=writer,
            variants=variants,
            max_characters=max_characters,
            beam=beam,
            n_best=n_best,
            sample=sample,
            temperature=temperature,
            top_p=top_p,
            sample_seed=seed,
            min_length=min_length,
            max_length=max_length,
            length_penalty=length_penalty,
            block_repeats=block_repeats,
            threshold=threshold,
        ),
    )
    say(_describe(summary), "yellow" if summary.flagged else "")
    if strict and summary.flagged:
        raise typer.Exit(1)


def _describe(summary: GenerationSummary) -> str:
    confidence = summary.total_confidence / max(1, summary.records)
    lines = [
        f"{counted(summary.records, 'text')}, {summary.flagged:,} flagged, mean confidence {confidence:.2f}."
    ]
    lines += [
        f"  {symptom(kind, count)}." for kind, count in summary.kinds.most_common() if kind != "lacking"
    ]
    lines += [f"  {symptom('lacking', count)}: {name}." for name, count in summary.lacking.items()]
    if summary.empty:
        lines.append(
            f"  {counted(summary.empty, 'record')} got no text, since no known field or sentence fits."
        )
    if summary.collapsed:
        lines.append("  Most records got the same text. The model may need more training.")
    return "\n".join(lines)
