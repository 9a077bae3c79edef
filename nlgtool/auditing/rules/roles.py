"""Rules for a number's role: the record's own number is wrong beside another column's name, unit or owner."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

from nlgtool.auditing.english import DOWNWARD, UPWARD
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.auditing.rules.series import Series
from nlgtool.auditing.rules.stated import Stated, dashed_pairs, owner_ending_at, owner_in_brackets
from nlgtool.data.outputs import Finding

_NAMING = 2  # The most telling words on each side of a number that may name its role.
_ABBREVIATED = 4  # The fewest letters of a key's word that stand for a longer one, as temp does.
_MISPLACED = "has another number's role"
_BEFORE_A_YEAR, _YEARS = ("in", "since"), range(1000, 2200)
_LINKS = ("of", "is", "was", "are", "were", "at", "to", "a", "an", "the", "s", "has", "had", *_BEFORE_A_YEAR)


class Roles:
    def __init__(self, text: ParsedText, figures: Figures, stated: list[Stated]):
        self._text, self._figures, self._stated = text, figures, stated
        self._series = Series(text, figures)
        self.pairs = dashed_pairs(text, stated)
        self._paired = {one.places for pair in self.pairs for one in pair}

    def misplaced(self, one: Stated) -> Finding | None:
        is_paired = one.places in self._paired
        if finding := self._wrong_owner(one, is_paired) or self.out_of_series(one):
            return finding
        if is_paired or not all(figure.labels for figure in one.figures):
            return None
        if (rival := self.named_field(one) or self._field_with_its_unit(one)) is None:
            return None
        return self._text.contradiction(one.span, rival.slot, _MISPLACED)

    def out_of_series(self, one: Stated) -> Finding | None:
        """Only if it is of the series' kind."""
        pair = next((two for two in self.pairs if one in two), None)
        rivals = self._series.rivals_of_pair(*pair) if pair else self._series.rivals(one)
        if any(own.labels & rival.labels for own, rival in product(one.figures, rivals)):
            return self._text.contradiction(one.span, rivals[0].slot, _MISPLACED)
        return None

    def named_field(self, one: Stated) -> Figure | None:
        """The figure that the words beside the number name better than any that the number may be."""
        near, phrase = self._neighbours(one), self._text.phrase(one.places)
        is_alone = self._numbers.intersection(phrase) == set(one.places)
        around = near.union(self._text.stems[at] for at in phrase if is_alone)
        own = max((len(figure.labels & around) for figure in one.figures), default=0)
        better = (figure for figure in self._figures.held if len(figure.labels & near) > own)
        rivals = (figure for figure in better if self._could_be_meant(one, figure))
        return max(rivals, key=lambda figure: len(figure.labels & near), default=None)

    def _could_be_meant(self, one: Stated, rival: Figure) -> bool:
        units = one.amount.units
        if any(own.is_measured_like(units) for own in one.figures) and not rival.is_measured_like(units):
            return False
        is_a_year = self._text.word(one.places.start - 1) in _BEFORE_A_YEAR
        if not rival.in_units(units) or (is_a_year and rival.amount not in _YEARS):
            return False
        # In a cell with words, as in "60% wool, 40% silk", roles can only be swapped within that cell.
        if worded := [own for own in one.figures if not own.is_whole_cell]:
            return any(own.slot == rival.slot and own.labels.intersection(self._text.stems) for own in worded)
        return rival.is_whole_cell

    def _field_with_its_unit(self, one: Stated) -> Figure | None:
        """As in "€35" where the price is €20 and 35 is the stock."""
        sentence = {self._text.stems[at] for at in self._text.sentence(one.places.start)}
        if any(
            figure.units or not figure.is_whole_cell or figure.labels & sentence for figure in one.figures
        ):
            return None
        return next((f for f in self._figures.cells if f.units & one.amount.units and f.is_unit_sure), None)

    @cached_property
    def _labels(self) -> set[str]:
        return set[str]().union(*(figure.labels for figure in self._figures.held))

    def _neighbours(self, one: Stated) -> set[str]:
        """The labels in its heading, after it as in "3 rooms", and before it as in "the rent is 3"."""
        text = self._text
        headings = (own.label for own in text.layout.labelled if one.places.start in text.places(own.content))
        places = [
            *self._after(one),
            *self._before(one),
            *(at for span in headings for at in text.places(span)),
        ]
        words = {text.stems[at] for at in places if at not in text.quoted or text.stems[at] in self._labels}
        shortened = {
            own for own in self._labels if own[_ABBREVIATED - 1 :] and any(w.startswith(own) for w in words)
        }
        return (words & self._labels) | shortened

    def _after(self, one: Stated) -> Iterator[int]:
        links = ("of", "to", "for") if one.amount.units else ("of",)
        text, start = self._text, one.places.stop + (self._text.word(one.places.stop) in links)
        yield from text.places((one.amount.parts[-1].unit_start, one.amount.end))
        for place in range(start, start + _NAMING):
            if (
                text.divides(place)
                or text.words[place] in text.grammar.function_words
                or place in self._numbers
            ):
                return
            yield place

    def _before(self, one: Stated) -> Iterator[int]:
        """Not the words that follow the number before, which name that one."""
        text, found = self._text, list[int]()
        for place in range(one.places.start - 1, -1, -1):
            if place in self._numbers:
                found = [at for at in found if at > place + _NAMING]
            is_a_link = text.words[place] in _LINKS and not found
            if text.divides(place) or place in self._numbers or len(found) == _NAMING:
                break
            if text.words[place] in text.grammar.function_words and not is_a_link:
                break
            found += [place] * (not is_a_link)
        # In "the garden has 3 trees", the word after the number says what it counts.
        is_counted = not one.amount.units and any(self._after(one))
        yield from found if not is_counted or text.word(one.places.start - 1) == "of" else ()

    @cached_property
    def _numbers(self) -> set[int]:
        return set[int]().union(*(one.places for one in self._stated))

    def _wrong_owner(self, one: Stated, is_paired: bool) -> Finding | None:
        text, slots = self._text, self._text.reading.indexed.slots
        named = owner_in_brackets(text, self._figures, one.places.start)
        named = self._subject(one.places.start) if named is None and not is_paired else named
        if named is None:
            return None
        owners = (self._figures.owner(figure.slot) for figure in one.figures)
        if all(owner is not None and slots[owner].value != slots[named].value for owner in owners):
            return text.contradiction(
                one.span, one.figures[0].slot, f"does not belong to {slots[named].value}"
            )
        return None

    def _subject(self, place: int) -> int | None:
        """The owner that one verb ties this word to, as in "Ayr scored 2"."""
        link = self._text.word(place - 1)
        is_a_verb = self._text.language == "en" and (link.endswith("ed") or link in ("has", "had", "have"))
        is_tied = is_a_verb and link not in UPWARD | DOWNWARD
        return owner_ending_at(self._text, self._figures, place - 1) if is_tied else None

    def reversed_pairs(self) -> Iterator[Finding]:
        """Two numbers of one owner come in the order of their columns."""
        for first, second in self.pairs:
            cells = ([f.slot for f in one.figures if f.is_whole_cell] for one in (first, second))
            ways = [(a, b) for a, b in product(*cells) if a != b]
            if ways and all(
                a > b and self._figures.owner(a) == self._figures.owner(b) is not None for a, b in ways
            ):
                span = first.amount.start, second.amount.end
                yield self._text.contradiction(span, ways[0][1], "is the wrong way round")
