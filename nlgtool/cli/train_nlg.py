from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL, Hardware


def train_nlg(
    data: Annotated[Path, option(None, "The folder that `preprocess` made.")] = DEFAULT_DATA,
    out: Annotated[Path, option(None, "The model folder to make.")] = DEFAULT_MODEL,
    preset: shared.Preset = None,
    config: Annotated[Path | None, option(None, "A TOML file of settings.")] = None,
    assignments: shared.Assignments = None,
    resume: Annotated[bool, option(None, "Go on from the last checkpoint.", "--resume")] = False,
    overwrite: shared.Overwrite = False,
    decoder: Annotated[str | None, option("Model", "confident (the default), pointer or seq2seq.")] = None,
    encoder: Annotated[str | None, option("Model", "transformer (the default) or lstm.")] = None,
    copy: Annotated[bool | None, option("Model", "Copy tokens from the record.")] = None,
    confidence: Annotated[bool | None, option("Model", "Add the confident decoder's parts.")] = None,
    grounding: shared.Grounding = None,
    epochs: Annotated[float | None, option("Training", "Passes over the data.")] = None,
    max_steps: Annotated[int | None, option("Training", "Updates of the weights.")] = None,
    max_minutes: Annotated[float | None, option("Training", "Fit the schedule into this time.")] = None,
    batch_size: Annotated[int | None, option("Training", "Pairs in a step.")] = None,
    fraction: Annotated[float | None, option("Training", "Use this share of the records.")] = None,
    max_records: Annotated[int | None, option("Training", "Use at most this many records.")] = None,
    seed: Annotated[int | None, option("Training", "The random seed.")] = None,
    device: shared.Device = "auto",
    precision: shared.Precision = "auto",
    threads: shared.Threads = None,
) -> None:
    """Train a generator on a data folder."""
    from nlgtool.reports.terminal import TerminalObserver, say

    settings = shared.settings_from(
        assignments,
        decoder=decoder,
        encoder=encoder,
        copy=copy,
        confidence=confidence,
        grounding=grounding,
        epochs=epochs,
        max_steps=max_steps,
        max_minutes=max_minutes,
        batch_size=batch_size,
        fraction=fraction,
        max_records=max_records,
        seed=seed,
    )
    try:
        with TerminalObserver() as observer:
            history = nlgtool.train_nlg(
                data,
                out,
                preset=preset,
                config=config,
                hardware=Hardware(device=device, precision=precision, threads=threads),
                resume=resume,
                overwrite=overwrite,
                observer=observer,
                **settings,
            )
    except KeyboardInterrupt:
        say("Interrupted. Run the same command with --resume to go on.")
        raise
    best = next((entry for entry in reversed(history) if entry.best), history[-1])
    say(f"Saved {out}, with the weights of step {best.step:,} (validation loss {best.valid_loss:.3f}).")
