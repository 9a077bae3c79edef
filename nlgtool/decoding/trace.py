"""What the model made of each token of a text, from one forced pass."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nlgtool.config import TrainingSettings
from nlgtool.data.outputs import TokenTrace
from nlgtool.data.record import Pair, Record
from nlgtool.encoding.arrays import Ragged
from nlgtool.encoding.codec import Codec, Encoded
from nlgtool.encoding.linearise import Linearised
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


def source_tensor(records: Sequence[Encoded], device: torch.device) -> Tensor:
    sources = Ragged.of([record.rows for record in records], len(records[0].rows[0]))
    return torch.from_numpy(sources.padded()).to(device)


@torch.inference_mode()
def trace_given(
    model: GeneratorNetwork[Any], codec: Codec, pairs: Sequence[Pair], training: TrainingSettings
) -> list[list[TokenTrace]]:
    records = [codec.readable(record) for record, _ in pairs]
    encoded = [codec.encode(codec.lineariser.source(record)) for record in records]
    tokens = [codec.lineariser.target(e.source, text) for e, (_, text) in zip(encoded, pairs, strict=True)]
    ids = [
        codec.target_ids(e, [token.piece for token in text]) for e, text in zip(encoded, tokens, strict=True)
    ]
    traces = []
    for index, row in enumerate(force(model, source_tensor(encoded, model.bias.device), ids)):
        if model.settings.confidence:
            logits = keep_logit(torch.tensor(row["log_confidence"]), training.rho, training.gamma)
            row["log_keep"] = F.logsigmoid(logits).tolist()
        spans = [(token.start, token.end) for token in tokens[index]]
        traces.append(trace(records[index], encoded[index].source, pairs[index][1], spans, row, codec.tags))
    return traces


def text_confidence(log_confidences: Sequence[float]) -> float:
    """The geometric mean over a text's tokens and its end mark."""
    return round(math.exp(sum(log_confidences) / len(log_confidences)), 4)


def trace(
    record: Record, source: Linearised, text: str, spans: Sequence[Span | None], row: Row, tags: Sequence[str]
) -> list[TokenTrace]:
    """One entry for each token that has a place in the text."""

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
            source_field=record.facts[source.slots[slot].fact].key if slot >= 0 else None,
            keep_probability=probability("log_keep", position),
            tag=tags[int(row["tag"][position])] if "tag" in row else None,
        )

    return [entry(position, *span) for position, span in enumerate(spans) if span]
