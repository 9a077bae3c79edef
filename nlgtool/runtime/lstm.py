"""A wide LSTM's recurrence on a CPU. The tests compare it with `nn.LSTM`.

Only the products with the hidden state stay in the loop over time, against a weight that is laid out once.
The weight's gradient is one product at the end. Gates and memory are in fp32 at any precision.
"""

from typing import Any

import torch
from torch import Tensor

from nlgtool.runtime.kernels import tanh
from nlgtool.runtime.products import Packed, working_dtype

_sigmoid_slope, _tanh_slope = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward


def beats_torch(weight_GH: Tensor) -> bool:
    """In bf16, torch's own kernel slows down threefold once the weight outgrows the processor's caches."""
    is_wide = weight_GH.size(1) >= (512 if torch.get_num_threads() == 1 else 768)
    return is_wide and weight_GH.is_cpu and working_dtype(weight_GH) == torch.bfloat16


def lstm_recurrence(
    from_inputs_TBG: Tensor, weight_GH: Tensor, hidden_BH: Tensor, memory_BH: Tensor
) -> tuple[Tensor, Tensor]:
    """Each step's hidden state, and the last memory. `from_inputs` is the inputs' share of the four gates."""
    dtype = from_inputs_TBG.dtype
    memory_BH = memory_BH.to(torch.promote_types(dtype, torch.float32))
    parts = (from_inputs_TBG.contiguous(), weight_GH.to(dtype), hidden_BH.to(dtype), memory_BH)
    return _Recurrence.apply(*parts)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, from_inputs: Tensor, weight: Tensor, hidden: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        steps, rows, width = len(from_inputs), *hidden.shape
        gates = memory.new_empty(steps, rows, 4, width)
        squashed = memory.new_empty(steps, rows, width)
        hiddens, memories = (state.new_empty(steps + 1, rows, width) for state in (hidden, memory))
        hiddens[0], memories[0] = hidden, memory
        recur, minus_one, hidden = Packed(weight, rows), memory.new_tensor(-1), hiddens[0]
        each_step = (from_inputs, gates.flatten(2), *gates.unbind(2), squashed, hiddens[1:], memories[1:])
        for given, row, enter, forget, candidate, show, squash, new_hidden, new_memory in zip(
            *each_step, strict=True
        ):
            row.copy_(recur(hidden, plus=given))
            candidate.add_(candidate)  # So one sigmoid serves all four, as it does in `tanh`.
            row.sigmoid_()
            torch.add(minus_one, candidate, alpha=2, out=candidate)
            memory = torch.mul(forget, memory, out=new_memory).addcmul_(enter, candidate)
            hidden = torch.mul(show, tanh(memory, out=squash), out=new_hidden)
        context.save_for_backward(weight, gates, squashed, hiddens, memories)
        return hiddens[1:], memory.clone()

    @staticmethod
    def backward(context: Any, from_above: Tensor, d_memory: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        weight, gates, squashed, hiddens, memories = context.saved_tensors
        steps, rows, _, width = gates.shape
        d_gates = weight.new_zeros(steps + 1, rows, 4 * width)
        d_row = gates.new_empty(rows, 4, width)
        d_enter, d_forget, d_candidate, d_show = d_row.unbind(1)
        recur = Packed(weight.T, rows)
        d_memory = d_memory.clone()
        later = d_gates[-1]
        d_flat = d_row.flatten(1)
        each_step = (from_above.contiguous(), gates, *gates.unbind(2), squashed, memories[:-1], d_gates[:-1])
        backwards = reversed(list(zip(*each_step, strict=True)))
        for above, row, enter, forget, candidate, show, squash, memory, out in backwards:
            d_hidden = recur(later, plus=above).to(gates.dtype)
            torch.mul(d_hidden, squash, out=d_show)
            d_memory.addcmul_(_tanh_slope.default(d_hidden, squash), show)
            torch.mul(d_memory, candidate, out=d_enter)
            torch.mul(d_memory, memory, out=d_forget)
            _sigmoid_slope.grad_input(d_row, row, grad_input=d_row)
            _tanh_slope.grad_input(d_memory * enter, candidate, grad_input=d_candidate)
            d_memory.mul_(forget)
            later = out.copy_(d_flat)
        d_weight = d_gates[:-1].flatten(0, 1).T @ hiddens[:-1].flatten(0, 1)
        return d_gates[:-1], d_weight, recur(later), d_memory
