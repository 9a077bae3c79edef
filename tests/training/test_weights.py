import pytest
import torch

from nlgtool.config import TrainingSettings
from nlgtool.training.weights import Weights


@pytest.mark.parametrize("devices", [("cpu",), ()])
def test_gradients_are_scaled_whether_or_not_the_optimiser_can_do_it(devices, monkeypatch):
    monkeypatch.setattr("nlgtool.training.weights._SCALING_DEVICES", devices)
    layer = torch.nn.Linear(1, 1, bias=False)
    before, layer.weight.grad = layer.weight.item(), torch.tensor([[4.0]])
    Weights(layer, TrainingSettings(optimiser="sgd", learning_rate=1)).update(0.125, 1.0, 1)
    assert layer.weight.item() == pytest.approx(before - 0.5, abs=1e-6)


def test_a_gradient_that_is_not_finite_never_reaches_the_weights():
    layer = torch.nn.Linear(2, 1)
    before = layer.weight.clone()
    (layer(torch.ones(2)).sum() * torch.inf).backward()
    assert not Weights(layer, TrainingSettings()).update(1.0, 1.0, 0)
    assert torch.equal(layer.weight, before)


@pytest.mark.parametrize("decays_to_start, end", [(False, 0.0), (True, 3.0)])
def test_weights_that_get_no_gradient_decay_to_zero_or_to_their_start(decays_to_start, end):
    layer = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(layer.weight, 3.0)
    weights = Weights(layer, TrainingSettings(learning_rate=0.5, weight_decay=0.5), decays_to_start)
    torch.nn.init.constant_(layer.weight, 5.0)
    for step in range(20):
        layer.weight.grad = torch.zeros(1, 1)
        weights.update(1.0, 1.0, step, decay_factor=2.0)
    assert layer.weight.item() == pytest.approx(end, abs=1e-4)
