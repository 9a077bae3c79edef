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
from nlgtool.grounding.findings import findings_in, support
from nlgtool.models.confidence import keep_logit
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.text.words import Span

Row = dict[str, list[float]]  # One text's share of each part of `Scores` that the model has.


def force(model: GeneratorNetwork[Any], source_BSC: Tensor, texts: Sequence[Sequence[int]]) -> list[Row]:
    """Score texts that end in the end mark."""
    targets = Ragged.of_column(texts).padded()[..., 0]
    scores = model.score(source_BSC, torch.from_numpy(targets).to(source_BSC.device))
    parts = {name: part.tolist() for name, part in scores._asdict().items() if part is not None}
    return [{name: part[row][: len(text)] for name, part in parts.items()} for row, text in enumerate(texts)]


def source_tensor(records: Sequence[Sequence[Sequence[int]]], device: torch.device) -> Tensor:
    sources = Ragged.of(records, len(records[0][0]))
    return torch.from_numpy(sources.padded()).to(device)


@torch.inference_mode()
def trace_given(
    model: GeneratorNetwork[Any], items: Sequence[Item], texts: Sequence[str], training: TrainingSettings
) -> list[list[TokenTrace]]:
    readings = [item.reader.read(text) for item, text in zip(items, texts, strict=True)]
    tokens = [i.codec.lineariser.target(i.encoded.source, r) for i, r in zip(items, readings, strict=True)]
    ids = [
        i.codec.target_ids(i.encoded, [t.piece for t in own]) for i, own in zip(items, tokens, strict=True)
    ]
    rows = force(model, source_tensor([item.encoded.rows for item in items], model.bias.device), ids)
    traces = []
    for item, reading, own, row in zip(items, readings, tokens, rows, strict=True):
        if model.settings.confidence:
            logits = keep_logit(torch.tensor(row["log_confidence"]), training.rho, training.gamma)
            row["log_keep"] = F.logsigmoid(logits).tolist()
        spans = {position: (token.start, token.end) for position, token in enumerate(own)}
        traces.append(trace(item, reading.text, spans, row, findings_in(reading)))
    return traces


def trace(
    item: Item, text: str, spans: Mapping[int, Span], row: Row, findings: Sequence[Finding]
) -> list[TokenTrace]:
    """One entry for each token that has a place in the text."""
    reader, source, tags = item.reader, item.encoded.source, item.codec.tags

    def probability(name: str, position: int) -> float | None:
        return math.exp(row[name][position]) if name in row else None

    def entry(position: int, start: int, end: int) -> TokenTrace:
        slot = source.slot_of[int(row["attended"][position])] if "attended" in row else -1
        return TokenTrace(
            text=text[start:end],
            start=start,
            end=end,
            probability=math.exp(row["calibrated"][position]),
            confidence=math.exp(row["log_confidence"][position]),
            attention_score=row["attention_score"][position] if "attention_score" in row else None,
            base_probability=probability("base_log_prob", position),
            copy_share=row["copy_share"][position] if "copy_share" in row else None,
            source_field=reader.record.facts[reader.slots[slot].fact].key if slot >= 0 else None,
            keep_probability=probability("log_keep", position),
            tag=tags[int(row["tag"][position])] if "tag" in row else None,
            support=support(findings, (start, end)),
        )

    return [entry(position, *span) for position, span in spans.items()]
