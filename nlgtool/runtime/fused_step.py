"""What lies between the matrix products of a decoder's step, as compiled loops.

Their plain twins are `RecurrentGenerator.step` and `decoding.proposals.Stepwise`. N counts hypotheses, K to a
record. `records_B` says which record of the whole batch, R, each group of K belongs to. A record's columns
are the shortlist's C, and then its own E.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlgtool.runtime.arithmetic import (
    ONE,
    TINY,
    ZERO,
    compiled,
    exp,
    f32,
    greater,
    inlined,
    log,
    read,
    rounded,
    sigmoid,
    tanh,
)

Array = NDArray[Any]
_LOWEST = f32(-1e30)
_RUN = 64


@compiled
def locate(tokens_BK: Array, records_B: Array, ids_RS: Array, words_RS: Array, out_2N: Array) -> None:
    """Each token as a word of the vocabulary, and its row among `InputGates.from_records_NG`."""
    beam, length = tokens_BK.shape[1], ids_RS.shape[1]
    for row in range(out_2N.shape[1]):
        token, record = tokens_BK[row // beam, row % beam], records_B[row // beam]
        out_2N[0, row], out_2N[1, row] = token, 0
        for place in range(length):
            if ids_RS[record, place] == token:
                out_2N[0, row], out_2N[1, row] = words_RS[record, place], 1 + record * length + place


@compiled
def update_cells(
    recurrent_M4H: Array,
    memory_MH: Array,
    parents_N: Array,
    from_words_V4H: Array,
    words_N: Array,
    from_records_X4H: Array,
    rows_N: Array,
    new_hidden_NH: Array,
    new_memory_NH: Array,
) -> None:
    """`lstm_update` of each hypothesis's parent, which is one of the last step's M."""
    for row in range(len(parents_N)):
        parent = parents_N[row]
        gates = recurrent_M4H[parent], from_words_V4H[words_N[row]], from_records_X4H[rows_N[row]]
        for unit in range(memory_MH.shape[1]):
            entering = sigmoid(_gate(gates, 0, unit)) * tanh(_gate(gates, 2, unit))
            new_memory_NH[row, unit] = sigmoid(_gate(gates, 1, unit)) * memory_MH[parent, unit] + entering
        for unit in range(memory_MH.shape[1]):
            hidden = sigmoid(_gate(gates, 3, unit)) * tanh(new_memory_NH[row, unit])
            new_hidden_NH[row, unit] = rounded(hidden, new_hidden_NH)


@inlined
def _gate(parts: tuple[Array, Array, Array], gate: int, unit: int) -> Any:
    return read(parts[0][gate, unit]) + read(parts[1][gate, unit]) + read(parts[2][gate, unit])


@compiled
def attend(
    hidden_NH: Array,
    records_B: Array,
    keys_RSH: Array,
    states_RSH: Array,
    lengths_R: Array,
    gate_2H: Array,
    gate_bias: Any,
    both_N2H: Array,
    sum_NH: Array,
    copied_NS: Array,
    shares_N2: Array,
) -> None:
    """The attention vector beside the hidden state and added to it, the chances of copying, p_gen and Ã."""
    beam, width = len(hidden_NH) // len(records_B), hidden_NH.shape[1]
    hidden_H, attention_H = np.empty(width, f32), np.empty(width, f32)
    for row in range(len(hidden_NH)):
        record = records_B[row // beam]
        weights_S = copied_NS[row, : lengths_R[record]]
        for unit in range(width):
            hidden_H[unit], attention_H[unit] = read(hidden_NH[row, unit]), ZERO
        for place in range(len(weights_S)):
            weights_S[place] = _dot(hidden_H, keys_RSH[record, place])
        scale = ONE / _exponentiate(weights_S, len(weights_S))
        for place in range(len(weights_S)):
            weight = weights_S[place] * scale
            for unit in range(width):
                attention_H[unit] += weight * read(states_RSH[record, place, unit])
        for unit in range(width):
            both_N2H[row, 0, unit] = rounded(attention_H[unit], both_N2H)
            both_N2H[row, 1, unit] = rounded(hidden_H[unit], both_N2H)
            sum_NH[row, unit] = rounded(attention_H[unit] + hidden_H[unit], sum_NH)
        logit = _dot(attention_H, gate_2H[0]) + _dot(hidden_H, gate_2H[1]) + gate_bias
        weights_S *= scale * sigmoid(-logit)
        hidden, attention = np.sqrt(_dot(hidden_H, hidden_H)), np.sqrt(_dot(attention_H, attention_H))
        shares_N2[row, 0] = sigmoid(logit)
        shares_N2[row, 1] = ONE - sigmoid(logit) * hidden / (attention + hidden + f32(1e-6))


@compiled
def extend(
    layer: tuple[Array, Array, Array, Array],
    base_layer: tuple[Array, Array, Array, Array],
    kappa: Any,
    copied_NS: Array,
    shares_N2: Array,
    so_far_BK: Array,
    records_B: Array,
    columns: tuple[Array, Array, Array, Array, Array],
    allowed_RW: Array,
    scores_BN: Array,
    choices_2BN: Array,
    free_BK: Array,
) -> None:
    """Each record's best extensions, by parent and column, and what each parent's own choice would score.

    A layer is its logits for the shortlist, its inputs, and its whole table and bias. `scores_BN` comes
    filled with the score of the impossible. With κ at 0 the base layer is not read.
    """
    own_words_RE, known_R, own_R, of_places_RS, lengths_R = columns
    beam, shortlist = so_far_BK.shape[1], layer[0].shape[1]
    room_2W = np.empty((2, allowed_RW.shape[1]), f32)
    for row in range(len(shares_N2)):
        group, parent = divmod(row, beam)
        if so_far_BK[group, parent] <= scores_BN[group, -1]:
            continue
        record = records_B[group]
        words_E, known = own_words_RE[record, : own_R[record]], shortlist + known_R[record]
        probs_W, base_W = room_2W[0, : shortlist + len(words_E)], room_2W[1, : shortlist + len(words_E)]
        _fill_logits(probs_W, layer, row, words_E)
        scale = shares_N2[row, 0] / _exponentiate(probs_W, known)
        probs_W[known:] = ZERO
        for place in range(lengths_R[record]):
            probs_W[of_places_RS[record, place]] += copied_NS[row, place] / scale
        if kappa:
            _fill_logits(base_W, base_layer, row, words_E)
            score = shares_N2[row, 1]
            base_scale = (ONE - score) / _exponentiate(base_W, known)
            scale = ONE / _calibrate(probs_W, base_W, score * scale, base_scale, kappa, scale)
        offset = so_far_BK[group, parent] + np.log(scale)
        free_BK[group, parent] = offset + np.log(_greatest(probs_W))
        _keep_best(probs_W, allowed_RW[record], offset, parent, scores_BN[group], choices_2BN[:, group])


@inlined
def _fill_logits(logits_W: Array, layer: tuple[Array, Array, Array, Array], row: int, words_E: Array) -> None:
    logits_NC, inputs_NH, table_VH, bias_V = layer
    for column in range(logits_NC.shape[1]):
        logits_W[column] = read(logits_NC[row, column])
    for place, word in enumerate(words_E):
        logits_W[logits_NC.shape[1] + place] = _dot(inputs_NH[row], table_VH[word]) + bias_V[word]


@inlined
def _exponentiate(values: Array, counted: int) -> Any:
    """A softmax in place, but for its divisor, which is the sum of the first `counted`."""
    greatest, total = _greatest(values[:counted]), ZERO
    for at in range(counted):
        values[at] = exp(values[at] - greatest)
        total += values[at]
    for at in range(counted, len(values)):
        values[at] = exp(values[at] - greatest)
    return total


@inlined
def _calibrate(probs_W: Array, base_W: Array, share: Any, base_share: Any, kappa: Any, scale: Any) -> Any:
    """To C^κ · P, in place. It gives their sum."""
    total = ZERO
    for at in range(len(probs_W)):
        confidence = greater(share * probs_W[at] + base_share * base_W[at], f32(1e-30))
        probs_W[at] = probs_W[at] * scale * exp(kappa * log(confidence))
        total += probs_W[at]
    return total


@inlined
def _keep_best(
    probs_W: Array, allowed_W: Array, offset: Any, parent: int, scores_N: Array, choices_2N: Array
) -> None:
    """Insert the allowed columns into a sorted list. Few runs of them hold any that is good enough."""
    least = f32(np.exp(min(scores_N[-1] - offset, 80)))
    for start in range(0, len(probs_W), _RUN):
        run = probs_W[start : start + _RUN]
        if _greatest(run) < least:
            continue
        for at in range(len(run)):
            if run[at] >= least and allowed_W[start + at]:
                score, place = offset + np.log(max(run[at], TINY)), len(scores_N) - 1
                if score <= scores_N[place]:
                    continue
                while place and scores_N[place - 1] < score:
                    scores_N[place] = scores_N[place - 1]
                    choices_2N[0, place] = choices_2N[0, place - 1]
                    choices_2N[1, place] = choices_2N[1, place - 1]
                    place -= 1
                scores_N[place], choices_2N[0, place], choices_2N[1, place] = score, parent, start + at
                least = f32(np.exp(min(scores_N[-1] - offset, 80)))


@inlined
def _greatest(values: Array) -> Any:
    greatest = _LOWEST
    for at in range(len(values)):
        greatest = greater(greatest, values[at])
    return greatest


@inlined
def _dot(first: Array, second: Array) -> Any:
    total = ZERO
    for at in range(len(first)):
        total += read(first[at]) * read(second[at])
    return total
