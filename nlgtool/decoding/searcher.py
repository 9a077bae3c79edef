"""Setting up searches for records: once for those that look alike, in batches of like length."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.decoding.coverage import Coverage, Duties, SlotTokens
from nlgtool.decoding.item import Item
from nlgtool.decoding.permits import Permits
from nlgtool.decoding.proposals import Only, Stepwise, most_likely, no_repeats
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import NOTHING, Hypothesis, Proposer, Search
from nlgtool.decoding.trace import source_tensor
from nlgtool.encoding.codec import COPY_ID, Codec
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.products import remembered

# What each field that is still unsaid costs, if several whole texts are wanted. One alone reads worse.
_URGE = 0.5
_PADDED_TOKENS = 8000  # With more, long records pad the others, and the encoder outgrows the caches.
_REMEMBERED = 10_000


class Brief(NamedTuple):
    """All that a search knows of a record. A hidden value is no part of it, so many records share one."""

    rows: tuple[tuple[int, ...], ...]
    own: frozenset[int]
    duties: Duties
    id: str | int  # Only samples depend on it.


class Plan(NamedTuple):
    settings: SearchSettings
    grounded: bool
    together: int  # The most records in a batch.


Memo = dict[Brief, list[Hypothesis]]  # For one job's settings.


class Searcher:
    def __init__(
        self,
        network: GeneratorNetwork[Any],
        codec: Codec,
        compiled: CompiledLexicon,
        rare: Sequence[int],
        runtime: Runtime,
    ):
        self._network, self._runtime = network, runtime
        self._slot_tokens = SlotTokens(codec.vocabulary, compiled)
        self._permits = {False: Permits(codec.vocabulary), True: Permits(codec.vocabulary)}
        self._permits[True].ground(compiled, codec.has_whole_words, rare)
        self.uses_compiled_code = False

    def can_fuse(self, settings: SearchSettings) -> bool:
        fits = isinstance(self._network, RecurrentGenerator) and self._network.can_fuse
        return fits and self._runtime.device.type == "cpu" and not (settings.sample or settings.block_repeats)

    def scored_words(self, grounded: bool) -> int:
        return int(self._permits[grounded].shortlist_V.sum())

    def hypotheses(self, items: Sequence[Item], plan: Plan, memo: Memo) -> list[list[Hypothesis]]:
        """For each record, best first."""
        keys = [self._brief(item, plan) for item in items]
        found = {key: memo.get(key) for key in keys}
        new = [brief for brief, hypotheses in found.items() if hypotheses is None]
        for places in like_lengths([len(brief.rows) for brief in new], plan.together):
            briefs = [new[place] for place in places]
            for brief, hypotheses in zip(briefs, self._search(briefs, plan), strict=True):
                found[brief] = hypotheses
                if len(memo) < _REMEMBERED:
                    memo[brief] = hypotheses
        return [found[key] or [NOTHING] for key in keys]

    def _brief(self, item: Item, plan: Plan) -> Brief:
        is_sampled = plan.settings.sample
        duties = self._slot_tokens.duties(item) if plan.grounded and not is_sampled else Duties()
        own = self._permits[plan.grounded].own(item)
        return Brief(tuple(item.encoded.rows), own, duties, item.indexed.record.id if is_sampled else 0)

    def _search(self, briefs: Sequence[Brief], plan: Plan) -> list[list[Hypothesis]]:
        settings, source = plan.settings, source_tensor([one.rows for one in briefs], self._runtime.device)
        width = self._network.vocabulary_size + source.size(1)
        allowed_BW = self._permits[plan.grounded].allowed([one.own for one in briefs], width)
        coverage = None
        if plan.grounded and not settings.sample:
            coverage = Coverage([one.duties for one in briefs], width, _URGE * (settings.n_best > 1))
        search = Search(settings, settings.max_length or 0, coverage, settings.consensus or settings.rerank)
        fuses = self.uses_compiled_code and self.can_fuse(settings)
        with self._runtime.autocast(rows=None if fuses else len(briefs) * settings.beam):
            state = self._network.start_search(source, self._scored(source, allowed_BW, plan.grounded))
            if fuses:
                return search.run(self._fused(state, allowed_BW, plan), len(briefs))
            bans = Only(allowed_BW, source.device), no_repeats(settings.block_repeats)
            ids = [one.id for one in briefs]
            pick = sampler(settings, ids) if settings.sample else most_likely(2 * settings.beam)
            return search.run(Stepwise(self._network, state, source.device, bans, pick), len(briefs))

    def _scored(self, source_BSC: Tensor, allowed_BW: NDArray[np.bool_], grounded: bool) -> Tensor:
        """The shortlist, and whatever else the record holds or allows."""
        scored_BW = torch.tensor(allowed_BW, device=source_BSC.device).scatter_(
            1, source_BSC[..., COPY_ID], True
        )
        shortlist_V = torch.from_numpy(self._permits[grounded].shortlist_V).to(source_BSC.device)
        return scored_BW[:, : len(shortlist_V)] | shortlist_V

    def _fused(self, state: Any, allowed_BW: NDArray[np.bool_], plan: Plan) -> Proposer:
        from nlgtool.decoding.fused import Fused, FusedWeights

        network, shortlist_V = self._network, self._permits[plan.grounded].shortlist_V
        assert isinstance(network, RecurrentGenerator)
        weights = remembered(
            network.bias, lambda: FusedWeights(network, shortlist_V, self._runtime.int8), plan.grounded
        )
        return Fused(weights, state, allowed_BW, 2 * plan.settings.beam)


def like_lengths(lengths: Sequence[int], most: int) -> Iterator[list[int]]:
    """Places, in even batches by length, so that long records do not pad the short ones."""
    size, batch = math.ceil(len(lengths) / max(1, math.ceil(len(lengths) / most))), list[int]()
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if len(batch) == size or (batch and lengths[place] * (len(batch) + 1) > _PADDED_TOKENS):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch
