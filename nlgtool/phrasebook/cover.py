"""Choosing sentences that state a row's fields between them. Each field is a bit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

_BEAM, _ALIKE = 32, 3  # Unfinished covers that are kept, and of those how many may state the same fields.
_PROGRESS = 3.0  # What a stated field is worth, when unfinished covers are compared.
_NO_OPENING = 40.0


class Option(NamedTuple):
    fields: int
    cost: float
    opens: bool


class Cover(NamedTuple):
    cost: float
    chosen: tuple[int, ...] = ()
    stated: int = 0
    opens: bool = False


# A longer cover that is not yet made: its cost, the one that it extends, what it adds, states and opens.
_Step = tuple[float, Cover, tuple[int, ...], int, bool]


def cheapest_covers(
    options: Sequence[Option], omissions: Mapping[int, float], repeats: Mapping[int, float]
) -> list[Cover]:
    """Best first.

    `omissions` has the cost of leaving out each wanted field, and `repeats` of stating one twice.
    """
    covers = [Cover(0.0)]
    twice = cache(lambda both: sum(each for one, each in repeats.items() if one & both))
    for bit, omission in omissions.items():
        stating = [((at,), *option) for at, option in enumerate(options) if option.fields & bit]
        steps: list[_Step] = [
            (one.cost, one, (), one.stated, one.opens) for one in covers if one.stated & bit
        ]
        for cover in (cover for cover in covers if not cover.stated & bit):
            so_far, _, stated, has_opened = cover
            steps.append((so_far + omission, cover, (), stated, has_opened))
            steps += [
                (so_far + cost + twice(fields & stated), cover, added, stated | fields, has_opened or opens)
                for added, fields, cost, opens in stating
            ]
        covers = _most_promising(steps)
    return sorted(one._replace(cost=one.cost + _NO_OPENING * (not one.opens)) for one in covers)


def _most_promising(steps: list[_Step]) -> list[Cover]:
    kept, counts = list[Cover](), defaultdict[tuple[int, bool], int](int)
    promises = [cost - _PROGRESS * stated.bit_count() for cost, _, _, stated, _ in steps]
    for at in sorted(range(len(steps)), key=promises.__getitem__):
        cost, cover, added, stated, opens = steps[at]
        counts[stated, opens] += 1
        if counts[stated, opens] <= _ALIKE:
            kept.append(Cover(cost, cover.chosen + added, stated, opens))
            if len(kept) == _BEAM:
                break
    return kept
