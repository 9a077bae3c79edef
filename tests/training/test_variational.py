"""The paper's variational objective, against enumerating every subsequence of a three-token text."""

import itertools
from collections import Counter

import pytest
import torch

from nlgtool.config import ModelSettings, TrainingSettings
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.placeholders import Placeholders
from nlgtool.models.confidence import keep_logit
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.text.vocabulary import END, PAD, SPECIALS, UNKNOWN, Vocabulary
from nlgtool.training.batches import Batch
from nlgtool.training.likelihood import SkipTokens
from nlgtool.training.subsequences import sample_spans, sample_tokens

SETTINGS = TrainingSettings(skip="tokens", rho=1.5, gamma=0.08, score_function=True, samples=2)
SOURCE = torch.tensor([[[5, 5, 1, 0, 0, 0, 0], [UNKNOWN, 10, 1, 1, 1, 0, 0], [6, 6, 1, 2, 1, 0, 0]]])
TEXT = [6, 10, 7, END]
CHOICES = [(*choice, True) for choice in itertools.product([False, True], repeat=3)]


@pytest.fixture
def network():
    torch.manual_seed(0)
    settings = ModelSettings(width=8, base_width=8, dropout=0, input_feeding=True, encoder="lstm")
    network = RecurrentGenerator(
        settings, Codec(Vocabulary((*SPECIALS, *"abcd")), ("field",), Placeholders(), False, None)
    )
    network.kappa.data.fill_(0.5)
    return network


def exactly(network, choice):
    """log Q(z), and the scores of z, each token scored after the kept ones in a pass of its own."""
    kept, log_q = [], 0
    for token, keep in zip(TEXT[:-1], choice, strict=False):
        confidence = network.score(SOURCE, torch.tensor([[*kept, token]])).log_confidence[0, -1]
        probability = keep_logit(confidence, SETTINGS.rho, SETTINGS.gamma).sigmoid()
        log_q = log_q + (probability if keep else 1 - probability).log()
        kept += [token] * keep
    return log_q, network.score(SOURCE, torch.tensor([[*kept, END]]))


def gradient(loss, network):
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(network.parameters()))])


def test_the_expected_gradient_is_the_exact_one(network):
    bound, q = 0, {}
    for choice in CHOICES:
        log_q, scores = exactly(network, choice)
        q[choice] = log_q.exp().item()
        bound += log_q.exp() * (log_q - scores.calibrated.sum())
        bound -= q[choice] * (scores.log_prob.sum() + scores.base_log_prob.sum())
    objective, source, texts = SkipTokens(network, SETTINGS), SOURCE.repeat(2, 1, 1), torch.tensor([TEXT] * 2)
    expected_loss = sum(
        q[first] * q[second] * objective.surrogate(source, texts, torch.tensor([first, second])).loss
        for first, second in itertools.product(CHOICES, repeat=2)
    )
    assert sum(q.values()) == pytest.approx(1)
    torch.testing.assert_close(
        gradient(expected_loss, network), gradient(bound, network), atol=1e-5, rtol=1e-3
    )


def test_the_sampler_draws_from_q(network):
    draws = 20_000
    kept = sample_tokens(network, SOURCE.repeat(draws, 1, 1), torch.tensor([TEXT] * draws), SETTINGS)
    counts = Counter(map(tuple, kept.tolist()))
    for choice in CHOICES:
        assert counts[choice] / draws == pytest.approx(exactly(network, choice)[0].exp().item(), abs=0.012)


def test_confidence_and_calibration_follow_the_equations(network):
    options = torch.tensor([[token] for token in (*range(9), 10)])
    scores = network.score(SOURCE.repeat(len(options), 1, 1), options)
    p, base, score = scores.log_prob.exp(), scores.base_log_prob.exp(), scores.attention_score
    confidence = score * p + (1 - score) * base
    torch.testing.assert_close(scores.log_confidence.exp(), confidence)
    torch.testing.assert_close(scores.calibrated.exp(), confidence**0.5 * p / (confidence**0.5 * p).sum())
    scores.calibrated[0].sum().backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is not None] == ["kappa"]


@pytest.mark.parametrize(
    ("gamma", "expected"), [(1e6, [5, UNKNOWN, 5, END, PAD, PAD, PAD]), (1e-9, [5, 6, 7, 8, 8, 5, END])]
)
def test_only_doubtful_stretches_are_skipped_and_each_as_a_whole(network, gamma, expected):
    stretches = torch.tensor([[0, 1, 1, -2, -2, 0, 0]])
    batch = Batch(
        SOURCE, torch.tensor([[5, 6, 7, 8, 8, 5, END]]), stretches, torch.tensor([[0, 0, 1, 1, 1, 0, 0]]) > 0
    )
    assert sample_spans(network, batch, TrainingSettings(gamma=gamma), certain=False).targets_BT.tolist() == [
        expected
    ]
