from pathlib import Path
from typing import Annotated

import typer

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import is_leader, watch
from nlgtool.config import DEFAULT_DATA


def sweep(
    training: shared.Training,
    model: Annotated[list[Path], option(None, "A model to fine-tune. May be repeated.")],
    out: Annotated[Path, option(None, "The folder for the models, scores and plot.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True)] = None,  # Fractions parted by spaces.
    data: shared.Data = DEFAULT_DATA,
    fractions: Annotated[
        list[str] | None, option(None, "Shares of the training set. The default is 0.01,0.1,1.")
    ] = None,
    baseline: Annotated[bool, option(None, "Also train each model from scratch.", "--baseline")] = False,
    split: Annotated[
        str | None, option(None, "The split to score: test if there is one, or else valid.")
    ] = None,
) -> None:
    """Fine-tune several models on growing shares of the data, and plot their scores."""
    from nlgtool.reports.tables import figure
    from nlgtool.reports.terminal import say, show_table

    given = ",".join([*(fractions or ["0.01,0.1,1"]), *(more or ())])
    try:
        shares = [float(part) for part in given.replace(",", " ").split()]
    except ValueError as error:
        raise nlgtool.UserError(f"--fractions takes shares such as 0.01,0.1,1, not '{given}'.") from error
    points = watch(
        nlgtool.sweep, model, data, shares, out, baseline=baseline, split=split, **training.arguments()
    )
    if is_leader():
        names = list(dict.fromkeys(name for point in points for name in point.scores))
        rows = (
            [
                f"{p.model}, from scratch" if p.from_scratch else p.model,
                f"{p.fraction:g}",
                *(figure(n, p.scores[n]) if n in p.scores else "" for n in names),
            ]
            for p in points
        )
        show_table(["model", "fraction", *names], rows)
        say(f"The plot is {out / 'sweep.png'}.")
