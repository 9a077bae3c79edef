import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nlgtool.models.cells import CellState, Lstm
from nlgtool.runtime.kernels import (
    best_candidates,
    dropout,
    exp,
    log_softmax,
    softmax,
    softmax_loss,
    tanh,
    target_log_probs,
)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.bfloat16, 0.05)])
def test_target_log_probs_match_plain_autograd(dtype, tolerance):
    torch.manual_seed(0)
    logits = torch.randn(3, 5, 40).to(dtype).requires_grad_()
    targets, upstream = torch.randint(40, (3, 5)), torch.randn(3, 5)
    fast = target_log_probs(logits, targets)
    plain = logits.double().log_softmax(-1).gather(-1, targets[..., None])[..., 0]
    gradients = [torch.autograd.grad((value * upstream).sum(), logits)[0] for value in (fast, plain)]
    torch.testing.assert_close(fast.double(), plain, atol=tolerance, rtol=0)
    torch.testing.assert_close(*gradients, atol=tolerance, rtol=0)


@given(st.integers(1, 4), st.sampled_from([7, 32, 3200]), st.integers(1, 7), st.integers(0, 99))
def test_best_candidates_match_top_k(beam, width, count, seed):
    torch.manual_seed(seed)
    log_probs, scores = torch.randn(3, beam, width), torch.randn(3, beam)
    expected = (log_probs + scores[..., None]).flatten(1).topk(count)
    torch.testing.assert_close(tuple(best_candidates(log_probs, scores, count)), tuple(expected))


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    ones = torch.ones(50_000, 8, requires_grad=True)
    dropped = dropout(ones, 0.25, training=True)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.25] * 8, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(torch.autograd.grad(dropped.sum(), ones)[0], dropped)
    assert torch.equal(dropout(ones, 0.25, training=False), ones)


@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 0.06)])
def test_the_lstm_kernel_matches_torchs(bf16, tolerance, monkeypatch):
    monkeypatch.setattr("nlgtool.models.cells.beats_torch", lambda _: True)
    torch.manual_seed(0)
    layer, inputs = Lstm(6, 10), torch.randn(3, 7, 6, requires_grad=True)
    start = CellState(*(torch.randn(3, 1, 10, requires_grad=True) for _ in range(2)))
    with torch.autocast("cpu", torch.bfloat16, bf16):
        fast, fast_last = layer.sequence(inputs, start)
    plain, (_, memory) = layer(inputs, tuple(part.transpose(0, 1) for part in start))
    upstream, results = torch.randn(3, 7, 10), []
    for hidden, last in ((fast, fast_last.memory[:, 0]), (plain, memory[0])):
        loss = (hidden * upstream).sum() + (last * upstream[:, 0]).sum()
        results.append(
            [hidden.float(), last, *torch.autograd.grad(loss, [inputs, *start, *layer.parameters()])]
        )
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("replaces", [False, True])
def test_the_softmax_loss_matches_plain_autograd(replaces):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((5, 4), (9, 4), (9,), (5,))][
        : 3 + replaces
    ]
    targets, logits = torch.randint(9, (5,)), torch.nn.functional.linear(*inputs[:3])
    logits = logits.scatter(1, targets[:, None], inputs[3][:, None]) if replaces else logits
    losses = (
        softmax_loss(*inputs[:3], targets, *inputs[3:]),
        torch.nn.functional.cross_entropy(logits, targets, reduction="sum"),
    )
    torch.testing.assert_close(*((loss, *torch.autograd.grad(3 * loss, inputs)) for loss in losses))


def test_dropped_recurrent_weights_get_no_gradient_and_come_back_for_scoring():
    torch.manual_seed(0)
    layer = Lstm(4, 8, recurrent_dropout=0.5)
    inputs = torch.randn(2, 5, 4)
    start = CellState(*torch.zeros(2, 2, 1, 8))
    before = layer.eval().sequence(inputs, start)[0]
    layer.train().sequence(inputs, start)[0].sum().backward()
    assert 0.3 < (layer.weight_hh_l0.grad == 0).float().mean() < 0.7
    assert torch.equal(layer.eval().sequence(inputs, start)[0], before)


@given(st.integers(1, 70), st.integers(0, 40), st.integers(0, 99))
def test_the_pointwise_kernels_match_torchs(size, extra, seed):
    torch.manual_seed(seed)
    values = 4 * torch.randn(200, size)
    torch.testing.assert_close(
        (tanh(values), exp(values)), (values.tanh(), values.exp()), atol=1e-6, rtol=1e-5
    )
    logs, probabilities = log_softmax(values, extra), softmax(values, extra)
    assert logs.size(1) >= size + extra and not probabilities[:, size:].any()
    torch.testing.assert_close((logs[:, :size], logs.exp()), (values.log_softmax(-1), probabilities))
