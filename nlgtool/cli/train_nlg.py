from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import show_saved, watch
from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL

_DECODERS = "confident (the default), pointer, seq2seq, multitask, cascade, sc-lstm or transformer."


def train_nlg(
    training: shared.Training,
    data: shared.Data = DEFAULT_DATA,
    out: shared.NewModel = DEFAULT_MODEL,
    decoder: Annotated[str | None, option("Model", _DECODERS)] = None,
    encoder: Annotated[
        str | None, option("Model", "transformer (the default), lstm, field-gated or bert.")
    ] = None,
    copy: Annotated[bool | None, option("Model", "Copy tokens from the record.")] = None,
    confidence: Annotated[bool | None, option("Model", "Add the confident decoder's parts.")] = None,
    init: Annotated[Path | None, option("Model", "Start from this language model or generator.")] = None,
    pretrained: Annotated[
        str | None, option("Model", "Start from this checkpoint: a hub name or a folder.")
    ] = None,
    grounding: shared.Grounding = None,
    fraction: shared.Fraction = None,
) -> None:
    """Train a generator on a data folder of records."""
    arguments = training.arguments(
        decoder=decoder,
        encoder=encoder,
        copy=copy,
        confidence=confidence,
        grounding=grounding,
        fraction=fraction,
    )
    show_saved(out, watch(nlgtool.train_nlg, data, out, init=init, pretrained=pretrained, **arguments))
