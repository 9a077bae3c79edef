"""Steering a search by reading each unfinished text against its record."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappush, heappushpop

import numpy as np
from torch import Tensor

from nlgtool.decoding.fluency import is_unfinished, loops, stutters
from nlgtool.decoding.item import Item
from nlgtool.decoding.search import DEAD, Beams, Extensions, Picker, most_likely
from nlgtool.grounding.audit import Reader, Reading
from nlgtool.text.vocabulary import END

# Costs, in the same units as log probability.
_STILL_UNSAID = 1.0  # Puts hypotheses that have stated more ahead, so that the beam keeps them.
_LEFT_UNSAID = 30.0  # Finite, since a flagged omission is better than nonsense that holds the missing words.
_OPTIONAL = 5.0
_BROKEN_JOIN = 15.0  # Less than an omission, since a new kind of record may need a new join.
_CLUMSY = 100.0  # A fact stated twice, a stutter, a loop, or an unfinished sentence.
_UNSUPPORTED = 1000.0
_CANDIDATES_PER_HYPOTHESIS = 4


def final_cost(reader: Reader, text: str, reading: Reading, broken_joins: int) -> float:
    """What is wrong with a finished text; 0 if nothing is."""
    clumsy = (
        reading.repeats
        + stutters(reader, reading)
        + loops(reader, reading)
        + is_unfinished(reader, text, reading)
    )
    costs = _LEFT_UNSAID * len(reader.unsaid(reading)) + _BROKEN_JOIN * broken_joins
    return _UNSUPPORTED * len(reading.claims) + _CLUMSY * clumsy + costs


def optional_cost(reader: Reader, reading: Reading) -> float:
    """A nudge towards optional fields, each by how often the training texts state it."""
    unsaid = (field for slot, field in enumerate(reader.fields) if slot not in reading.stated)
    return _OPTIONAL * sum(field.stated for field in unsaid if not field.required)


def guide(items: Sequence[Item], beam: int) -> Picker:
    """Pick extensions by log probability less cost."""
    candidates = most_likely(_CANDIDATES_PER_HYPOTHESIS * beam)

    def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
        extensions = candidates(log_probs_BKW, beams)
        costs_BN = np.full(extensions.costs_BN.shape, np.inf)
        for row, record in enumerate(beams.records_B.tolist()):
            texts = beams.tokens_BKT[row, :, 1:].tolist()
            ways = zip(*(part[row].tolist() for part in extensions[:3]), strict=True)
            costs = list(_costs(items[record], texts, ways, beam))
            costs_BN[row, : len(costs)] = costs
        return extensions.priced(costs_BN)

    return pick


def _costs(
    item: Item, texts: list[list[int]], ways: Iterable[tuple[int, int, float]], beam: int
) -> Iterator[float]:
    """Reading is slow, so this stops where stating one more field would not be enough to enter the beam."""
    best: list[float] = []  # The totals of those that would fill the beam so far.
    lowest = np.inf
    for parent, token, log_prob in ways:
        if log_prob <= DEAD or (len(best) == beam and log_prob - max(0, lowest - _STILL_UNSAID) < best[0]):
            return
        yield (cost := _cost(item, [*texts[parent], token]))
        lowest = min(lowest, cost)
        if token != END:
            (heappush if len(best) < beam else heappushpop)(best, log_prob - cost)


def _cost(item: Item, tokens: list[int]) -> float:
    reader, broken_joins = item.reader, item.broken_joins(tokens)
    if tokens[-1] == END:
        text = item.text(tokens[:-1])
        return final_cost(reader, text, reader.read(text, thoroughly=False), broken_joins)
    reading = reader.read(item.text(tokens), thoroughly=False)
    return (
        _UNSUPPORTED * reader.settled_claims(reading)
        + _STILL_UNSAID * len(reader.unsaid(reading))
        + _BROKEN_JOIN * broken_joins
        + _CLUMSY * (reading.repeats + stutters(reader, reading))
    )
