"""What each token adds to an LSTM's gates, worked out before a search.

The decoder's input is a word's vector plus the record's states where that word stands. Neither changes from
step to step, so a lookup replaces a quarter of the search's products.
"""

from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.models.cells import Lstm
from nlgtool.models.interface import of_records
from nlgtool.runtime.products import linear


class InputGates(NamedTuple):
    from_words_VG: Tensor
    from_records_NG: Tensor  # A row of zeros, and then one for each position of each record.
    rows_BS: Tensor

    @classmethod
    def of(cls, layer: Lstm, words_VH: Tensor, copied_BSH: Tensor) -> Self:
        weight, (records, length, _) = layer.weight_ih_l0, copied_BSH.shape
        rows_BS = torch.arange(1, records * length + 1, device=weight.device).view(records, length)
        from_records_NG = linear(F.pad(copied_BSH.flatten(0, 1), (0, 0, 1, 0)), weight)
        return cls(layer.gates_of(words_VH), from_records_NG, rows_BS)

    def select(self, records: Tensor | None) -> Self:
        return type(self)(self.from_words_VG, self.from_records_NG, *of_records([self.rows_BS], records))

    def at(self, words_BK: Tensor, in_record_BKS: Tensor) -> Tensor:
        rows_BK = (in_record_BKS * self.rows_BS[:, None]).amax(-1)
        return F.embedding(words_BK, self.from_words_VG).add_(F.embedding(rows_BK, self.from_records_NG))
