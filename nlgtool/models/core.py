"""The recurrent core, which runs over a whole sequence or one step with the same weights."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Cell(NamedTuple):
    hidden: Tensor
    memory: Tensor


class Core(nn.Module):
    def __init__(self, inputs: int, width: int):
        super().__init__()
        self.width = width
        self.lstm = nn.LSTM(inputs, width, batch_first=True)

    def sequence(self, inputs_BTH: Tensor, start: Cell) -> Tensor:
        """The hidden state after each input. `start` has one hypothesis for each record."""
        state = tuple(part.transpose(0, 1).to(inputs_BTH.dtype).contiguous() for part in start)
        return self.lstm(inputs_BTH, state)[0]  # type: ignore[no-any-return]

    def step(self, inputs_BKH: Tensor, cell: Cell) -> Cell:
        from_input, from_hidden, input_bias, hidden_bias = self.lstm.all_weights[0]
        gates = F.linear(inputs_BKH, from_input, input_bias) + F.linear(cell.hidden, from_hidden, hidden_bias)
        enter, forget, candidate, show = gates.chunk(4, -1)
        memory = torch.addcmul(forget.sigmoid() * cell.memory, enter.sigmoid(), candidate.tanh())
        return Cell(show.sigmoid() * memory.tanh(), memory)
