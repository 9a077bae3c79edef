from pathlib import Path
from typing import Annotated

import typer

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option, with_groups
from nlgtool.cli.showing import Layout, print_json, show_scores, systems_named
from nlgtool.observer import counted

app = typer.Typer(help="Have people rate texts, blind.", no_args_is_help=True)
_FOLDER = Path("ratings")
_PROTOCOLS = "tian (faithfulness, coverage, fluency) or yoshino (informativeness, naturalness)."


@app.command()
@with_groups
def export(
    reading: shared.ReadFlags,
    outputs: Annotated[list[Path], option(None, "A system's texts. May be repeated.")],
    references: Annotated[Path, option(None, "The records.")],
    out: Annotated[Path, option(None, "The folder to make.")] = _FOLDER,
    protocol: Annotated[str, option(None, _PROTOCOLS)] = "tian",
    sample: Annotated[int, option(None, "Records to rate.")] = 100,
    raters: Annotated[int | None, option(None, "Sheets to write. The default is the paper's number.")] = None,
    seed: Annotated[int, option(None, "The random seed.")] = 1,
    xlsx: Annotated[bool, option(None, "Write workbooks instead of CSV.", "--xlsx")] = False,
    overwrite: shared.Overwrite = False,
    output_column: shared.OutputColumn = None,
    split: shared.SplitName = None,
    lang: shared.Lang = None,
) -> None:
    """Write a shuffled sheet for each rater, with no sign of which system wrote what."""
    from nlgtool.reports.terminal import say

    sheets = nlgtool.export_ratings(
        systems_named(outputs),
        references,
        out,
        protocol=protocol,
        sample=sample,
        raters=raters,
        seed=seed,
        xlsx=xlsx,
        read=reading.options(split, lang),
        output_column=output_column,
        overwrite=overwrite,
    )
    wrote = counted(len(sheets), "sheet")
    say(f"Wrote {wrote} to {out}. Send each with instructions.txt, and keep key.json back.")


@app.command()
@with_groups
def score(
    layout: Layout,
    folder: Annotated[Path, typer.Argument(help="The folder that `ratings export` made.")] = _FOLDER,
    sheets: Annotated[list[Path] | None, typer.Argument(help="Filled sheets, if they are not in it.")] = None,
    encoding: shared.FileEncoding = None,
) -> None:
    """Give each system's means with intervals and paired tests, and the raters' agreement."""
    from nlgtool.reports.terminal import say

    ratings = nlgtool.score_ratings(folder, sheets or (), encoding=encoding)
    if layout.json:
        rest = {"agreement": ratings.agreement, "answered": ratings.answered, "asked": ratings.asked}
        print_json(
            {"system": s.system, **s.scores, "intervals": s.intervals, "p_values": s.p_values, **rest}
            for s in ratings.systems
        )
        return
    show_scores(ratings.systems, layout)
    alphas = (
        f"{name} {'undefined' if alpha is None else f'{alpha:.2f}'}"
        for name, alpha in ratings.agreement.items()
    )
    say(f"Agreement (Krippendorff's alpha): {', '.join(alphas)}.")
    style = "yellow" if ratings.answered < ratings.asked else ""
    say(f"Answers so far: {ratings.answered:,} of {ratings.asked:,}.", style)
