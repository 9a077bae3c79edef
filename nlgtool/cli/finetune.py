from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import show_saved, watch
from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL


def finetune(
    training: shared.Training,
    reading: shared.ReadFlags,
    out: shared.NewModel,
    model: Annotated[Path, option(None, "The language model or generator to start from.")] = DEFAULT_MODEL,
    data: Annotated[
        Path, option(None, "A data folder, or a file of records or running text.")
    ] = DEFAULT_DATA,
    valid: Annotated[Path | None, option(None, "Beside a file: another, for validation.")] = None,
    from_scratch: Annotated[
        bool, option(None, "Take only the model's vocabulary and settings.", "--from-scratch")
    ] = False,
    tagger_model: shared.TaggerModel = None,
    grounding: shared.Grounding = None,
    fraction: shared.Fraction = None,
    lang: shared.Lang = None,
) -> None:
    """Train a model further on new data, adding its new words and fields."""
    arguments = training.arguments(
        valid=valid,
        from_scratch=from_scratch,
        tagger_model=tagger_model,
        grounding=grounding,
        fraction=fraction,
    )
    show_saved(out, watch(nlgtool.finetune, model, data, out, read=reading.options(lang=lang), **arguments))
