import torch

from nlgtool.training.next_word import WordSampler


def test_the_sampled_denominator_is_unbiased():
    torch.manual_seed(0)
    table = torch.randn(60, 4) / 2
    bias = torch.randn(60).index_fill(0, torch.tensor(0), -1e9)
    hidden = torch.randn(3, 4)
    sampler, targets = WordSampler(1000 / torch.arange(1.0, 61), 15), torch.tensor([1, 30, 59])
    losses = [
        [sampler.loss(hidden[[row]], table, bias, targets[[row]]) for row in range(3)] for _ in range(1000)
    ]
    inverses = torch.tensor(losses).exp()
    exact = (hidden @ table.T + bias).softmax(-1)[range(3), targets]
    torch.testing.assert_close(inverses.mean(0), 1 / exact, rtol=0.03, atol=0)
