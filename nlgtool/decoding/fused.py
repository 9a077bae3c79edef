"""The usual generator's step on a CPU: a few matrix products, with compiled loops between them.

It proposes what `Stepwise` would. Importing it loads Numba, so it is imported only when it will be used.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nlgtool.decoding.search import Beams, Ending, Extensions, Floats
from nlgtool.encoding.arrays import Ids
from nlgtool.models.cells import Lstm
from nlgtool.models.recurrent import RecurrentGenerator, RecurrentState
from nlgtool.runtime import fused_step
from nlgtool.runtime.int8 import Int8
from nlgtool.runtime.kernels import IMPOSSIBLE
from nlgtool.runtime.products import USUAL_ROWS, Packed, working_dtype
from nlgtool.text.vocabulary import END, PAD

Array = NDArray[Any]
Mask = NDArray[np.bool_]


def _array(values: Tensor) -> Array:
    values = values.detach().contiguous()
    return (values.view(torch.int16) if values.dtype == torch.bfloat16 else values).numpy()


def _gates(values_NG: Tensor) -> Array:
    return _array(values_NG).reshape(len(values_NG), 4, -1)


def _product(weight: Tensor, bias: Tensor, in_int8: bool) -> Packed | Int8:
    dtype = working_dtype(weight)
    return Int8(weight, bias) if in_int8 else Packed(weight.to(dtype), USUAL_ROWS, bias.detach().to(dtype))


class _Layers:
    """The recurrent and output weights of the generator, or of its base language model."""

    def __init__(self, lstm: Lstm, words: nn.Embedding, bias_V: Tensor, shortlist_C: Ids, in_int8: bool):
        self.recurrent = _product(lstm.weight_hh_l0, lstm.bias_hh_l0, in_int8)
        self.from_words_V4H = _gates(lstm.gates_of(words.weight))
        self._logits = _product(words.weight[shortlist_C], bias_V[shortlist_C], in_int8)
        self._table = _array(words.weight), _array(bias_V)

    def output(self, inputs_NH: Tensor) -> tuple[Array, Array, Array, Array]:
        return _array(self._logits(inputs_NH)), _array(inputs_NH), *self._table


class FusedWeights:
    """A network's weights, laid out once for a precision and a shortlist."""

    def __init__(self, network: RecurrentGenerator, shortlist_V: Mask, in_int8: bool):
        assert network.mixer and network.gate and network.core.lone_lstm
        self.shortlist_V, self.shortlist_C = shortlist_V, shortlist_V.nonzero()[0]
        self.dtype = working_dtype(network.bias)
        self.main = _Layers(network.core.lone_lstm, network.words, network.bias, self.shortlist_C, in_int8)
        self.base, self.kappa = None, np.float32(0)
        if (base := network.base) and base.core.lone_lstm and network.kappa is not None:
            self.base = _Layers(base.core.lone_lstm, base.words, base.bias, self.shortlist_C, in_int8)
            self.kappa = np.float32(network.kappa.item())
        layers = (one for one in network.mixer if isinstance(one, nn.Linear))
        self.mixer = [_product(one.weight, one.bias, in_int8) for one in layers]
        self.gate = _array(network.gate.weight).reshape(2, -1), _array(network.gate.bias)[0]


class _Cells:
    """One LSTM's state for each hypothesis."""

    def __init__(self, layers: _Layers, hidden_B1H: Tensor, memory_B1H: Tensor, from_records_XG: Tensor):
        self._layers, self._from_records_X4H = layers, _gates(from_records_XG)
        self._hidden_NH = hidden_B1H[:, 0].to(from_records_XG.dtype)
        self._memory_NH = _array(memory_B1H[:, 0].float())

    def read(self, parents_N: Ids, words_N: Ids, rows_N: Ids) -> Tensor:
        before = _gates(self._layers.recurrent(self._hidden_NH)), self._memory_NH, parents_N
        shape = len(parents_N), self._memory_NH.shape[1]
        self._hidden_NH, self._memory_NH = self._hidden_NH.new_empty(shape), np.empty(shape, np.float32)
        inputs = self._layers.from_words_V4H, words_N, self._from_records_X4H, rows_N
        fused_step.update_cells(*before, *inputs, _array(self._hidden_NH), self._memory_NH)
        return self._hidden_NH


class _Columns:
    """What is scored for each record: the shortlist, its other words, and then its unknown tokens."""

    def __init__(self, weights: FusedWeights, scored_RV: Mask, allowed_RW: Mask, ids_RS: Ids, words_RS: Ids):
        (count, size), shortlist_C = scored_RV.shape, weights.shortlist_C
        records_R1 = np.arange(count)[:, None]
        is_own_RW = np.zeros_like(allowed_RW)
        is_own_RW[:, :size] = scored_RV
        is_own_RW[records_R1, ids_RS] = True
        is_own_RW[:, :size] &= ~weights.shortlist_V
        records, tokens = np.divmod(np.flatnonzero(is_own_RW), is_own_RW.shape[1])
        own_R = np.bincount(records, minlength=count)
        own_RE = np.full((count, own_R.max()), PAD)
        own_RE[np.arange(own_R.max()) < own_R[:, None]] = tokens
        words_RE = np.where(own_RE < size, own_RE, words_RS[records_R1, (own_RE - size).clip(0)])
        known_R = np.bincount(records[tokens < size], minlength=count)
        among_own_RS = ((own_RE[:, None] < ids_RS[..., None]) & (own_RE[:, None] != PAD)).sum(-1)
        is_listed_RS = np.pad(weights.shortlist_V, (0, 1))[ids_RS.clip(max=size)]
        of_places_RS = np.where(
            is_listed_RS, shortlist_C.searchsorted(ids_RS), len(shortlist_C) + among_own_RS
        )
        self.layout = words_RE, known_R, own_R, of_places_RS, (words_RS != PAD).sum(1)
        self.tokens_RW = np.concatenate([np.broadcast_to(shortlist_C, (count, len(shortlist_C))), own_RE], 1)
        own_allowed_RE = allowed_RW[records_R1, own_RE]
        self._allowed_RW = np.concatenate([allowed_RW.take(shortlist_C, 1), own_allowed_RE], 1)

    def allowed(self, ending: Ending) -> Mask:
        if ending == "may":
            return self._allowed_RW
        return self.tokens_RW == END if ending == "must" else self._allowed_RW & (self.tokens_RW != END)


class Fused:
    """A `Proposer` of each record's `count` likeliest allowed extensions."""

    def __init__(self, weights: FusedWeights, state: RecurrentState, allowed_RW: Mask, count: int):
        assert state.input_gates and state.scored_BV is not None
        self._weights, self._count, memory, carried = weights, count, state.memory, state.carried
        self._tokens = _array(memory.copy_ids_BS), _array(memory.words_BS)
        self._columns = _Columns(weights, _array(state.scored_BV), allowed_RW, *self._tokens)
        self._memory = _array(memory.keys_BSH), _array(memory.states_BSH), self._columns.layout[-1]
        from_records_XG = state.input_gates.from_records_NG
        self._cells = _Cells(weights.main, carried["hidden"], carried["memory"], from_records_XG)
        self._base_cells = weights.base and _Cells(
            weights.base,
            carried["base_hidden"],
            carried["base_memory"],
            from_records_XG.new_zeros(1, 4 * carried["base_hidden"].size(-1)),
        )
        self._parents_N = np.arange(len(allowed_RW))

    def propose(self, beams: Beams, ending: Ending) -> tuple[Extensions, Floats]:
        weights, records_B = self._weights, beams.records_B
        located_2N = np.empty((2, len(self._parents_N)), np.int64)
        fused_step.locate(beams.tokens_BKT[..., -1].copy(), records_B, *self._tokens, located_2N)
        words_N, rows_N = located_2N
        vector_NH, copying = self._attend(self._cells.read(self._parents_N, words_N, rows_N), records_B)
        layer = base_layer = weights.main.output(vector_NH)
        if weights.base and self._base_cells:
            base_layer = weights.base.output(self._base_cells.read(self._parents_N, words_N, rows_N * 0))
        scores_BN = np.full((len(records_B), self._count), IMPOSSIBLE)
        choices_2BN, free_BK = np.zeros((2, *scores_BN.shape), np.int64), beams.log_probs_BK.copy()
        layers, hypotheses = (layer, base_layer, weights.kappa), (beams.log_probs_BK, records_B)
        columns = self._columns.layout, self._columns.allowed(ending)
        fused_step.extend(*layers, *copying, *hypotheses, *columns, scores_BN, choices_2BN, free_BK)
        tokens_BN = self._columns.tokens_RW[records_B[:, None], choices_2BN[1]]
        return Extensions(choices_2BN[0], tokens_BN, scores_BN, np.zeros(scores_BN.shape)), free_BK

    def _attend(self, hidden_NH: Tensor, records_B: Ids) -> tuple[Tensor, tuple[Array, Array]]:
        """The input of the output layer, the chance of copying each position, and p_gen with Ã."""
        (rows, width), (inner, outer) = hidden_NH.shape, self._weights.mixer
        both_NG, sum_NH = hidden_NH.new_empty(rows, 2 * width), torch.empty_like(hidden_NH)
        copying = np.empty((rows, self._tokens[0].shape[1]), np.float32), np.empty((rows, 2), np.float32)
        vectors = _array(both_NG).reshape(rows, 2, width), _array(sum_NH)
        fused_step.attend(
            _array(hidden_NH), records_B, *self._memory, *self._weights.gate, *vectors, *copying
        )
        return outer(inner(both_NG).relu_(), sum_NH), copying

    def advance(self, beams: Beams, rows_B: Ids, parents_BK: Ids) -> None:
        self._parents_N = (rows_B[:, None] * beams.log_probs_BK.shape[1] + parents_BK).ravel()
