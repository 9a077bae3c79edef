"""Tokens, and pairs of them, that only a few others ever follow.

A model with little data may open a phrase for a field that the record lacks, and then has to break it off:
"It is made of oak and holds." The training texts show that "holds" is never followed by a full stop.
"""

from collections.abc import Container, Iterable, Sequence

import numpy as np

from nlgtool.encoding.arrays import TOKEN, Ragged
from nlgtool.text.vocabulary import END, UNKNOWN

Join = tuple[tuple[int, ...], list[int]]  # A context, and all that may follow it.
_TOKENS = 2_000_000
_SURPRISE = 0.04  # The most that Good-Turing may leave for followers not yet seen.


def learn_joins(targets: Ragged, size: int) -> list[Join]:
    tokens = targets.rows[:_TOKENS, TOKEN].astype(np.int64)
    tokens, found = np.where(tokens < size, tokens, UNKNOWN), []
    for length, contexts in ((1, tokens[:-1]), (2, tokens[:-2] * size + tokens[1:-1])):
        joins, counts = np.unique(contexts * size + tokens[length:], return_counts=True)
        keys, starts = np.unique(joins // size, return_index=True)
        totals, singles = (np.add.reduceat(values, starts) for values in (counts, counts * (counts == 1)))
        bounds = np.append(starts, len(joins))
        for index in np.flatnonzero(singles + 1 <= _SURPRISE * totals):
            context = divmod(int(keys[index]), size)[-length:]
            if UNKNOWN not in context and END not in context:
                found.append((context, (joins[bounds[index] : bounds[index + 1]] % size).tolist()))
    return found


class Joins:
    def __init__(self, joins: Iterable[Join]):
        self._followers = {context: frozenset(followers) for context, followers in joins}

    def broken(self, tokens: Sequence[int], free: Container[int]) -> int:
        """How many tokens stand where they never could. The `free` ones may stand anywhere."""
        find = self._followers.get
        return sum(
            token not in free and token not in (find((before, last)) or find((last,)) or (token,))
            for before, last, token in zip([END, *tokens], tokens, tokens[1:], strict=False)
        )
