"""Records in, checked texts out."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import torch

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output
from nlgtool.data.record import Record
from nlgtool.decoding.drafts import Draft, Drafter
from nlgtool.decoding.item import Item
from nlgtool.decoding.trace import Row, text_confidence, trace
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.audit import Auditor
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.runtime.device import Runtime
from nlgtool.text.tokens import join_with_spans
from nlgtool.text.words import Span

_PADDED_TOKENS = 25_000


class Writer:
    def __init__(
        self,
        network: GeneratorNetwork[Any],
        codec: Codec,
        lexicon: Lexicon,
        longest_text: int,
        runtime: Runtime,
    ):
        self.network, self._auditor = network, Auditor(lexicon)
        self.drafter = Drafter(network, codec, self._auditor, runtime)
        self._usual_max_length = longest_text * 3 // 2 + 10

    @torch.inference_mode()
    def write(
        self, records: Sequence[Record], settings: SearchSettings, grounded: bool, traced: bool, together: int
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        settings = msgspec.structs.replace(
            settings,
            beam=max(settings.beam, settings.n_best) if grounded or not settings.sample else settings.n_best,
            max_length=settings.max_length or max(self._usual_max_length, settings.min_length),
        )
        items, outputs = list(map(self.drafter.item, records)), dict[int, Output]()
        for places in _groups(items, together):
            written = self._outputs([items[place] for place in places], settings, grounded, traced)
            outputs.update(zip(places, written, strict=True))
        return [
            outputs.get(place) or Output(record.id, "", 0.0, *self._auditor.verdict(record, ""))
            for place, record in enumerate(records)
        ]

    def _outputs(
        self, items: list[Item], settings: SearchSettings, grounded: bool, traced: bool
    ) -> list[Output]:
        drafts = self.drafter.drafts(items, settings, grounded)
        winners = [found[0].hypothesis for found in drafts]
        if traced or settings.threshold:
            rows = self.drafter.scores(items, [winner.tokens for winner in winners])
        else:  # The mean is all that is needed, and the search has the sum.
            rows = [{"log_confidence": [one.log_confidence / (len(one.tokens) + 1)]} for one in winners]
        return [self._output(*parts, settings, traced) for parts in zip(items, drafts, rows, strict=True)]

    def _output(
        self, item: Item, drafts: list[Draft], row: Row, settings: SearchSettings, traced: bool
    ) -> Output:
        best, reader = drafts[0], item.reader
        text, tokens = best.text, None
        if traced or settings.threshold:
            text, spans = _thresholded(item, best.hypothesis.tokens, row, settings.threshold)
            tokens = (
                trace(reader.record, item.encoded.source, text, spans, row, item.codec.tags)
                if traced
                else None
            )
        is_read = text == best.text and reader.record is item.record
        return Output(
            item.record.id,
            text,
            text_confidence(row["log_confidence"]) if text else 0.0,
            *(reader.verdict(text, best.reading) if is_read else self._auditor.verdict(item.record, text)),
            truncated=len(best.hypothesis.tokens) == settings.max_length,
            garbled=not text or best.is_garbled,
            lacking=self._auditor.lacking(item.record),
            candidates=[self._candidate(item.record, one) for one in drafts] if settings.n_best > 1 else None,
            tokens=tokens,
        )

    def _candidate(self, record: Record, draft: Draft) -> Candidate:
        return Candidate(draft.text, draft.hypothesis.log_prob, *self._auditor.verdict(record, draft.text))


def _groups(items: Sequence[Item], most: int) -> Iterator[list[int]]:
    """The places of the readable records, by length, so that long records do not pad the short ones."""
    lengths = {
        place: len(one.encoded.rows) for place, one in enumerate(items) if not one.reader.record.is_blank
    }
    size, group = math.ceil(len(items) / math.ceil(len(items) / most)), list[int]()
    for place in sorted(lengths, key=lengths.__getitem__):
        if len(group) == size or (group and lengths[place] * (len(group) + 1) > _PADDED_TOKENS):
            yield group
            group = []
        group.append(place)
    if group:
        yield group


def _thresholded(item: Item, ids: list[int], row: Row, threshold: float) -> tuple[str, list[Span | None]]:
    """The text without tokens whose confidence is at most `threshold`, and where each token stands."""
    confidences = row["log_confidence"]
    kept = [index for index in range(len(ids)) if not threshold or math.exp(confidences[index]) > threshold]
    text, spans = join_with_spans(item.codec.surfaces(item.own, [ids[index] for index in kept]))
    placed = dict(zip(kept, spans, strict=True))
    return text, [placed.get(index) for index in range(len(ids))]
