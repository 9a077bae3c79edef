from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.cli.showing import show_saved, watch
from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL


def train_lm(
    training: shared.Training,
    data: shared.Data = DEFAULT_DATA,
    out: shared.NewModel = DEFAULT_MODEL,
    decoder: Annotated[str | None, option("Model", "lstm (the default), multitask or cascade.")] = None,
    tag_weight: Annotated[
        float | None, option("Model", "λ, the weight of the tags' loss.", "--tag-weight", "--lambda")
    ] = None,
    fraction: shared.Fraction = None,
) -> None:
    """Train a language model on a data folder of running text."""
    arguments = training.arguments(decoder=decoder, tag_weight=tag_weight, fraction=fraction)
    show_saved(out, watch(nlgtool.train_lm, data, out, **arguments))
