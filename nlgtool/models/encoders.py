"""Encoders: a record's embedded tokens in, a state for each position out."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from nlgtool.config import ModelSettings
from nlgtool.encoding.codec import Codec
from nlgtool.errors import UserError, unknown
from nlgtool.models.cells import CellState, lstm_update
from nlgtool.models.checkpoints import Builder, positions, take_table
from nlgtool.runtime.kernels import IMPOSSIBLE, dropout
from nlgtool.runtime.products import Linear

_HEADS = 4
_LONG_RECORD = 256


class Embedded(NamedTuple):
    states_BSH: Tensor  # Words, fields and positions together.
    fields_BSH: Tensor  # Fields and positions alone.
    real_BS: Tensor
    source_BSC: Tensor


class TransformerEncoder(nn.Module):
    """Self-attention with no absolute positions, so the order of a record's fields does not matter."""

    def __init__(self, settings: ModelSettings):
        super().__init__()
        if settings.width % _HEADS:
            raise UserError(f"the transformer encoder needs a width that is a multiple of {_HEADS}.")
        self.layers = nn.ModuleList(_EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, record: Embedded) -> Tensor:
        states_BSH = record.states_BSH
        for layer in self.layers:
            states_BSH = layer(states_BSH, record.real_BS)
        return self.norm(states_BSH)


class _EncoderLayer(nn.Module):
    def __init__(self, settings: ModelSettings):
        super().__init__()
        width = settings.width
        self.rate = settings.dropout
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value = Linear(width, 3 * width, bias=False)
        self.merge = Linear(width, width)
        self.feed_forward = nn.Sequential(Linear(width, width), nn.ReLU(inplace=True), Linear(width, width))

    def forward(self, states_BSH: Tensor, real_BS: Tensor) -> Tensor:
        projected = self.query_key_value(self.attention_norm(states_BSH))
        query, key, value = projected.unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        # The fused kernel needs no square of scores.
        if real_BS.size(1) > _LONG_RECORD or torch.is_inference_mode_enabled():
            attended = F.scaled_dot_product_attention(query, key, value, real_BS[:, None, None])
        else:  # At the usual lengths, its backward pass is several times slower than this.
            scores = query @ key.mT * query.size(-1) ** -0.5
            attended = scores.masked_fill(~real_BS[:, None, None], IMPOSSIBLE).softmax(-1) @ value
        states_BSH = states_BSH + dropout(
            self.merge(attended.transpose(1, 2).flatten(2)), self.rate, self.training
        )
        return states_BSH + dropout(
            self.feed_forward(self.feed_forward_norm(states_BSH)), self.rate, self.training
        )


class LstmEncoder(nn.Module):
    """The bidirectional LSTM of the pointer-generator."""

    def __init__(self, settings: ModelSettings):
        super().__init__()
        width = settings.width
        self.lstm = nn.LSTM(width, width // 2, settings.encoder_layers, batch_first=True, bidirectional=True)

    def forward(self, record: Embedded) -> Tensor:
        states_BSH, real_BS = record.states_BSH, record.real_BS
        packed = pack_padded_sequence(
            states_BSH, real_BS.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        return pad_packed_sequence(self.lstm(packed)[0], batch_first=True, total_length=real_BS.size(1))[0]


class FieldGatedEncoder(nn.Module):
    """An LSTM whose cell also takes a gated field term: c_t = f c_t-1 + i ĉ + l ẑ (Liu et al., 2018)."""

    def __init__(self, settings: ModelSettings):
        super().__init__()
        width = settings.width
        self.from_word = Linear(width, 4 * width)
        self.from_hidden = Linear(width, 4 * width, bias=False)
        self.from_field = Linear(width, 2 * width)

    def forward(self, record: Embedded) -> Tensor:
        gate, term = self.from_field(record.fields_BSH).chunk(2, -1)
        from_fields = (gate.sigmoid() * term.tanh()).float()
        cell, states = CellState(*[torch.zeros_like(from_fields[:, 0])] * 2), []
        steps = zip(self.from_word(record.states_BSH).unbind(1), from_fields.unbind(1), strict=True)
        for from_word, from_field in steps:
            cell = lstm_update(from_word + self.from_hidden(cell.hidden), cell.memory, from_field)
            states.append(cell.hidden)
        return torch.stack(states, 1)


class BertEncoder(nn.Module):
    """A pretrained encoder. Its states are narrowed to the decoder's width, and our embeddings are added."""

    def __init__(self, settings: ModelSettings, codec: Codec, build: Builder):
        super().__init__()
        model = build("AutoModel")
        self.pretrained = model.get_encoder() if model.config.is_encoder_decoder else model
        self.pretrained.pooler = None
        self.pieces = take_table(self.pretrained, len(codec.vocabulary))
        self.narrow = Linear(self.pieces.table.size(1), settings.width)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, record: Embedded) -> Tensor:
        inputs_BSH = self.pieces.of_source(record.source_BSC)
        places = positions(self.pretrained, inputs_BSH)
        states_BSH = self.pretrained(inputs_embeds=inputs_BSH, attention_mask=record.real_BS, **places)[0]
        return self.norm(self.narrow(states_BSH) + record.states_BSH)


ENCODERS: dict[str, Callable[[ModelSettings], nn.Module]] = {
    "transformer": TransformerEncoder,
    "lstm": LstmEncoder,
    "field-gated": FieldGatedEncoder,
}


def build_encoder(settings: ModelSettings, codec: Codec, build: Builder | None) -> nn.Module:
    if build:
        return BertEncoder(settings, codec, build)
    if settings.encoder not in ENCODERS:
        raise unknown("encoder", settings.encoder, [*ENCODERS, "bert"])
    return ENCODERS[settings.encoder](settings)
