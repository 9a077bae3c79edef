"""The command line. Each command is a thin file that imports its workflow only when it runs."""

import sys
import warnings
from typing import Annotated

import typer

import nlgtool
from nlgtool.cli import (
    audit,
    demo,
    draft,
    evaluate,
    finetune,
    generate,
    lexicon,
    preprocess,
    presets,
    ratings,
    sweep,
    train_lm,
    train_nlg,
)
from nlgtool.cli.options import with_groups
from nlgtool.errors import UserError
from nlgtool.runtime.tuning import tune_process

_CLOSED_PIPE = 141  # As shells report a SIGPIPE.

app = typer.Typer(
    help="Turn records into text that says what the record says and nothing else.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    draft.draft,
    preprocess.preprocess,
    train_lm.train_lm,
    train_nlg.train_nlg,
    finetune.finetune,
    generate.generate,
    audit.audit,
    evaluate.evaluate,
    sweep.sweep,
    lexicon.lexicon,
    presets.presets,
):
    app.command()(with_groups(command))
app.add_typer(ratings.app, name="ratings")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nlgtool {nlgtool.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    tune_process()
    warnings.filterwarnings(
        "ignore", "Sparkline Group"
    )  # openpyxl says it will remove them, even in reading.
    try:
        app(prog_name="nlgtool")
    except SystemExit as stop:
        # Typer and Rich meet a closed pipe by exiting with 1, which is --strict's code.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
    except (UserError, OSError) as error:
        from nlgtool.reports.terminal import say

        # What was half written, such as a workbook, would fail again as it is collected.
        sys.unraisablehook = lambda _: None
        say(f"Error: {error}", "red")
        sys.exit(2)
