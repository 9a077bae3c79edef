"""The network as a writer: records in, and for each the best of its searched texts, checked."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from msgspec.structs import replace

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output, Verdict
from nlgtool.data.record import Record
from nlgtool.decoding.drafts import Checks, Draft, chosen_drafts
from nlgtool.decoding.item import Item
from nlgtool.decoding.search import NOTHING
from nlgtool.decoding.searcher import Memo, Plan, Searcher, like_lengths
from nlgtool.decoding.trace import TextScores, force, source_tensor, trace
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.score import confidence
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.phrasebook.vouching import Vouch
from nlgtool.runtime.device import Runtime
from nlgtool.text.vocabulary import END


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
        self.network, self.compiled, self._codec, self._runtime = (
            network,
            CompiledLexicon(lexicon),
            codec,
            runtime,
        )
        self.searcher = Searcher(network, codec, self.compiled, rare_tokens, runtime)
        self._usual_max_length = longest_text * 3 // 2 + 10

    @torch.inference_mode()
    def compile(self, settings: SearchSettings, grounded: bool) -> None:
        """Search with compiled code from now on, where it serves. A short search loads it."""
        if not self.searcher.uses_compiled_code and self.searcher.can_fuse(settings):
            self.searcher.uses_compiled_code = True
            blank = Item.of(Record(0, ()), self.compiled, self._codec)
            self.searcher.hypotheses([blank], Plan(replace(settings, max_length=1), grounded, 1), {})

    @torch.inference_mode()
    def write(
        self,
        records: Sequence[Record],
        plan: Plan,
        vouch: Vouch,
        traced: bool = False,
        memo: Memo | None = None,
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        asked, grounded, together = plan
        count = max(asked.n_best, asked.variants)
        settings = replace(
            asked,
            beam=max(asked.beam, count) if grounded or not asked.sample else count,
            n_best=count,
            max_length=asked.max_length or max(self._usual_max_length, asked.min_length),
        )
        items, checks = (
            [Item.of(record, self.compiled, self._codec) for record in records],
            Checks(settings, vouch),
        )
        readable = [item for item in items if item.is_readable]
        found = self.searcher.hypotheses(
            readable, Plan(settings, grounded, together), {} if memo is None else memo
        )
        drafts = chosen_drafts(readable, found, checks, grounded) if readable else []
        scores = self._scores(readable, drafts, together) if traced or settings.threshold else {}
        written = (
            _output(item, own, scores.get(place), checks, asked, traced)
            for place, (item, own) in enumerate(zip(readable, drafts, strict=True))
        )
        return [
            next(written)
            if item.is_readable
            else _output(item, [checks.draft(item, NOTHING)], None, checks, asked, False)
            for item in items
        ]

    def _scores(self, items: list[Item], drafts: list[list[Draft]], together: int) -> dict[int, TextScores]:
        """What the model makes of each record's best text, by the record's place."""
        scores: dict[int, TextScores] = {}
        for places in like_lengths([len(item.encoded.rows) for item in items], together):
            source = source_tensor([items[at].encoded.rows for at in places], self._runtime.device)
            texts = [[*drafts[at][0].hypothesis.tokens, END] for at in places]
            with self._runtime.autocast(rows=len(places)):
                scores.update(zip(places, force(self.network, source, texts), strict=True))
        return scores


def _output(
    item: Item,
    drafts: list[Draft],
    scores: TextScores | None,
    checks: Checks,
    asked: SearchSettings,
    traced: bool,
) -> Output:
    best, tokens = drafts[0], None
    if scores:
        ids, limit = best.hypothesis.tokens, asked.threshold
        kept = [at for at in range(len(ids)) if not limit or math.exp(scores["log_confidence"][at]) > limit]
        text, spans = item.written([ids[at] for at in kept])
        if text != best.reading.text:
            best = checks.draft(item, replace(best.hypothesis, regret=0), align(item.indexed, text))
        if traced:
            tokens = trace(item, text, dict(zip(kept, spans, strict=True)), scores, best.findings)
    listed = drafts[: asked.n_best] if asked.n_best > 1 else []
    candidates = [
        Candidate(one.reading.text, one.hypothesis.log_prob, *Verdict.of(one.reading.text, one.findings))
        for one in listed
    ]
    output = Output.of(
        item.indexed.record.id,
        best.reading.text,
        confidence(best.findings, best.backing.examples),
        best.findings,
        candidates=candidates or None,
        tokens=tokens,
    )
    others = (one.reading.text for one in drafts[1:] if one.severity <= best.severity)
    return output.with_variants(others, asked.variants) if asked.variants > 1 else output
