"""Refusing a flag that would change nothing.

A preset, a config and the widths of parts may serve several models in a comparison, so they are let be.
"""

from collections.abc import Mapping
from typing import Any

from nlgtool.config import SECTION_OF, Settings
from nlgtool.errors import UserError
from nlgtool.folders import Content

_FOR_RECORDS = ("grounding", "repair", "constrain", "placeholders", "hide_values", "recombine")
_FOR_WRITING = ("consensus", "rerank", "threshold", "writer", "variants", "max_characters")
_FOR_TEXT = ("tied", "input_dropout", "word_dropout", "window", "sampled_words", "full_dropout_epochs")
_FOR_RECURRENT = ("encoder", "encoder_layers", "attention", "read_copied", "mixer", "input_feeding")
_FOR_TAGS = ("tag_weight", "own_tags")
_FOR_CONFIDENCE = ("skip", "skip_after", "samples", "score_function", "calibration_share")


def refuse_idle(reason: str, flags: Mapping[str, Any], *names: str) -> None:
    """Refuse any of `names`, or without those any flag at all, that was given."""
    for key, value in flags.items():
        name = key.replace("-", "_").rpartition(".")[2]
        if value is not None and (name in names or not names):
            raise UserError(f"'{name}' has no effect {reason}. Leave it out.")


def check_content_flags(flags: Mapping[str, Any], content: Content) -> None:
    if content == "text":
        refuse_idle(
            "on running text", flags, *_FOR_RECORDS, *_FOR_WRITING, *_FOR_RECURRENT, "copy", "confidence"
        )
    else:
        refuse_idle("on records", flags, *_FOR_TEXT)


def check_preparing_flags(flags: Mapping[str, Any], content: Content, has_tags: bool) -> None:
    check_content_flags(flags, content)
    later = (
        name for name, section in SECTION_OF.items() if section != "text" and name not in ("repair", "tags")
    )
    refuse_idle("before training", flags, *later)
    if not has_tags:
        refuse_idle("without --tagger", flags, "tagset")


def check_training_flags(flags: Mapping[str, Any], settings: Settings, content: Content) -> None:
    check_content_flags(flags, content)
    model = settings.model
    if model.tags == "none":
        refuse_idle("unless the decoder is multitask or cascade", flags, *_FOR_TAGS)
    if model.architecture != "recurrent":
        refuse_idle(f"with --decoder {model.architecture}", flags, *_FOR_RECURRENT, "cell", "layers")
    if not model.confidence:
        refuse_idle("without the confident decoder", flags, *_FOR_CONFIDENCE)
    if model.architecture != "transformer" and model.encoder != "bert":
        refuse_idle("without a pretrained part", flags, "pretrained_rate")
    if settings.training.optimiser == "sgd":
        refuse_idle("with SGD", flags, "weight_decay")
