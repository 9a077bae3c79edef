import torch

from nlgtool.models.copying import first_places


def test_first_places():
    assert first_places(torch.tensor([[4, 2, 4, 7, 2]]), 3).tolist() == [[0, 1, 0, 3, 1]]
