"""Searching until a record has a faultless text.

The first pass is a fast beam with banned tokens and a price on ending early. Its texts are read against the
record in order, and the first faultless one wins. Only a record with none is searched again with the guide,
which reads every unfinished text and is many times slower. If that fails too, it is written in two halves.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.data.record import Record
from nlgtool.decoding.consensus import by_consensus
from nlgtool.decoding.constraints import Bans, block_repeats
from nlgtool.decoding.coverage import Coverage
from nlgtool.decoding.fluency import is_garbled
from nlgtool.decoding.guide import final_cost, guide, optional_cost
from nlgtool.decoding.halves import halves_of, joined_tokens
from nlgtool.decoding.item import Item
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import Hypothesis, Picker, Search, most_likely
from nlgtool.decoding.trace import Row, force, source_tensor
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.audit import Auditor, Reader, Reading
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.runtime.device import Runtime
from nlgtool.text.vocabulary import END

_GUIDED_BEAM = 5
_SLOT_ERROR = 10.0  # Its weight in reranking, against log probability (Wen et al., 2015).
_NOTHING = Hypothesis(0.0, 0.0, -math.inf, 0, [])  # For when the constraints leave no text at all.


class Draft(NamedTuple):
    faults: float
    hypothesis: Hypothesis
    text: str
    reading: Reading
    is_garbled: bool


class Drafter:
    def __init__(self, network: GeneratorNetwork[Any], codec: Codec, auditor: Auditor, runtime: Runtime):
        self._network, self._codec, self._auditor, self._runtime = network, codec, auditor, runtime
        self._coverage = Coverage(codec.vocabulary, auditor)
        self._bans = {
            grounded: Bans(codec.vocabulary, auditor if grounded else None, codec.has_whole_words)
            for grounded in (False, True)
        }

    def item(self, record: Record) -> Item:
        codec, readable = self._codec, self._codec.readable(record)
        encoded = codec.encode(codec.lineariser.source(readable))
        return Item(record, Reader(self._auditor, readable), codec, encoded, codec.own_surfaces(encoded))

    def drafts(self, items: Sequence[Item], settings: SearchSettings, grounded: bool) -> list[list[Draft]]:
        """For each record, its `n_best` least faulty texts."""
        drafts = self._search(items, settings, grounded, self._first_picker(items, settings, grounded))
        for attempt in (self._guided, self._in_halves):
            if faulty := [index for index, found in enumerate(drafts) if found[-1].faults]:
                retried = attempt([(items[index], drafts[index][0]) for index in faulty], settings)
                for index, found in zip(faulty, retried, strict=True):
                    drafts[index] = _least_faulty(drafts[index] + found, settings.n_best)
        return drafts

    def scores(self, items: Sequence[Item], texts: Sequence[Sequence[int]]) -> list[Row]:
        with self._runtime.autocast(rows=len(items)):
            return force(self._network, self._source(items), [[*tokens, END] for tokens in texts])

    def _first_picker(self, items: Sequence[Item], settings: SearchSettings, grounded: bool) -> Picker:
        if settings.sample:
            return sampler(settings, [item.record.id for item in items])
        if grounded:
            return self._coverage.picker([(item.encoded, item.reader) for item in items], settings.beam)
        return most_likely(2 * settings.beam)

    def _guided(self, failed: Sequence[tuple[Item, Draft]], settings: SearchSettings) -> list[list[Draft]]:
        items, beam = [item for item, _ in failed], max(settings.beam, _GUIDED_BEAM)
        plain = msgspec.structs.replace(settings, sample=False, consensus=False, rerank=False)
        # Against a mean log probability, no amount of rambling would cost as much as an omission.
        wider = msgspec.structs.replace(plain, beam=beam, length_penalty=min(0, settings.length_penalty))
        return self._search(items, wider, True, guide(items, beam))

    def _in_halves(self, failed: Sequence[tuple[Item, Draft]], settings: SearchSettings) -> list[list[Draft]]:
        """A model often cannot keep track of more values than its training records had."""
        halves = [
            [] if settings.block_repeats else list(map(self.item, halves_of(item.reader, best.reading)))
            for item, best in failed
        ]
        if not (parts := [half for pair in halves for half in pair]):
            return [[] for _ in failed]
        written = iter(self.drafts(parts, msgspec.structs.replace(settings, n_best=1), grounded=True))
        return [
            self._joined(item, [(half, next(written)[0]) for half in pair], settings) if pair else []
            for (item, _), pair in zip(failed, halves, strict=True)
        ]

    def _joined(
        self, item: Item, parts: Sequence[tuple[Item, Draft]], settings: SearchSettings
    ) -> list[Draft]:
        """Each half was judged against its own facts, so both may name what the record is about."""
        tokens = joined_tokens(item, [(half, draft.hypothesis.tokens) for half, draft in parts])
        if not tokens or len(tokens) >= (settings.max_length or 0):
            return []
        (row,), text = self.scores([item], [tokens]), item.text(tokens)
        log_prob, log_confidence = sum(row["calibrated"]), sum(row["log_confidence"])
        faults = sum(draft.faults for _, draft in parts)
        garbled = any(draft.is_garbled for _, draft in parts)
        hypothesis = Hypothesis(log_prob, 0.0, log_prob, 0, tokens, log_confidence)
        return [Draft(faults, hypothesis, text, item.reader.read(text), garbled)]

    def _search(
        self, items: Sequence[Item], settings: SearchSettings, grounded: bool, pick: Picker
    ) -> list[list[Draft]]:
        source = self._source(items)
        width = len(self._codec.vocabulary) + source.size(1)
        own, readers = [list(item.own) for item in items], [item.reader for item in items]
        constraints = [self._bans[grounded].for_records(own, readers, width, source.device)]
        constraints += [block_repeats(settings.block_repeats)] if settings.block_repeats else []
        search = Search(
            settings, settings.max_length or 0, constraints, pick, settings.consensus or settings.rerank
        )
        with self._runtime.autocast(rows=len(items) * settings.beam):
            found = [hypotheses or [_NOTHING] for hypotheses in search.run(self._network, source)]
        picks_fields = grounded and not self._auditor.lexicon.complete
        has_own_order = settings.sample or settings.rerank or picks_fields
        if settings.consensus and settings.beam > 2 and not has_own_order:
            counts = [item.word_counts() if grounded else {} for item in items]
            found = by_consensus(found, settings.beam, counts)
        return [
            _least_faulty(_preferred(item, hypotheses, settings, grounded), settings.n_best)
            for item, hypotheses in zip(items, found, strict=True)
        ]

    def _source(self, items: Sequence[Item]) -> Tensor:
        return source_tensor([item.encoded for item in items], self._runtime.device)


def _preferred(
    item: Item, found: list[Hypothesis], settings: SearchSettings, grounded: bool
) -> Iterable[Draft]:
    """In order of preference, and read only when they are asked for."""

    def draft(hypothesis: Hypothesis) -> Draft:
        reading = item.reader.read(text := item.text(hypothesis.tokens))
        broken = item.broken_joins([*hypothesis.tokens, END])
        faults = final_cost(item.reader, text, reading, broken) if grounded else 0
        garbled = not text or broken > 0 or is_garbled(item.reader, reading)
        return Draft(faults, hypothesis, text, reading, garbled)

    def slot_cost(one: Draft) -> float:
        return _SLOT_ERROR * item.slot_errors(one.hypothesis.tokens, one.reading) - one.hypothesis.rank

    if settings.sample:
        return map(draft, sorted(found, key=lambda hypothesis: hypothesis.place))
    if settings.rerank:
        return sorted(map(draft, found), key=slot_cost)
    # Where texts pick their fields, a fuller one may win.
    if grounded and not item.reader.auditor.lexicon.complete:
        return sorted(
            map(draft, found), key=lambda one: optional_cost(item.reader, one.reading) - one.hypothesis.rank
        )
    return map(draft, found)


def _least_faulty(drafts: Iterable[Draft], count: int) -> list[Draft]:
    """So many distinct texts. Among equals the earlier wins, so enough faultless ones end the looking."""
    distinct: dict[str, Draft] = {}
    for draft in drafts:
        distinct.setdefault(draft.text, draft)
        if sum(not draft.faults for draft in distinct.values()) == count:
            break
    return sorted(distinct.values(), key=lambda draft: draft.faults)[:count]
