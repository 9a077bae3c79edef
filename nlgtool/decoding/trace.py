"""What the model made of each token of a text, from one forced pass."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from nlgtool.data.outputs import TokenTrace
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import Ragged
from nlgtool.encoding.linearise import Linearised
from nlgtool.models.interface import Scores
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.text.words import Span

Row = dict[str, list[float]]  # One text's share of each part of `Scores` that the model has.


def force(model: RecurrentGenerator, source_BSC: Tensor, texts: Sequence[Sequence[int]], whole: bool) -> list[Row]:
    """Score texts that end in the end mark. Unless `whole`, only their confidence is given."""
    targets = Ragged.of([[(token,) for token in text] for text in texts], columns=1).padded()[..., 0]
    scores = model.score(source_BSC, torch.from_numpy(targets).to(source_BSC.device), None if whole else 0)
    names = [name for name in Scores._fields if getattr(scores, name) is not None] if whole else ["log_confidence"]
    parts = {name: getattr(scores, name).tolist() for name in names}
    return [{name: part[row][: len(text)] for name, part in parts.items()} for row, text in enumerate(texts)]


def text_confidence(log_confidences: Sequence[float]) -> float:
    """The geometric mean over a text's tokens and its end mark."""
    return round(math.exp(sum(log_confidences) / len(log_confidences)), 4)


def trace(
    record: Record, source: Linearised, text: str, spans: Sequence[Span | None], row: Row
) -> list[TokenTrace]:
    """One entry for each token that has a place in the text."""

    def probability(name: str, position: int) -> float | None:
        return math.exp(row[name][position]) if name in row else None

    def entry(position: int, start: int, end: int) -> TokenTrace:
        slot = source.slot_of[int(row["attended"][position])]
        return TokenTrace(
            text=text[start:end],
            start=start,
            end=end,
            probability=math.exp(row["calibrated"][position]),
            confidence=math.exp(row["log_confidence"][position]),
            attention_score=row["attention_score"][position],
            base_probability=probability("base_log_prob", position),
            copy_share=row["copy_share"][position] if "copy_share" in row else None,
            source_field=record.facts[source.slots[slot].fact].key if slot >= 0 else None,
            keep_probability=probability("log_keep", position),
        )

    return [entry(position, *span) for position, span in enumerate(spans) if span]
