"""One recurrent layer, which runs over a whole sequence or one step with the same weights."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nlgtool.runtime.kernels import dropout, tanh
from nlgtool.runtime.lstm import beats_torch, lstm_recurrence
from nlgtool.runtime.products import linear, remembered, working_dtype


class CellState(NamedTuple):
    """Each is [B, K, H]. A GRU has no use for the memory, and hands it on."""

    hidden: Tensor
    memory: Tensor


def lstm_update(gates_BKG: Tensor, memory_BKH: Tensor, added_BKH: Tensor | None = None) -> CellState:
    """c = f c + i ĉ, with any term that a variant adds, and h = o tanh c. The gates are i, f, ĉ and o."""
    enter, forget, candidate, show = gates_BKG.float().chunk(4, -1)
    kept = forget.sigmoid() * memory_BKH
    memory = torch.addcmul(kept if added_BKH is None else kept + added_BKH, enter.sigmoid(), tanh(candidate))
    return CellState((show.sigmoid() * tanh(memory)).to(gates_BKG.dtype), memory)


class Lstm(nn.LSTM):
    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(self, inputs: int, width: int, recurrent_dropout: float = 0.0):
        super().__init__(inputs, width, batch_first=True)
        self.recurrent_dropout = recurrent_dropout

    def sequence(self, inputs_BTH: Tensor, start: CellState) -> tuple[Tensor, CellState]:
        """The hidden state after each input, and the last cell. `start` has one hypothesis a record."""
        # Dropping weights, not states, leaves the fast kernels usable (Merity et al., 2018).
        weight = self.weight_hh_l0
        if beats_torch(weight):
            dropped = dropout(weight.to(working_dtype(weight)), self.recurrent_dropout, self.training)
            gates_TBG = F.linear(
                inputs_BTH.transpose(0, 1).contiguous(), self.weight_ih_l0, self.bias_ih_l0 + self.bias_hh_l0
            )
            hidden_TBH, memory_BH = lstm_recurrence(
                gates_TBG, dropped, start.hidden[:, 0], start.memory[:, 0]
            )
            return hidden_TBH.transpose(0, 1), CellState(hidden_TBH[-1, :, None], memory_BH[:, None])
        arguments = (
            inputs_BTH,
            tuple(part.transpose(0, 1).to(inputs_BTH.dtype).contiguous() for part in start),
        )
        if self.recurrent_dropout and self.training:
            swapped = {"weight_hh_l0": dropout(weight, self.recurrent_dropout, True)}
            hidden_BTH, last = torch.func.functional_call(self, swapped, arguments)
        else:
            hidden_BTH, last = self(*arguments)
        return hidden_BTH, CellState(*(part.transpose(0, 1) for part in last))

    def gates_of(self, words_VH: Tensor) -> Tensor:
        """What each word of a table adds to the gates. A word's vector is scaled by the root of its width."""
        weight, bias, scale = self.weight_ih_l0, self.bias_ih_l0, words_VH.size(1) ** 0.5
        return remembered(bias, lambda: linear(words_VH * scale, weight, bias))

    def step(self, inputs_BKH: Tensor, cell: CellState) -> CellState:
        return self.recur(linear(inputs_BKH, self.weight_ih_l0, self.bias_ih_l0), cell)

    def recur(self, from_inputs_BKG: Tensor, cell: CellState) -> CellState:
        """A step whose inputs have met their weights already."""
        return lstm_update(
            linear(cell.hidden, self.weight_hh_l0, self.bias_hh_l0, from_inputs_BKG), cell.memory
        )


class Gru(nn.GRU):
    def __init__(self, inputs: int, width: int, recurrent_dropout: float = 0.0):
        super().__init__(inputs, width, batch_first=True)
        self.recurrent_dropout = recurrent_dropout  # Only an LSTM applies it.

    def sequence(self, inputs_BTH: Tensor, start: CellState) -> tuple[Tensor, CellState]:
        hidden_BTH, last = self(inputs_BTH.float(), start.hidden.transpose(0, 1).float().contiguous())
        return hidden_BTH, CellState(last.transpose(0, 1), start.memory)

    def step(self, inputs_BKH: Tensor, cell: CellState) -> CellState:
        hidden = torch.gru_cell(
            inputs_BKH.flatten(0, 1).float(), cell.hidden.flatten(0, 1).float(), *self.all_weights[0]
        )
        return CellState(hidden.view(cell.hidden.shape), cell.memory)


CELLS: dict[str, type[Lstm] | type[Gru]] = {"lstm": Lstm, "gru": Gru}
