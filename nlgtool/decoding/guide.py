"""Steering a search by reading each unfinished text against its record."""

from collections.abc import Sequence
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

    def cost(record: int, tokens: list[int], token: int) -> float:
        item, reader = items[record], items[record].reader
        if token == END:
            text = item.text(tokens)
            return final_cost(reader, text, reader.read(text), item.broken_joins([*tokens, END]))
        reading = reader.read(item.text([*tokens, token]))
        unsaid = len(reader.unsaid(reading))
        return (
            _UNSUPPORTED * reader.settled_claims(reading)
            + _STILL_UNSAID * unsaid
            + _BROKEN_JOIN * item.broken_joins([*tokens, token])
            + _CLUMSY * (reading.repeats + stutters(reader, reading))
        )

    def pick(log_probs_BKW: Tensor, beams: Beams) -> Extensions:
        extensions = candidates(log_probs_BKW, beams)
        costs_BN = np.full(extensions.costs_BN.shape, np.inf)
        for row, (record, texts) in enumerate(
            zip(beams.records_B.tolist(), beams.tokens_BKT[..., 1:].tolist(), strict=True)
        ):
            best: list[float] = []  # The totals of those that would fill the beam so far.
            lowest = np.inf
            for column, (parent, token, log_prob, _) in enumerate(
                zip(*(part[row].tolist() for part in extensions), strict=True)
            ):
                # Reading is the slow part. Stop where stating one more field would not be enough to get in.
                if log_prob <= DEAD or (
                    len(best) == beam and log_prob - max(0, lowest - _STILL_UNSAID) < best[0]
                ):
                    break
                costs_BN[row, column] = price = cost(record, texts[parent], token)
                lowest = min(lowest, price)
                if token != END:
                    (heappush if len(best) < beam else heappushpop)(best, log_prob - price)
        return extensions.priced(costs_BN)

    return pick
