"""Picking extensions at random."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import torch
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.decoding.proposals import Picker
from nlgtool.decoding.search import Beams, Extensions


def sampler(settings: SearchSettings, ids: Sequence[str | int]) -> Picker:
    """Each record draws from a stream of its own, so its text does not depend on its batch."""
    digests = (sha256(f"{settings.sample_seed} {id}".encode()).digest() for id in ids)
    streams = [np.random.default_rng(int.from_bytes(digest)) for digest in digests]

    def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
        ordered, tokens = log_probs_BKW.sort(dim=-1, descending=True, stable=True)
        probabilities = (ordered / settings.temperature).softmax(-1)
        in_nucleus = probabilities.cumsum(-1) - probabilities < settings.top_p
        cumulative = (probabilities * in_nucleus).cumsum(-1).expand(-1, settings.beam, -1).contiguous()
        uniform = np.stack([streams[record].random((settings.beam, 1)) for record in beams.records_B])
        drawn = torch.searchsorted(
            cumulative, torch.from_numpy(uniform).to(cumulative) * cumulative[..., -1:]
        )
        token, log_prob = (
            part.expand_as(cumulative).gather(-1, drawn)[..., 0].cpu().numpy() for part in (tokens, ordered)
        )
        parents = np.broadcast_to(np.arange(log_probs_BKW.size(1)), token.shape)
        return Extensions(parents, token, beams.log_probs_BK + log_prob, np.zeros(token.shape))

    return pick
