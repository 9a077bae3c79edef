"""Choosing sentences that state a row's fields between them. Each field is a bit."""

from collections import Counter
from collections.abc import Mapping, Sequence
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


def cheapest_covers(
    options: Sequence[Option], omissions: Mapping[int, float], repeats: Mapping[int, float]
) -> list[Cover]:
    """Best first.

    `omissions` has the cost of leaving out each wanted field, and `repeats` of stating one twice.
    """
    covers = [Cover(0.0)]
    for bit, omission in omissions.items():
        stating = [(at, option) for at, option in enumerate(options) if option.fields & bit]
        longer = [cover for cover in covers if cover.stated & bit]
        for cover in (cover for cover in covers if not cover.stated & bit):
            longer.append(cover._replace(cost=cover.cost + omission))
            for at, (fields, cost, opens) in stating:
                twice = (
                    sum(each for one, each in repeats.items() if one & both)
                    if (both := fields & cover.stated)
                    else 0
                )
                longer.append(
                    Cover(
                        cover.cost + cost + twice,
                        (*cover.chosen, at),
                        cover.stated | fields,
                        cover.opens or opens,
                    )
                )
        covers = _most_promising(longer)
    return sorted(one._replace(cost=one.cost + _NO_OPENING * (not one.opens)) for one in covers)


def _most_promising(covers: list[Cover]) -> list[Cover]:
    kept, counts = list[Cover](), Counter[tuple[int, bool]]()
    for cover in sorted(covers, key=lambda one: one.cost - _PROGRESS * one.stated.bit_count()):
        counts[cover.stated, cover.opens] += 1
        if counts[cover.stated, cover.opens] <= _ALIKE:
            kept.append(cover)
        if len(kept) == _BEAM:
            break
    return kept
