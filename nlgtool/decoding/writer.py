"""Records in, checked texts out.

Grounded search has two passes. The first is a plain beam with banned tokens, and its texts are read
against the record in order; the first faultless one wins. Only a record with none is searched again
with the guide, which reads every unfinished text and is many times slower.
"""

import math, os
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output
from nlgtool.data.record import Record
from nlgtool.decoding.constraints import Bans, block_repeats
from nlgtool.decoding.coverage import Coverage
from nlgtool.decoding.guide import final_cost, guide, optional_cost
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import Hypothesis, Picker, Search, most_likely
from nlgtool.decoding.trace import Row, force, source_tensor, text_confidence, trace
from nlgtool.encoding.codec import Codec, Encoded
from nlgtool.grounding.audit import Auditor, Reader, Reading
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.runtime.device import Runtime
from nlgtool.text.tokens import Surface, join, join_with_spans
from nlgtool.text.vocabulary import END
from nlgtool.text.words import Span

_GUIDED_BEAM = 5
_SMALL_BATCH = 40  # Hypotheses.


class _Item(NamedTuple):
    record: Record
    encoded: Encoded
    own: dict[int, Surface]
    reader: Reader  # Of the fields that the model knows.


class _Draft(NamedTuple):
    faults: float
    merit: float
    hypothesis: Hypothesis
    text: str
    reading: Reading


class Writer:
    def __init__(
        self, network: RecurrentGenerator, codec: Codec, lexicon: Lexicon, longest_text: int, runtime: Runtime
    ):
        self.network, self.codec, self.runtime = network, codec, runtime
        self.auditor = Auditor(lexicon)
        self._coverage = Coverage(codec.vocabulary, self.auditor)
        self._usual_max_length = longest_text * 3 // 2 + 10
        self._bans = {
            grounded: Bans(codec.vocabulary, self.auditor if grounded else None, codec.subwords is None)
            for grounded in (False, True)
        }

    @torch.inference_mode()
    def write(
        self, records: Sequence[Record], settings: SearchSettings, grounded: bool, traced: bool
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        items = [self._item(record) for record in records]
        live = [item for item in items if not item.reader.record.is_blank]
        outputs = iter(self._outputs(live, settings, grounded, traced) if live else ())
        return [
            Output(item.record.id, "", 0.0, *self.auditor.verdict(item.record, ""))
            if item.reader.record.is_blank
            else next(outputs)
            for item in items
        ]

    def _item(self, record: Record) -> _Item:
        readable = self.codec.readable(record)
        encoded = self.codec.encode(self.codec.lineariser.source(readable))
        return _Item(record, encoded, self.codec.own_surfaces(encoded), Reader(self.auditor, readable))

    def _outputs(
        self, items: list[_Item], settings: SearchSettings, grounded: bool, traced: bool
    ) -> list[Output]:
        settings = msgspec.structs.replace(
            settings,
            beam=max(settings.beam, settings.n_best) if grounded or not settings.sample else settings.n_best,
            max_length=settings.max_length or max(self._usual_max_length, settings.min_length),
        )
        drafts = self._drafts(items, settings, grounded)
        winners = [[*found[0].hypothesis.tokens, END] for found in drafts]
        if traced or settings.threshold or self.network.settings.confidence:
            with self.runtime.autocast(small=len(items) < _SMALL_BATCH):
                rows = force(self.network, self._source(items), winners, whole=traced)
        else:  # Confidence is then the probability, which the search has already summed.
            means = (
                found[0].hypothesis.log_prob / len(ids) for found, ids in zip(drafts, winners, strict=True)
            )
            rows = [{"log_confidence": [mean]} for mean in means]
        return [self._output(*parts, settings, traced) for parts in zip(items, drafts, rows, strict=True)]

    def _drafts(self, items: list[_Item], settings: SearchSettings, grounded: bool) -> list[list[_Draft]]:
        if settings.sample:
            pick = sampler(settings, [item.record.id for item in items])
        elif grounded:
            pick = self._coverage.picker([(item.encoded, item.reader) for item in items], settings.beam)
        else:
            pick = most_likely(2 * settings.beam)
        drafts = self._search(items, settings, grounded, pick)
        faulty = [index for index, found in enumerate(drafts) if found[0].faults]
        if os.environ.get("DBG"):
            print("retry", len(faulty), end=" ")
        if faulty:
            retried = [items[index] for index in faulty]
            wider = msgspec.structs.replace(settings, beam=max(settings.beam, _GUIDED_BEAM), sample=False)
            pick = guide(
                [item.reader for item in retried], lambda i, ids: self._text(retried[i], ids), wider.beam
            )
            for index, found in zip(faulty, self._search(retried, wider, grounded, pick), strict=True):
                drafts[index] = _ranked(drafts[index] + found, settings)
        return drafts

    def _search(
        self, items: list[_Item], settings: SearchSettings, grounded: bool, pick: Picker
    ) -> list[list[_Draft]]:
        source = self._source(items)
        width = len(self.codec.vocabulary) + source.size(1)
        own, readers = [list(item.own) for item in items], [item.reader for item in items]
        constraints = [self._bans[grounded].for_records(own, readers, width, source.device)]
        constraints += [block_repeats(settings.block_repeats)] if settings.block_repeats else []
        # Where fields are optional, a fuller text may win, so the search must finish more than the likeliest.
        has_choice = grounded and not self.auditor.lexicon.complete
        searched = msgspec.structs.replace(settings, n_best=settings.beam) if has_choice else settings
        with self.runtime.autocast(small=len(items) * settings.beam < _SMALL_BATCH):
            found = Search(searched, settings.max_length or 0, constraints, pick).run(self.network, source)
        return [self._best(*pair, settings, grounded) for pair in zip(items, found, strict=True)]

    def _best(
        self, item: _Item, found: list[Hypothesis], settings: SearchSettings, grounded: bool
    ) -> list[_Draft]:
        """The `n_best` best texts. Only as many are read as it takes to be sure of them."""
        drafts: list[_Draft] = []
        for hypothesis in found or [Hypothesis(0.0, 0.0, 0.0, [])]:
            rank = hypothesis.rank
            if sum(not draft.faults and draft.merit >= rank for draft in drafts) >= settings.n_best:
                break
            text = self._text(item, hypothesis.tokens)
            reading = item.reader.read(text)
            faults = final_cost(item.reader, text, reading) if grounded else 0
            merit = rank - faults - (optional_cost(item.reader, reading) if grounded else 0)
            drafts.append(_Draft(faults, merit, hypothesis, text, reading))
        return _ranked(drafts, settings)

    def _output(
        self, item: _Item, drafts: list[_Draft], row: Row, settings: SearchSettings, traced: bool
    ) -> Output:
        best = drafts[0]
        text, tokens = best.text, None
        if traced or settings.threshold:
            text, spans = self._thresholded(item, best.hypothesis.tokens, row, settings.threshold)
            tokens = trace(item.reader.record, item.encoded.source, text, spans, row) if traced else None
        if text == best.text and item.reader.record is item.record:
            verdict = item.reader.verdict(text, best.reading)
        else:
            verdict = self.auditor.verdict(item.record, text)
        candidates = None
        if settings.n_best > 1:
            candidates = [
                Candidate(
                    draft.text, draft.hypothesis.log_prob, *self.auditor.verdict(item.record, draft.text)
                )
                for draft in drafts
            ]
        truncated = len(best.hypothesis.tokens) == settings.max_length
        return Output(
            item.record.id,
            text,
            text_confidence(row["log_confidence"]),
            *verdict,
            truncated,
            candidates,
            tokens,
        )

    def _thresholded(
        self, item: _Item, ids: list[int], row: Row, threshold: float
    ) -> tuple[str, list[Span | None]]:
        """The text without tokens whose confidence is at most `threshold`, and where each token stands."""
        kept = [
            index
            for index in range(len(ids))
            if not threshold or math.exp(row["log_confidence"][index]) > threshold
        ]
        text, spans = join_with_spans(self.codec.surfaces(item.own, [ids[index] for index in kept]))
        placed = dict(zip(kept, spans, strict=True))
        return text, [placed.get(index) for index in range(len(ids))]

    def _text(self, item: _Item, ids: Sequence[int]) -> str:
        return join(self.codec.surfaces(item.own, ids))

    def _source(self, items: Sequence[_Item]) -> Tensor:
        return source_tensor([item.encoded for item in items], self.runtime.device)


def _ranked(drafts: list[_Draft], settings: SearchSettings) -> list[_Draft]:
    """The best `n_best` distinct texts, faultless ones first."""
    distinct: dict[str, _Draft] = {}
    for draft in sorted(drafts, key=lambda draft: (bool(draft.faults), -draft.merit)):
        distinct.setdefault(draft.text, draft)
    return list(distinct.values())[: settings.n_best]
