from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.evaluate import show_scores
from nlgtool.cli.options import option
from nlgtool.config import Hardware

_SHOWN = 6


def demo(
    out: Annotated[Path | None, option(None, "Keep the corpus, model and outputs in this folder.")] = None,
    overwrite: shared.Overwrite = False,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Run all four steps on a small made-up corpus, offline."""
    from nlgtool.reports.terminal import TerminalObserver, say, shaded, shading_legend, show_table

    hardware = Hardware(device=device, precision=precision, threads=threads)
    with TerminalObserver() as observer:
        result = nlgtool.demo(out, overwrite=overwrite, hardware=hardware, observer=observer)
    rows = (
        (record.describe(), shaded(output.text, output.tokens or ()), f"{output.confidence:.2f}")
        for record, output in zip(result.records, result.outputs[:_SHOWN], strict=False)
    )
    show_table(["record", "text", "confidence"], rows, numeric=False)
    say(shading_legend())
    show_scores([result.evaluation])
