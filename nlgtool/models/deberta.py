"""A DeBERTa classifier's forward pass, for inference only (He et al., 2021, section 3.1).

The library's own spends most of its time on scores for distances that no short input has.
B is the batch, L the length, H the heads, D the width, E a head's width, and R = 2L the distances.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.runtime.products import USUAL_ROWS, Packed


def is_supported(config: Any) -> bool:
    """Version 3 is, in all its sizes and languages."""
    return (
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and config.relative_attention
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
        and config.hidden_act == "gelu"
    )


class Deberta:
    @torch.no_grad()
    def __init__(self, model: Any, dtype: torch.dtype, longest: int):
        encoder = model.deberta.encoder
        self._embed, self._pool, self._classify = model.deberta.embeddings, model.pooler, model.classifier
        self._dtype, positions = dtype, encoder.get_rel_embedding()
        buckets = encoder.get_rel_pos(positions.new_empty(1, longest + 1, 1))[0]
        # A row for each distance of a query from its key, from -longest to longest.
        distances = torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + len(positions) // 2
        positions = positions[distances.clamp(0, len(positions) - 1)]
        self._layers = [_Layer(layer, positions, dtype) for layer in encoder.layer]

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, **others: Tensor) -> Tensor:
        """The logits."""
        hidden_BLD = self._embed(input_ids, mask=attention_mask, **others).to(self._dtype)
        padding_B1L = attention_mask[:, None].to(self._dtype).log()
        for layer in self._layers:
            hidden_BLD = layer(hidden_BLD, padding_B1L, only_first=layer is self._layers[-1])
        return self._classify(self._pool(hidden_BLD.float()))


class _Layer:
    def __init__(self, layer: Any, positions: Tensor, dtype: torch.dtype):
        def packed(*parts: nn.Linear) -> Packed:
            weight, bias = torch.cat([one.weight for one in parts]), torch.cat([one.bias for one in parts])
            return Packed(weight.to(dtype), USUAL_ROWS, bias.to(dtype))

        def table(projection: nn.Linear) -> Tensor:
            by_head = projection(positions).unflatten(-1, (self._heads, -1)).transpose(0, 1)
            return (self._scale * by_head).to(dtype).contiguous()

        own = layer.attention.self
        self._heads, self._scale = own.num_attention_heads, (3 * own.attention_head_size) ** -0.5
        self._project = packed(own.query_proj, own.key_proj, own.value_proj)
        self._position_keys, self._position_queries = table(own.key_proj).flip(1), table(own.query_proj)
        self._merge, self._widen = packed(layer.attention.output.dense), packed(layer.intermediate.dense)
        self._narrow = packed(layer.output.dense)
        self._norms = layer.attention.output.LayerNorm.to(dtype), layer.output.LayerNorm.to(dtype)

    def __call__(self, hidden_BLD: Tensor, padding_B1L: Tensor, only_first: bool) -> Tensor:
        attended_BLD = self._attend(hidden_BLD, padding_B1L)
        if only_first:  # The classifier reads no other token.
            hidden_BLD, attended_BLD = hidden_BLD[:, :1].contiguous(), attended_BLD[:, :1].contiguous()
        hidden_BLD = self._norms[0](self._merge(attended_BLD, hidden_BLD))
        return self._norms[1](self._narrow(F.gelu(self._widen(hidden_BLD)), hidden_BLD))

    def _attend(self, hidden_BLD: Tensor, padding_B1L: Tensor) -> Tensor:
        projected = self._project(hidden_BLD).unflatten(-1, (3, self._heads, -1))
        query_HBLE, key_HBLE, value_HBLE = projected.permute(2, 3, 0, 1, 4).contiguous()
        bias_HBLL = _by_distance(query_HBLE, self._position_keys) + padding_B1L
        # In bf16, a copy and a sum are far faster than one sum with a transposed term.
        bias_HBLL += _by_distance(key_HBLE, self._position_queries).mT.contiguous()
        scores = bias_HBLL.flatten(0, 1)
        scores.baddbmm_(query_HBLE.flatten(0, 1), key_HBLE.flatten(0, 1).mT, alpha=self._scale)
        attended_HBLE = (scores.softmax(-1) @ value_HBLE.flatten(0, 1)).view_as(value_HBLE)
        return attended_HBLE.permute(1, 2, 0, 3).flatten(2)


def _by_distance(tokens_HBLE: Tensor, table: Tensor) -> Tensor:
    """Token i's product with the table's row for j - i, for each j. A skewed view saves gathering them."""
    heads, batch, length, _ = tokens_HBLE.shape
    rows_HRE = table.narrow(1, table.size(1) // 2 - length, 2 * length)
    products = torch.bmm(tokens_HBLE.flatten(1, 2), rows_HRE.mT)
    strides = (products.stride(0), 2 * length * length, 2 * length - 1, 1)
    return products.as_strided((heads, batch, length, length), strides, length)
