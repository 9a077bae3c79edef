import torch

from nlgtool.encoding.corpus import Corpus
from nlgtool.training.batches import Batches


def test_an_epoch_holds_each_pair_once_and_depends_only_on_seed_and_step(data):
    pairs = Corpus.load(data).train
    batches, fresh = (Batches(pairs, 32, 1, torch.device("cpu")) for _ in range(2))
    assert (
        sum(int(batches.at(step).targets_BT.sum()) for step in range(len(batches)))
        == pairs.targets.rows[:, 0].sum()
    )
    assert torch.equal(batches.at(70).targets_BT, fresh.at(70).targets_BT)
