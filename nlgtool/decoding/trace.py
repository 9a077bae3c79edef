"""What the model made of each token of a text, from one forced pass."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.config import TrainingSettings
from nlgtool.data.outputs import Finding, TokenTrace
from nlgtool.decoding.item import Item
from nlgtool.encoding.arrays import Ragged
from nlgtool.grounding.alignment import align
from nlgtool.grounding.findings import findings_in, support
from nlgtool.models.confidence import keep_logit
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.text.words import Span

TextScores = dict[str, list[float]]  # One text's share of each part of `TokenScores` that the model has.


def force(
    model: GeneratorNetwork[Any], source_BSC: Tensor, texts: Sequence[Sequence[int]]
) -> list[TextScores]:
    """Score texts that end in the end mark."""
    targets = Ragged.of_column(texts).padded()[..., 0]
    scores = model.score(source_BSC, torch.from_numpy(targets).to(source_BSC.device))
    parts = {name: part.tolist() for name, part in scores._asdict().items() if part is not None}
    return [
        {name: part[scores][: len(text)] for name, part in parts.items()} for scores, text in enumerate(texts)
    ]


def source_tensor(records: Sequence[Sequence[Sequence[int]]], device: torch.device) -> Tensor:
    sources = Ragged.of(records, len(records[0][0]))
    return torch.from_numpy(sources.padded()).to(device)


@torch.inference_mode()
def trace_given(
    model: GeneratorNetwork[Any], items: Sequence[Item], texts: Sequence[str], training: TrainingSettings
) -> list[list[TokenTrace]]:
    readings = [align(item.indexed, text) for item, text in zip(items, texts, strict=True)]
    tokens = [i.codec.lineariser.target(i.encoded.source, r) for i, r in zip(items, readings, strict=True)]
    ids = [
        i.codec.target_ids(i.encoded.ids, [t.piece for t in own])
        for i, own in zip(items, tokens, strict=True)
    ]
    rows = force(model, source_tensor([item.encoded.rows for item in items], model.bias.device), ids)
    traces = []
    for item, reading, own, scores in zip(items, readings, tokens, rows, strict=True):
        if model.settings.confidence:
            logits = keep_logit(torch.tensor(scores["log_confidence"]), training.rho, training.gamma)
            scores["log_keep"] = F.logsigmoid(logits).tolist()
        spans = {position: (token.start, token.end) for position, token in enumerate(own)}
        traces.append(trace(item, reading.text, spans, scores, findings_in(reading)))
    return traces


def trace(
    item: Item, text: str, spans: Mapping[int, Span], scores: TextScores, findings: Sequence[Finding]
) -> list[TokenTrace]:
    """One entry for each token that has a place in the text."""
    indexed, source, tags = item.indexed, item.encoded.source, item.codec.tags

    def probability(name: str, position: int) -> float | None:
        return math.exp(scores[name][position]) if name in scores else None

    def entry(position: int, start: int, end: int) -> TokenTrace:
        slot = source.slot_of[int(scores["attended"][position])] if "attended" in scores else -1
        return TokenTrace(
            text=text[start:end],
            start=start,
            end=end,
            probability=math.exp(scores["calibrated"][position]),
            confidence=math.exp(scores["log_confidence"][position]),
            attention_score=scores["attention_score"][position] if "attention_score" in scores else None,
            base_probability=probability("base_log_prob", position),
            copy_share=scores["copy_share"][position] if "copy_share" in scores else None,
            source_field=indexed.record.facts[indexed.slots[slot].fact].key if slot >= 0 else None,
            keep_probability=probability("log_keep", position),
            tag=tags[int(scores["tag"][position])] if "tag" in scores else None,
            support=support(findings, (start, end)),
        )

    return [entry(position, *span) for position, span in spans.items()]
