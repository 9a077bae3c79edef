"""What several commands print."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from nlgtool.cli.options import option
from nlgtool.errors import UserError
from nlgtool.files import STANDARD_STREAM, json_line

if TYPE_CHECKING:
    from nlgtool.metrics.evaluation import Evaluation


@dataclass(frozen=True)
class Layout:
    json: Annotated[bool, option("Output", "One JSON line for each system, unrounded.", "--json")] = False
    markdown: Annotated[bool, option("Output", "A Markdown table.", "--markdown")] = False
    latex: Annotated[bool, option("Output", "A LaTeX table.", "--latex")] = False

    def __post_init__(self) -> None:
        if self.json + self.markdown + self.latex > 1:
            raise UserError("choose one of --json, --markdown and --latex.")


def print_json(values: Iterable[object]) -> None:
    sys.stdout.buffer.writelines(map(json_line, values))
    sys.stdout.buffer.flush()


def show_scores(evaluations: Sequence[Evaluation], layout: Layout) -> None:
    from nlgtool.reports.tables import as_latex, as_markdown, score_table
    from nlgtool.reports.terminal import say, show_table

    table = score_table(evaluations)
    if layout.markdown or layout.latex:
        sys.stdout.buffer.write(f"{(as_markdown if layout.markdown else as_latex)(table)}\n".encode())
        sys.stdout.buffer.flush()
    else:
        show_table(*table.turned()[:2])
        if table.note:
            say(table.note, "dim")
    for name, signature in evaluations[0].signatures.items():
        say(f"{name}: {signature}", "dim")


def systems_named(paths: Sequence[Path]) -> dict[str, Path]:
    """A file that is given twice is two systems."""
    names = ["standard input" if path == STANDARD_STREAM else str(path) for path in paths]
    return {
        f"{name} ({place + 1})" if name in names[:place] else name: paths[place]
        for place, name in enumerate(names)
    }


def watch[T](job: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Run a job that can be resumed, with its progress on standard error."""
    from nlgtool.reports.terminal import TerminalObserver, say

    try:
        with TerminalObserver() as observer:
            return job(*arguments, observer=observer, **options)
    except KeyboardInterrupt:
        say("Interrupted. Run the same command with --resume to go on.")
        raise


def is_leader() -> bool:
    """Under torchrun, one process speaks for all."""
    return os.environ.get("RANK", "0") == "0"


def show_saved(out: Path, history: Sequence[Any]) -> None:
    from nlgtool.reports.terminal import say

    if not history:
        say(f"Saved {out}.")
        return
    best = next((entry for entry in reversed(history) if entry.best), history[-1])
    if is_leader():
        say(f"Saved {out}, with the weights of step {best.step:,} (validation loss {best.valid_loss:.3f}).")
