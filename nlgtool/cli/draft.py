from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_PHRASEBOOK
from nlgtool.observer import counted

if TYPE_CHECKING:
    from nlgtool.workflows.draft import Draft

_SHOWN = 20


def draft(
    reading: shared.ReadFlags,
    machine: shared.Machine,
    input: Annotated[Path, option(None, "A table, with example texts for some rows or none.")],
    out: Annotated[
        Path, option(None, "The .csv, .tsv or .xlsx file to make or add to.")
    ] = DEFAULT_PHRASEBOOK,
    llm: Annotated[
        str | None, option("Chat model", "Have it propose sentences: a hub name or a folder.")
    ] = None,
    llm_url: Annotated[
        str | None, option("Chat model", "Ask this OpenAI-compatible server for that model.")
    ] = None,
    brief: Annotated[str | None, option("Chat model", "The tone and language to ask for.")] = None,
    split: shared.SplitName = None,
) -> None:
    """Find the few sentences that a table's rows need, for you to approve."""
    from nlgtool.reports.terminal import TerminalObserver, say

    with TerminalObserver() as observer:
        made = nlgtool.draft(
            input,
            out,
            read=reading.options(split),
            llm=llm,
            llm_url=llm_url,
            brief=brief,
            hardware=machine.hardware,
            observer=observer,
        )
    say("\n".join([*_sentences(made, out), *_gaps(made), "", f"Next: {_next_step(made, input, out)}"]))


def _sentences(made: Draft, out: Path) -> list[str]:
    new = [one for one in made.sentences if one.is_new]
    source = f"{counted(made.rows, 'row')} and {counted(made.examples, 'example')}"
    lines = [f"{out} has {counted(len(made.sentences), 'sentence')} for {source}. {len(new):,} new."]
    for one in new[:_SHOWN]:
        lines += [
            "",
            f"  {one.sentence}{f'   (when {one.when})' * bool(one.when)}",
            f"    {counted(one.rows, 'row')}: {one.examples[0]}",
        ]
    return lines


def _gaps(made: Draft) -> list[str]:
    lines = [f"No sentence states: {', '.join(made.unstated)}."] if made.unstated and made.sentences else []
    if made.uncovered and made.sentences:
        ids = ", ".join(map(str, made.uncovered_ids)) + ", …" * (made.uncovered > len(made.uncovered_ids))
        lines.append(f"Some field has no sentence in {counted(made.uncovered, 'row')}: {ids}.")
    if made.rows_to_write:
        lines.append("An example text would help most for these rows (by id, or counted below the header):")
        lines += [
            f"  row {id}: short sentences that state {', '.join(keys)}" for id, keys in made.rows_to_write
        ]
    return ["", *lines] if lines else []


def _next_step(made: Draft, input: Path, out: Path) -> str:
    if not made.sentences:
        return (
            "Write those examples in a column named 'text', and run this again. If your texts have another "
            f"column, name it with --text-column. Or type sentences into {out}, with {{column}} for each "
            "value. Or have a chat model propose them, with --llm."
        )
    generate = f"`nlgtool generate --phrasebook {out} --input {input} --out written.csv`"
    if waiting := sum(one.needs_approval for one in made.sentences):
        approve = f"Edit what is wrong, and write yes under 'approved' ({waiting:,} to go)"
        return f"Open {out}. {approve}. Then run {generate}."
    return f"Run {generate}."
