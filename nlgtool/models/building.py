"""From settings to a network, and starting one from another's weights."""

from typing import Any

import torch
from torch import Tensor

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import Codec
from nlgtool.errors import UserError
from nlgtool.folders import Content
from nlgtool.models.checkpoints import PieceTable, builder
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.models.language_model import LanguageModel
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.models.sc_lstm import ScLstm
from nlgtool.models.transformer import TransformerGenerator

Network = GeneratorNetwork[Any] | LanguageModel
# The settings that decide what a weight means. A model that starts from another must keep them.
CORE_SHAPE = (
    "architecture",
    "cell",
    "width",
    "cell_width",
    "layers",
    "tied",
    "tags",
    "tag_width",
    "base_width",
)
_NEW_WORD_SHARE = 0.25  # A word that a model has never met starts as likely as its words at this quantile.


def needs_checkpoint(settings: ModelSettings) -> bool:
    has_bert = settings.architecture == "recurrent" and settings.encoder == "bert"
    return has_bert or settings.architecture == "transformer"


def build_network(
    content: Content, settings: ModelSettings, codec: Codec, pretrained: str | None = None
) -> Network:
    """`pretrained` names the checkpoint whose weights to start from, if the codec has one."""
    if content == "text":
        return LanguageModel(settings, codec)
    if settings.architecture != "recurrent" and (settings.confidence or settings.tags != "none"):
        raise UserError(f"--decoder {settings.architecture} has neither confidence nor tags.")
    if settings.architecture == "sc-lstm":
        if settings.copy:
            raise UserError("--decoder sc-lstm cannot copy. It fills values in afterwards.")
        return ScLstm(settings, codec)
    build = builder(codec.checkpoint, pretrained) if codec.checkpoint else None
    network: Network
    if build and settings.architecture == "transformer":
        network = TransformerGenerator(settings, codec, build)
    else:
        network = RecurrentGenerator(settings, codec, build)
    if pretrained:
        _spell(network, codec, first=0)
    return network


@torch.no_grad()
def transplant(old: Network, new: Network, codec: Codec) -> None:
    """Start `new` from `old`. Words, fields, tags and context are only ever appended, so old weights lead."""
    weights, known = new.state_dict(), len(old.bias)
    new.bias.fill_(old.bias.quantile(_NEW_WORD_SHARE))
    for name, values in old.state_dict().items():
        if name in weights:
            if name.startswith("core.lstm.weight_ih"):  # Context has no say until it has been learned.
                weights[name].zero_()
            shared = tuple(slice(min(sizes)) for sizes in zip(values.shape, weights[name].shape, strict=True))
            weights[name][shared] = values[shared]
    if isinstance(old, LanguageModel) and isinstance(new, RecurrentGenerator):
        width = new.settings.width  # Their inputs differ in scale.
        weights["core.lstm.weight_ih_l0"][:, :width] *= old.input_scale / width**0.5
    if (tags := weights.get("core.tags.embedding.weight")) is not None:
        _share_tag_rows(tags, old.settings, new.settings)
    new.load_state_dict(weights)
    _spell(new, codec, known)


def _share_tag_rows(embedding: Tensor, old: ModelSettings, new: ModelSettings) -> None:
    """Odd rows are for a model's own tags, if it tells them from a tagger's."""
    if new.mixes_tags and not old.mixes_tags:
        embedding[1::2] = embedding[::2]
    elif old.mixes_tags and new.own_tags == 1:
        embedding[::2] = embedding[1::2]


def _spell(network: Network, codec: Codec, first: int) -> None:
    for module in network.modules():
        if isinstance(module, PieceTable):
            module.spell(codec, first)
