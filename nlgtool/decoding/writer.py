"""Records in, checked texts out.

Grounded search has two passes. The first is a fast beam with banned tokens and a price on ending
early. Its texts are read against the record in order, and the first faultless one wins. Only a record
with none is searched again with the guide, which reads every unfinished text and is many times slower.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import torch
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output
from nlgtool.data.record import Record
from nlgtool.decoding.consensus import by_consensus
from nlgtool.decoding.constraints import Bans, block_repeats
from nlgtool.decoding.coverage import Coverage
from nlgtool.decoding.fluency import is_garbled
from nlgtool.decoding.guide import final_cost, guide, optional_cost
from nlgtool.decoding.item import Item
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import Hypothesis, Picker, Search, most_likely
from nlgtool.decoding.trace import Row, force, source_tensor, text_confidence, trace
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.audit import Auditor, Reader, Reading
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.runtime.device import Runtime
from nlgtool.text.tokens import join_with_spans
from nlgtool.text.vocabulary import END
from nlgtool.text.words import Span

_GUIDED_BEAM = 5
_PADDED_TOKENS = 25_000
_SLOT_ERROR = 10.0  # Its weight in reranking, against log probability (Wen et al., 2015).
_NOTHING = Hypothesis(0.0, 0.0, -math.inf, 0, [])  # For when the constraints leave no text at all.


class _Draft(NamedTuple):
    faults: float
    hypothesis: Hypothesis
    text: str
    reading: Reading


class Writer:
    def __init__(
        self,
        network: GeneratorNetwork[Any],
        codec: Codec,
        lexicon: Lexicon,
        longest_text: int,
        runtime: Runtime,
    ):
        self.network, self.codec, self.runtime = network, codec, runtime
        self._auditor = Auditor(lexicon)
        self._usual_max_length = longest_text * 3 // 2 + 10
        self._coverage = Coverage(codec.vocabulary, self._auditor)
        self._bans = {
            grounded: Bans(codec.vocabulary, self._auditor if grounded else None, codec.has_whole_words)
            for grounded in (False, True)
        }

    @torch.inference_mode()
    def write(
        self,
        records: Sequence[Record],
        settings: SearchSettings,
        grounded: bool,
        traced: bool,
        together: int = 64,
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        items = [self._item(record) for record in records]
        outputs: dict[int, Output] = {}
        for places in _groups(items, together):
            written = self._outputs([items[place] for place in places], settings, grounded, traced)
            outputs.update(zip(places, written, strict=True))
        return [
            outputs.get(place) or Output(record.id, "", 0.0, *self._auditor.verdict(record, ""))
            for place, record in enumerate(records)
        ]

    def _item(self, record: Record) -> Item:
        readable = self.codec.readable(record)
        encoded = self.codec.encode(self.codec.lineariser.source(readable))
        return Item(
            record, Reader(self._auditor, readable), self.codec, encoded, self.codec.own_surfaces(encoded)
        )

    def _outputs(
        self, items: list[Item], settings: SearchSettings, grounded: bool, traced: bool
    ) -> list[Output]:
        settings = msgspec.structs.replace(
            settings,
            beam=max(settings.beam, settings.n_best) if grounded or not settings.sample else settings.n_best,
            max_length=settings.max_length or max(self._usual_max_length, settings.min_length),
        )
        drafts = self._search(items, settings, grounded, self._first_picker(items, settings, grounded))
        self._search_again(items, drafts, settings)
        winners = [found[0].hypothesis for found in drafts]
        if traced or settings.threshold:
            with self.runtime.autocast(rows=len(items)):
                rows = force(self.network, self._source(items), [[*one.tokens, END] for one in winners])
        else:  # The mean is all that is needed, and the search has the sum.
            rows = [{"log_confidence": [one.log_confidence / (len(one.tokens) + 1)]} for one in winners]
        return [self._output(*parts, settings, traced) for parts in zip(items, drafts, rows, strict=True)]

    def _first_picker(self, items: list[Item], settings: SearchSettings, grounded: bool) -> Picker:
        if settings.sample:
            return sampler(settings, [item.record.id for item in items])
        if grounded:
            return self._coverage.picker([(item.encoded, item.reader) for item in items], settings.beam)
        return most_likely(2 * settings.beam)

    def _search_again(self, items: list[Item], drafts: list[list[_Draft]], settings: SearchSettings) -> None:
        faulty = [index for index, found in enumerate(drafts) if found[-1].faults]
        if not faulty:
            return
        retried = [items[index] for index in faulty]
        wider = msgspec.structs.replace(
            settings, beam=max(settings.beam, _GUIDED_BEAM), sample=False, consensus=False, rerank=False
        )
        pick = guide(retried, wider.beam)
        for index, found in zip(faulty, self._search(retried, wider, True, pick), strict=True):
            drafts[index] = _least_faulty(drafts[index] + found, settings.n_best)

    def _search(
        self, items: list[Item], settings: SearchSettings, grounded: bool, pick: Picker
    ) -> list[list[_Draft]]:
        source = self._source(items)
        width = len(self.codec.vocabulary) + source.size(1)
        own, readers = [list(item.own) for item in items], [item.reader for item in items]
        constraints = [self._bans[grounded].for_records(own, readers, width, source.device)]
        constraints += [block_repeats(settings.block_repeats)] if settings.block_repeats else []
        search = Search(
            settings,
            settings.max_length or 0,
            constraints,
            pick,
            runners_up=settings.consensus or settings.rerank,
        )
        with self.runtime.autocast(rows=len(items) * settings.beam):
            found = [hypotheses or [_NOTHING] for hypotheses in search.run(self.network, source)]
        if settings.consensus and settings.beam > 2 and not (settings.sample or settings.rerank):
            counts = [item.word_counts() if grounded else {} for item in items]
            found = by_consensus(found, settings.beam, counts)
        return [
            _least_faulty(self._drafts(item, hypotheses, settings, grounded), settings.n_best)
            for item, hypotheses in zip(items, found, strict=True)
        ]

    def _drafts(
        self, item: Item, found: list[Hypothesis], settings: SearchSettings, grounded: bool
    ) -> Iterable[_Draft]:
        """In order of preference, and read only when they are asked for."""

        def draft(hypothesis: Hypothesis) -> _Draft:
            reading = item.reader.read(text := item.text(hypothesis.tokens))
            return _Draft(
                final_cost(item, hypothesis.tokens, text, reading) if grounded else 0,
                hypothesis,
                text,
                reading,
            )

        if settings.sample:
            return map(draft, sorted(found, key=lambda hypothesis: hypothesis.place))
        if settings.rerank:
            return sorted(
                map(draft, found),
                key=lambda d: (
                    _SLOT_ERROR * item.slot_errors(d.hypothesis.tokens, d.reading) - d.hypothesis.rank
                ),
            )
        if (
            grounded and not self._auditor.lexicon.complete
        ):  # Texts pick their fields, so a fuller one may win.
            return sorted(
                map(draft, found), key=lambda d: optional_cost(item.reader, d.reading) - d.hypothesis.rank
            )
        return map(draft, found)

    def _output(
        self, item: Item, drafts: list[_Draft], row: Row, settings: SearchSettings, traced: bool
    ) -> Output:
        best = drafts[0]
        text, tokens = best.text, None
        if traced or settings.threshold:
            text, spans = _thresholded(item, best.hypothesis.tokens, row, settings.threshold)
            tokens = (
                trace(item.reader.record, item.encoded.source, text, spans, row, self.codec.tags)
                if traced
                else None
            )
        if text == best.text and item.reader.record is item.record:
            verdict = item.reader.verdict(text, best.reading)
        else:
            verdict = self._auditor.verdict(item.record, text)
        candidates = None
        if settings.n_best > 1:
            candidates = [
                Candidate(
                    draft.text, draft.hypothesis.log_prob, *self._auditor.verdict(item.record, draft.text)
                )
                for draft in drafts
            ]
        return Output(
            item.record.id,
            text,
            text_confidence(row["log_confidence"]) if text else 0.0,
            *verdict,
            truncated=len(best.hypothesis.tokens) == settings.max_length,
            garbled=not text
            or is_garbled(item.reader, best.reading)
            or item.broken_joins([*best.hypothesis.tokens, END]) > 0,
            lacking=self._auditor.lacking(item.record),
            candidates=candidates,
            tokens=tokens,
        )

    def _source(self, items: Sequence[Item]) -> Tensor:
        return source_tensor([item.encoded for item in items], self.runtime.device)


def _groups(items: Sequence[Item], most: int) -> Iterator[list[int]]:
    """The places of the readable records, by length, so that long records do not pad the short ones."""
    lengths = {
        place: len(item.encoded.rows) for place, item in enumerate(items) if not item.reader.record.is_blank
    }
    size, group = math.ceil(len(items) / math.ceil(len(items) / most)), list[int]()
    for place in sorted(lengths, key=lengths.__getitem__):
        if len(group) == size or (group and lengths[place] * (len(group) + 1) > _PADDED_TOKENS):
            yield group
            group = []
        group.append(place)
    if group:
        yield group


def _least_faulty(drafts: Iterable[_Draft], count: int) -> list[_Draft]:
    """So many distinct texts. Among equals the earlier wins, so enough faultless ones end the looking."""
    distinct: dict[str, _Draft] = {}
    for draft in drafts:
        distinct.setdefault(draft.text, draft)
        if sum(not draft.faults for draft in distinct.values()) == count:
            break
    return sorted(distinct.values(), key=lambda draft: draft.faults)[:count]


def _thresholded(item: Item, ids: list[int], row: Row, threshold: float) -> tuple[str, list[Span | None]]:
    """The text without tokens whose confidence is at most `threshold`, and where each token stands."""
    kept = [
        index
        for index in range(len(ids))
        if not threshold or math.exp(row["log_confidence"][index]) > threshold
    ]
    text, spans = join_with_spans(item.codec.surfaces(item.own, [ids[index] for index in kept]))
    placed = dict(zip(kept, spans, strict=True))
    return text, [placed.get(index) for index in range(len(ids))]
