"""Encoders: a record's embedded tokens in, a state for each position out."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from nlgtool.config import ModelSettings
from nlgtool.models.interface import IMPOSSIBLE
from nlgtool.runtime.kernels import dropout

_HEADS = 4


class TransformerEncoder(nn.Module):
    """Self-attention with no absolute positions, so the order of a record's fields does not matter."""

    def __init__(self, settings: ModelSettings):
        super().__init__()
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.encoder_layers))
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, states_BSH: Tensor, real_BS: Tensor) -> Tensor:
        for layer in self.layers:
            states_BSH = layer(states_BSH, real_BS)
        return self.norm(states_BSH)  # type: ignore[no-any-return]


class _Layer(nn.Module):
    def __init__(self, settings: ModelSettings):
        super().__init__()
        width = settings.width
        self.rate = settings.dropout
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value, self.merge = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, states_BSH: Tensor, real_BS: Tensor) -> Tensor:
        projected = self.query_key_value(self.attention_norm(states_BSH))
        query, key, value = projected.unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Written out, since at these lengths the fused kernel's backward pass is several times slower.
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

    def forward(self, states_BSH: Tensor, real_BS: Tensor) -> Tensor:
        packed = pack_padded_sequence(
            states_BSH, real_BS.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        return pad_packed_sequence(self.lstm(packed)[0], batch_first=True, total_length=real_BS.size(1))[0]


ENCODERS: dict[str, Callable[[ModelSettings], nn.Module]] = {
    "transformer": TransformerEncoder,
    "lstm": LstmEncoder,
}
