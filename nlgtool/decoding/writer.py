"""Records in, checked texts out. A record whose every text has a fault gets one more, wider search."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from msgspec.structs import replace

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output, Verdict, truncation
from nlgtool.data.record import Record
from nlgtool.decoding.drafts import Draft, chosen_drafts, least_faulty
from nlgtool.decoding.item import Item
from nlgtool.decoding.search import NOTHING
from nlgtool.decoding.searcher import Memo, Plan, Searcher, like_lengths
from nlgtool.decoding.trace import TextScores, force, source_tensor, trace
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.findings import confidence, findings_in
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reader import Auditor
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.runtime.device import Runtime
from nlgtool.text.vocabulary import END

_WIDER_BEAM = 20
_URGE = 2.0


class Writer:
    def __init__(
        self,
        network: GeneratorNetwork[Any],
        codec: Codec,
        lexicon: Lexicon,
        longest_text: int,
        rare_tokens: Sequence[int],
        runtime: Runtime,
    ):
        self.network, self.auditor, self._codec, self._runtime = network, Auditor(lexicon), codec, runtime
        self.searcher = Searcher(network, codec, self.auditor, rare_tokens, runtime)
        self._usual_max_length = longest_text * 3 // 2 + 10

    @torch.inference_mode()
    def compile(self, settings: SearchSettings, grounded: bool) -> None:
        """Search with compiled code from now on, where it serves. A short search loads it."""
        if not self.searcher.uses_compiled_code and self.searcher.can_fuse(settings):
            self.searcher.uses_compiled_code = True
            blank = Item.of(Record(0, ()), self.auditor, self._codec)
            self.searcher.hypotheses([blank], Plan(replace(settings, max_length=1), grounded, 1), {})

    @torch.inference_mode()
    def write(
        self,
        records: Sequence[Record],
        settings: SearchSettings,
        grounded: bool,
        traced: bool,
        together: int,
        memo: Memo | None = None,
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        settings = replace(
            settings,
            beam=max(settings.beam, settings.n_best) if grounded or not settings.sample else settings.n_best,
            max_length=settings.max_length or max(self._usual_max_length, settings.min_length),
        )
        items = [Item.of(record, self.auditor, self._codec) for record in records]
        readable = [item for item in items if item.is_readable]
        drafts = self._drafts(readable, Plan(settings, grounded, together), {} if memo is None else memo)
        scores = self._scores(readable, drafts, together) if traced or settings.threshold else {}
        written = (
            _output(item, own, scores.get(place), settings, traced)
            for place, (item, own) in enumerate(zip(readable, drafts, strict=True))
        )
        return [
            next(written)
            if item.is_readable
            else _output(item, [Draft.of(item, NOTHING, settings)], None, settings, False)
            for item in items
        ]

    def _drafts(self, items: list[Item], plan: Plan, memo: Memo) -> list[list[Draft]]:
        drafts = self._search(items, plan, memo)
        faulty = [at for at, found in enumerate(drafts) if plan.grounded and found[-1].severity]
        retried = self._search([items[at] for at in faulty], _wider(plan), memo)
        for at, found in zip(faulty, retried, strict=True):
            drafts[at] = least_faulty(drafts[at] + found, plan.settings.n_best)
        return drafts

    def _search(self, items: list[Item], plan: Plan, memo: Memo) -> list[list[Draft]]:
        if not items:
            return []
        return chosen_drafts(items, self.searcher.hypotheses(items, plan, memo), plan.settings, plan.grounded)

    def _scores(self, items: list[Item], drafts: list[list[Draft]], together: int) -> dict[int, TextScores]:
        """What the model makes of each record's best text, by the record's place."""
        scores: dict[int, TextScores] = {}
        for places in like_lengths([len(item.encoded.rows) for item in items], together):
            source = source_tensor([items[at].encoded.rows for at in places], self._runtime.device)
            texts = [[*drafts[at][0].hypothesis.tokens, END] for at in places]
            with self._runtime.autocast(rows=len(places)):
                scores.update(zip(places, force(self.network, source, texts), strict=True))
        return scores


def _wider(plan: Plan) -> Plan:
    beam = max(plan.settings.beam, _WIDER_BEAM)
    # Against a mean log probability, no amount of rambling would cost as much as an omission.
    wider = replace(plan.settings, beam=beam, length_penalty=0.0, sample=False, consensus=False, rerank=True)
    return Plan(wider, plan.grounded, math.ceil(plan.together * plan.settings.beam / beam), _URGE)


def _output(
    item: Item, drafts: list[Draft], scores: TextScores | None, settings: SearchSettings, traced: bool
) -> Output:
    (hypothesis, reading, findings), tokens = drafts[0], None
    if scores:
        ids, limit = hypothesis.tokens, settings.threshold
        kept = [at for at in range(len(ids)) if not limit or math.exp(scores["log_confidence"][at]) > limit]
        text, spans = item.written([ids[at] for at in kept])
        if text != reading.text:
            findings = findings_in(reading := item.reader.read(text))
            if len(ids) == settings.max_length:
                findings.append(truncation(text))
        if traced:
            tokens = trace(item, text, dict(zip(kept, spans, strict=True)), scores, findings)
    listed = drafts if settings.n_best > 1 else []
    candidates = [
        Candidate(one.reading.text, one.hypothesis.log_prob, *Verdict.of(one.reading.text, one.findings))
        for one in listed
    ]
    sureness = confidence(reading, findings)
    record_id = item.reader.record.id
    return Output.of(
        record_id, reading.text, sureness, findings, candidates=candidates or None, tokens=tokens
    )
