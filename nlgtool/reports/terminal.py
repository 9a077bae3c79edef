"""Tables, coloured texts and progress. Users' text is never read as markup or as control codes."""

import time
from collections.abc import Iterable, Sequence
from typing import Self

import regex
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from nlgtool.data.outputs import TokenTrace
from nlgtool.observer import Observer, Validation

_CONTROL = regex.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REDRAW_SECONDS = 0.5
_SHADES = ((0.8, "green"), (0.4, "yellow"), (0.0, "red"))


def plain(text: str, style: str = "") -> Text:
    """Control characters are replaced one for one, so offsets still hold."""
    return Text(_CONTROL.sub("\ufffd", text), style)


def say(message: str | Text, style: str = "") -> None:
    """A note on standard error."""
    Console(stderr=True).print(plain(message, style) if isinstance(message, str) else message, soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str | Text]], numeric: bool = True) -> None:
    """A result on standard output. With `numeric`, all columns but the first are figures."""
    table = Table(box=box.SIMPLE_HEAD if numeric else box.HORIZONTALS, show_lines=not numeric, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(plain(name), justify="right" if numeric and index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    console = Console()
    Console(width=None if console.is_terminal or not numeric else 200).print(table)


def shaded(text: str, tokens: Sequence[TokenTrace]) -> Text:
    coloured = plain(text)
    for token in tokens:
        colour = next(colour for floor, colour in _SHADES if token.confidence >= floor)
        coloured.stylize(colour, token.start, token.end)
    return coloured


def shading_legend() -> Text:
    shades = (Text(f"{floor} or more", colour) for floor, colour in _SHADES)
    return Text("Confidence: ").append(Text(", ").join(shades))


class TerminalObserver(Observer):
    """Notes, a progress bar and validation samples, on standard error."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn())
        # Rich would redraw from a thread, and no worker is forked beside one.
        self._progress = Progress(
            *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
        )
        self._task: TaskID | None = None
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress.live.is_started:
            self._progress.stop()

    def note(self, message: str) -> None:
        self._print(message)

    def advanced(self, label: str, done: int, total: int | None) -> None:
        if self._task is None:
            self._task = self._progress.add_task(label, total=total)
            self._progress.start()
        self._progress.update(self._task, description=label, completed=done, total=total)
        if time.monotonic() - self._drawn_at >= _REDRAW_SECONDS:
            self._progress.refresh()
            self._drawn_at = time.monotonic()
        if done == total:
            self._progress.stop()
            self._progress.remove_task(self._task)
            self._task = None

    def stepped(self, step: int, last: int | None) -> None:
        self.advanced("steps", step, last)

    def validated(self, validation: Validation) -> None:
        self._print(
            f"step {validation.step:,}, epoch {validation.epoch:.1f}, {validation.seconds:.0f} s: "
            f"loss {validation.train_loss:.3f}, validation {validation.valid_loss:.3f}"
            f"{' (best)' if validation.best else ''}, {validation.tokens_per_second:,.0f} tokens/s",
            "bold",
        )
        for sample in validation.samples:
            self._print(f"  {sample.record[:150]}{'…' if len(sample.record) > 150 else ''}", "dim")
            self._print(f"    {sample.text}")

    def _print(self, message: str, style: str = "") -> None:
        self._progress.console.print(plain(message, style), soft_wrap=True)
