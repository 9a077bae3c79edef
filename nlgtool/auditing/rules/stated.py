"""A text's numbers, each with the record's numbers that it may be."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.text.words import Span
from nlgtool.values.amounts import Amount, amounts_in

_DASHES = ("-", "–", ":")


class Stated(NamedTuple):
    amount: Amount
    places: range
    figures: list[Figure]

    @property
    def span(self) -> Span:
        return self.amount.start, self.amount.end


def stated_numbers(text: ParsedText, figures: Figures, settled: set[int]) -> Iterator[Stated]:
    """Not those that are `settled`, or inside a value that the text quotes."""
    for amount in amounts_in(text.plain, text.language):
        places = text.places((amount.start, amount.end))
        digits = text.places((amount.start, amount.parts[-1].unit_start))
        is_quoted = text.quoted.issuperset(digits) and (places.stop - 1 in text.quoted or not amount.units)
        if places and not is_quoted and settled.isdisjoint(digits):
            fitting = [figure for figure in figures.held if figure.fits(amount)]
            owner = owner_in_brackets(text, figures, places.start) if len(fitting) > 1 else None
            own = [figure for figure in fitting if owner is not None and figures.owner(figure.slot) == owner]
            yield Stated(amount, places, own or fitting)


def dashed_pairs(text: ParsedText, stated: list[Stated]) -> list[tuple[Stated, Stated]]:
    """Numbers that a dash joins, as in a score or a range."""
    return [
        (a, b) for a, b in pairwise(stated) if text.plain[a.amount.end : b.amount.start].strip() in _DASHES
    ]


def owner_in_brackets(text: ParsedText, figures: Figures, place: int) -> int | None:
    """The owner in whose brackets this word stands."""
    written = text.reading.written
    opening = next((at for at in range(place, -1, -1) if written[at] in ("(", ")")), 0)
    return owner_ending_at(text, figures, opening) if written[opening] == "(" else None


def owner_ending_at(text: ParsedText, figures: Figures, place: int) -> int | None:
    named = next((one.slot for one in text.reading.mentions if one.end == place), None)
    owners = (figures.owner(figure.slot) for figure in figures.cells)
    return named if named is not None and named in owners else None
