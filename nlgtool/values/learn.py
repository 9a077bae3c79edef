"""Finding the renderings that explain one column's texts."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from nlgtool.text.words import Span, word_spans
from nlgtool.thresholds import HALF, RECURS, SLIPS
from nlgtool.values.compounds import Compound, compound_renderings
from nlgtool.values.dates import Date, date_renderings
from nlgtool.values.lists import Listing, items_of, list_renderings
from nlgtool.values.names import Inflected, NamePart, Prefixed, name_renderings
from nlgtool.values.numbers import Number, number_renderings, quantity_of
from nlgtool.values.rendering import CASES, Rendering, Typed, ValueExample

AnyRendering = Typed | Number | Compound | Date | Listing | NamePart | Prefixed | Inflected
MOST_RENDERINGS = 6
_MOST_BY_CHANCE = 1 - 1 / 3  # Other rows' values must fit a text a third less often than its own.
_BLANK = "\0"
_NAME_BEFORE = regex.compile(r"(?<=\w \p{Lu}\w+ |\b\p{Lu}\. )")
_NAME_AFTER = regex.compile(r" \p{Lu}")


class Sighting(NamedTuple):
    """A value with its text, and where that text has the record's other values."""

    value: str
    text: str
    others: Sequence[Span]


def learn_renderings(sightings: Sequence[Sighting], of_words: bool) -> list[AnyRendering]:
    """Commonest first. Each is the one that explains most of what the earlier ones left.

    Unless `of_words`, only numbers and dates have other forms.
    """
    chosen: list[AnyRendering] = []
    whole = sightings
    enough = max(min(RECURS, math.ceil(HALF * len(sightings))), SLIPS * len(sightings), 1)
    while len(chosen) < MOST_RENDERINGS and len(sightings) >= enough:
        places = {
            rendering: found
            for rendering in dict.fromkeys(
                _proposals([ValueExample(*one[:2]) for one in sightings], of_words)
            )
            if _count(found := _places(rendering, sightings)) >= _needed(rendering, enough, len(sightings))
            and _is_no_accident(rendering, sightings, found)
        }
        places = _outermost(places)
        best = max(places, key=lambda rendering: _count(places[rendering]), default=None)
        if best is None or _count(places[best]) < _needed(best, enough, len(sightings)):
            break
        chosen.append(best)  # type: ignore[arg-type]
        sightings = [
            one._replace(text=_blanked(one.text, spans))
            for one, spans in zip(sightings, places[best], strict=True)
        ]
    if any(isinstance(one, Listing) for one in chosen):  # The others fit only its cells with one item.
        chosen = [one for one in chosen if isinstance(one, Listing) or _writes_lists(one, chosen, whole)]
    return [] if chosen == [Typed()] else chosen


def _writes_lists(rendering: Rendering, chosen: Sequence[Rendering], sightings: Sequence[Sighting]) -> bool:
    mark = next(one.cell_mark for one in chosen if isinstance(one, Listing))
    lists = [one for one in sightings if len(items_of(one.value, mark)) > 1]
    return isinstance(rendering, Typed) and _count(_places(rendering, lists)) >= RECURS


def is_a_fragment(rendering: Rendering) -> bool:
    """Whether it leaves out so much that it only refers to the value."""
    if isinstance(rendering, Date):
        return rendering.pattern == "{y}"
    return isinstance(rendering, NamePart) and rendering.which in ("first word", "last word")


def _needed(rendering: Rendering, enough: float, sightings: int) -> float:
    """Any value shares a word with some texts, so a part of a name has to be the rule."""
    return (
        max(enough, HALF * sightings)
        if isinstance(rendering, NamePart) and is_a_fragment(rendering)
        else enough
    )


def _proposals(examples: list[ValueExample], of_words: bool) -> Iterator[Rendering]:
    """Of those that explain as much, the first is taken."""
    yield from (Typed(case) for case in CASES if of_words or case == "typed")
    numbers = [example for example in examples if quantity_of(example.value)]
    if not all(spans_of(value, text) for value, text in numbers):
        yield from number_renderings(numbers)
        yield from compound_renderings(numbers)
    if others := [example for example in examples if not quantity_of(example.value)]:
        dates = date_renderings(others)  # A day may stand alone only beside another column's date.
        yield from (date for date in dates if of_words or date.pattern != "{d}")
    if others and of_words:
        yield from list_renderings(others)
        yield from name_renderings(others)


def _places(rendering: Rendering, sightings: Sequence[Sighting]) -> list[list[Span]]:
    is_one_word = isinstance(rendering, NamePart) and is_a_fragment(rendering)

    def places(value: str, text: str, others: Sequence[Span]) -> list[Span]:
        spans = spans_of(form, text) if (form := rendering.write(value)) else []
        if is_one_word:  # Beside another capital, it is a part of a name that is spelled otherwise.
            spans = [span for span in spans if not _goes_on(text, *span)]
        return [span for span in spans if not any(a <= span[0] and span[1] <= b for a, b in others)]

    return [places(*sighting) for sighting in sightings]


def _goes_on(text: str, start: int, end: int) -> bool:
    return bool(_NAME_BEFORE.match(text, start) or _NAME_AFTER.match(text, end))


def _is_no_accident(rendering: Rendering, sightings: Sequence[Sighting], found: list[list[Span]]) -> bool:
    """A rounded 4.6 is in every text that says "out of 5", and so in those of other records too."""
    if rendering == Typed():
        return True
    values = [one.value for one in sightings]
    others = values[len(values) // 2 :] + values[: len(values) // 2]
    swapped = [
        one._replace(value=new) for one, new in zip(sightings, others, strict=True) if new != one.value
    ]
    forms = {rendering.write(value) for value, spans in zip(values, found, strict=True) if spans}
    is_varied = len(forms) >= min(RECURS, HALF * len(sightings)) or isinstance(rendering, Typed)
    by_chance = _count(_places(rendering, swapped)) / max(1, len(swapped))
    return is_varied and by_chance < _MOST_BY_CHANCE * _count(found) / len(sightings)


def _outermost(places: dict[Rendering, list[list[Span]]]) -> dict[Rendering, list[list[Span]]]:
    """Without the spans inside longer ones, as a surname is inside a full name."""
    by_text = [set[Span]().union(*spans) for spans in zip(*places.values(), strict=True)]
    outer = [
        {(a, b) for a, b in spans if not any(c <= a and b <= d and (a, b) != (c, d) for c, d in spans)}
        for spans in by_text
    ]
    return {
        rendering: [
            [span for span in spans if span in kept] for spans, kept in zip(found, outer, strict=True)
        ]
        for rendering, found in places.items()
    }


def spans_of(form: str, text: str) -> list[Span]:
    """Where the text has exactly this, and not as a part of a word or number."""
    spans, start = [], text.find(form)
    while start >= 0:
        if _inside_words(text).isdisjoint((start, start + len(form))):
            spans.append((start, start + len(form)))
        start = text.find(form, start + 1)
    return spans


@lru_cache(maxsize=1 << 11)
def _inside_words(text: str) -> frozenset[int]:
    return frozenset(place for start, end in word_spans(text) for place in range(start + 1, end))


def _count(found: list[list[Span]]) -> int:
    return sum(map(bool, found))


def _blanked(text: str, spans: list[Span]) -> str:
    for start, end in spans:
        text = text[:start] + _BLANK * (end - start) + text[end:]
    return text
