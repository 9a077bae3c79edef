"""The recurrent core that language models and generators share: words and tags in, hidden states out."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from nlgtool.config import ModelSettings
from nlgtool.models.cells import CELLS, CellState, Gru, Lstm
from nlgtool.models.interface import Carried, Supplied
from nlgtool.models.tags import TagLayer
from nlgtool.runtime.kernels import steady_dropout
from nlgtool.runtime.products import Linear, packing


class Core(nn.Module):
    """Equations 8 and 13: hx_i = LSTM([emb x_i-1; hz_i]), with no hz_i in a plain model.

    Context comes last in the input, so that a language model's weights are a generator's leading columns.
    """

    def __init__(self, settings: ModelSettings, words: int = 0, tags: int = 0, context: int = 0):
        super().__init__()
        self.width = settings.cell_width or settings.width
        self._inputs = settings.width
        self._rate = settings.dropout
        self.tags = None if settings.tags == "none" else TagLayer(settings, words, tags)
        cell = CELLS[settings.cell]
        inputs = settings.width + context + (settings.tag_width if self.tags else 0)
        self.lstm = cell(inputs, self.width, settings.recurrent_dropout)
        self.above = nn.ModuleList(
            cell(self.width, self.width, settings.recurrent_dropout) for _ in range(settings.layers - 1)
        )
        self.narrow = None if self.width == settings.width else Linear(self.width, settings.width)

    @property
    def lone_lstm(self) -> Lstm | None:
        """The one layer, if the core is nothing but an LSTM that reads words."""
        is_alone = not (self.tags or self.above or self.narrow) and self.lstm.input_size == self._inputs
        return self.lstm if is_alone and isinstance(self.lstm, Lstm) else None

    def set_dropout(self, between_layers: float, recurrent: float) -> None:
        self._rate = between_layers
        for _, layer in self._layers():
            layer.recurrent_dropout = recurrent

    def start(self, records: int) -> Carried:
        zeros = next(self.parameters()).new_zeros
        carried = {
            key: zeros(records, 1, layer.hidden_size) for name, layer in self._layers() for key in _keys(name)
        }
        if self.tags:
            carried |= {key: zeros(records, 1, self.tags.lstm.hidden_size) for key in _keys("tag_")}
            carried["tag_logits"] = zeros(records, 1, self.tags.head.out_features)
        return carried

    def step(
        self, inputs_BKH: Tensor, words_BK: Tensor, carried: Carried, supplied: Supplied | None = None
    ) -> tuple[Tensor, Carried]:
        """Read one word. The state that comes back holds the logits of the next tag."""
        hidden_BKH, carried = self._step(
            inputs_BKH, self._embedded_tags(words_BK, carried, supplied), carried
        )
        return self._narrowed(hidden_BKH), carried

    def sequence(
        self, inputs_BTH: Tensor, words_BT: Tensor, carried: Carried, supplied: Supplied | None = None
    ) -> tuple[Tensor, Tensor, Carried]:
        """The hidden states, the logits of each next tag (empty in a plain model), and the last state."""
        hidden, tag_logits, last = inputs_BTH, inputs_BTH[..., :0], {}
        if self.tags:
            tags_BT, own_rows = supplied or (torch.zeros_like(words_BT), len(words_BT))
            if own_rows:
                own = {name: part[:own_rows] for name, part in carried.items()}
                with packing({}):
                    chosen_BT = self._own_tags(self.tags, inputs_BTH[:own_rows], words_BT[:own_rows], own)
                tags_BT = torch.cat([chosen_BT, tags_BT[own_rows:]])
            embedded = self.tags.embed(tags_BT, _leading(own_rows, tags_BT))
            from_tags, cell = self.tags.lstm.sequence(embedded, _cell(carried, "tag_"))
            hidden, last = self._with_tags(inputs_BTH, from_tags), _named(cell, "tag_")
        for name, layer in self._layers():
            hidden, cell = layer.sequence(self._drop(hidden) if name else hidden, _cell(carried, name))
            last |= _named(cell, name)
        if self.tags:
            tag_logits = self.tags.head(from_tags if self.tags.is_cascade else hidden)
            last["tag_logits"] = tag_logits[:, -1:]
        return self._narrowed(hidden), tag_logits, last

    def _step(self, inputs_BKH: Tensor, tags_BKH: Tensor | None, carried: Carried) -> tuple[Tensor, Carried]:
        hidden, new = inputs_BKH, {}
        if self.tags and tags_BKH is not None:
            new = _named(self.tags.lstm.step(tags_BKH, _cell(carried, "tag_")), "tag_")
            hidden = self._with_tags(inputs_BKH, new["tag_hidden"])
        for name, layer in self._layers():
            new |= _named(
                cell := layer.step(self._drop(hidden) if name else hidden, _cell(carried, name)), name
            )
            hidden = cell.hidden
        if self.tags:
            new["tag_logits"] = self.tags.head(new["tag_hidden"] if self.tags.is_cascade else hidden)
        return hidden, new

    def _embedded_tags(self, words_BK: Tensor, carried: Carried, supplied: Supplied | None) -> Tensor | None:
        if not self.tags:
            return None
        own_BK = self.tags.choose(carried["tag_logits"], words_BK)
        if supplied is None:
            return self.tags.embed(own_BK, True)
        are_own = _leading(supplied.own_rows, own_BK)
        return self.tags.embed(own_BK.where(are_own, supplied.tags_BT), are_own)

    @torch.no_grad()
    def _own_tags(self, tags: TagLayer, inputs_BTH: Tensor, words_BT: Tensor, carried: Carried) -> Tensor:
        """Each tag hangs on the one before, so this is a step loop. A cascade needs only its tag layer."""
        chosen = []
        for inputs_B1H, words_B1 in zip(inputs_BTH.split(1, 1), words_BT.split(1, 1), strict=True):
            chosen.append(tags.choose(carried["tag_logits"], words_B1))
            embedded = tags.embed(chosen[-1], True)
            if tags.is_cascade:
                cell = tags.lstm.step(embedded, _cell(carried, "tag_"))
                carried = _named(cell, "tag_") | {"tag_logits": tags.head(cell.hidden)}
            else:
                _, carried = self._step(inputs_B1H, embedded, carried)
        return torch.cat(chosen, 1)

    def _with_tags(self, inputs: Tensor, from_tags: Tensor) -> Tensor:
        words, context = inputs[..., : self._inputs], inputs[..., self._inputs :]
        return torch.cat([words, from_tags.to(inputs.dtype), context], -1)

    def _layers(self) -> Iterator[tuple[str, Lstm | Gru]]:
        yield "", self.lstm
        yield from ((f"{depth}_", layer) for depth, layer in enumerate(self.above, 2))  # type: ignore[misc]

    def _narrowed(self, hidden: Tensor) -> Tensor:
        return self.narrow(self._drop(hidden)) if self.narrow else hidden

    def _drop(self, values: Tensor) -> Tensor:
        return steady_dropout(values, self._rate, self.training)


def _keys(layer: str) -> tuple[str, str]:
    return f"{layer}hidden", f"{layer}memory"


def _cell(carried: Carried, layer: str) -> CellState:
    return CellState(carried[f"{layer}hidden"], carried[f"{layer}memory"])


def _named(cell: CellState, layer: str) -> Carried:
    return dict(zip(_keys(layer), cell, strict=True))


def _leading(rows: int, like_BN: Tensor) -> Tensor:
    return torch.arange(len(like_BN), device=like_BN.device)[:, None] < rows
