from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import Layout, show_scores

_SHOWN = 6


def demo(
    machine: shared.Machine,
    out: Annotated[Path | None, option(None, "Keep the corpus, model and outputs in this folder.")] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Run all four steps on a small made-up corpus, offline."""
    from nlgtool.reports.terminal import TerminalObserver, say, shaded, shading_legend, show_table

    with TerminalObserver() as observer:
        result = nlgtool.demo(out, overwrite=overwrite, hardware=machine.hardware, observer=observer)
    rows = (
        (record.describe(), shaded(output.text, output.tokens or ()), f"{output.confidence:.2f}")
        for record, output in zip(result.records, result.outputs[:_SHOWN], strict=False)
    )
    show_table(["record", "text", "confidence"], rows, numeric=False)
    say(shading_legend())
    show_scores([result.evaluation], Layout())
