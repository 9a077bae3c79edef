"""Rules for a text's numbers: each must be the record's, or follow from it, with its sign and its unit."""

from collections.abc import Iterator
from functools import cached_property

from nlgtool.auditing.english import BELOW_ZERO, LOSSES
from nlgtool.auditing.fields import FieldNames
from nlgtool.auditing.parsed import ParsedText, doubt
from nlgtool.auditing.rules.changes import wrong_directions, wrong_trends
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.auditing.rules.implied import Implied
from nlgtool.auditing.rules.roles import Roles
from nlgtool.auditing.rules.stated import Stated, stated_numbers
from nlgtool.auditing.rules.times import Times
from nlgtool.data.outputs import Finding
from nlgtool.thresholds import REACH
from nlgtool.values.units import NO_UNITS, RATIO, unit_name

_UNHELD = "is not in the record"


class Numbers:
    def __init__(self, text: ParsedText, names: FieldNames, times: Times, settled: set[int]):
        """Other rules answer for the words that are `settled`."""
        self._text, self._times = text, times
        self.figures = Figures(text, names)
        self.stated = list(stated_numbers(text, self.figures, settled))
        self.roles = Roles(text, self.figures, self.stated)

    @cached_property
    def places(self) -> set[int]:
        """The words that these rules answer for."""
        return set[int]().union(*(one.places for one in self.stated))

    @property
    def slots(self) -> set[int]:
        """Those that the text states."""
        return {figure.slot for one in self.stated for figure in one.figures if figure.is_whole_cell}

    def findings(self) -> Iterator[Finding]:
        implied = Implied(self._text, self.figures, self._times, self.stated)
        for one in self.stated:
            if (finding := self._wrong(one)) and not implied.explains(one, bool(self.roles.named_field(one))):
                yield finding
        yield from self.roles.reversed_pairs()
        if self._text.language == "en":
            yield from wrong_directions(self._text, self.figures, self.stated)
            yield from wrong_trends(self._text, self.figures, self.stated)

    def _wrong(self, one: Stated) -> Finding | None:
        """In a heading a bare number is layout, unless a column's name stands beside it."""
        text, place = self._text, one.places.start
        if _is_vague(text, one):
            return self._miscounted(one) or self.roles.out_of_series(one)
        is_bare_aside = place in text.asides and place not in text.absences and not one.amount.units
        if is_bare_aside and not self.roles.named_field(one):
            return None
        finding = self.roles.misplaced(one) if one.figures else self._unheld(one)
        # A summary of free text puts its numbers among other words, and rounds or counts them freely.
        is_loose = one.figures or one.amount.form != "digits" or one.amount.bound != "exactly"
        is_in_a_name = text.written(place - 1).isupper() and text.plain[one.span[0] - 1] == "-"  # COVID-19.
        is_weak = (is_loose and text.retells(place)) or (is_in_a_name and text.prose_stems)
        return doubt(finding) if finding and is_weak else finding

    def _miscounted(self, one: Stated) -> Finding | None:
        """A vague number counts if a column has the next word for its name, as in "one bedroom"."""
        text, following = self._text, self._text.stemmed([self._text.word(one.places.stop)])
        counted = [f for f in self.figures.cells if text.stemmed(self.figures.key(f.slot)) == following]
        if not counted or any(figure.fits(one.amount) for figure in counted):
            return None
        return text.contradiction(one.span, counted[0].slot, _UNHELD)

    def _unheld(self, one: Stated) -> Finding | None:
        text, amount, held = self._text, one.amount, self.figures.held
        for figure in (f for f in held if f.amount and f._replace(amount=-f.amount).fits(amount)):
            is_right = figure.amount < 0 and _is_negative_in_words(text, one)
            return None if is_right else text.contradiction(one.span, figure.slot, "has the wrong sign")
        bare = amount._replace(units=NO_UNITS, bound="exactly")
        for figure in (f for f in held if f.fits(bare) and f.is_in_another_unit(amount.units)):
            return text.contradiction(one.span, figure.slot, f"is not in {unit_name(figure.units)}")
        if _is_wording(text, one):
            return None
        meant = self._meant(one)
        return (
            text.contradiction(one.span, meant[0].slot, _UNHELD)
            if len(meant) == 1
            else text.invention(one.span)
        )

    def _meant(self, one: Stated) -> list[Figure]:
        """The figures that a wrong number may stand for, by the name beside it or else by its unit."""
        if named := self.roles.named_field(one):
            return [figure for figure in self.figures.held if figure.labels == named.labels]
        units = one.amount.units
        return [figure for figure in self.figures.cells if figure.units and units and figure.in_units(units)]


def _is_vague(text: ParsedText, one: Stated) -> bool:
    """The word "one" is also an article, and "half" is in "the first half"."""
    amount, is_spelled = one.amount, text.plain[one.amount.start].isalpha()
    if amount.form == "fraction":
        return is_spelled and amount.units == {RATIO} and text.word(one.places.stop) != "of"
    return amount.form == "words" and amount.amount == 1


def _is_negative_in_words(text: ParsedText, one: Stated) -> bool:
    around = text.at(range(one.places.start - REACH, one.places.stop + REACH))
    before = text.at(range(text.clause(one.places.start).start, one.places.start))
    return (not BELOW_ZERO.isdisjoint(around) and "from" not in around) or not LOSSES.isdisjoint(before)


def _is_wording(text: ParsedText, one: Stated) -> bool:
    """The lexicon has it as a constant, or it is a word of the record, as in a name."""
    indexed, place = text.reading.indexed, one.places.start
    is_a_constant = text.at(range(place - 1, place + 1)) in indexed.compiled.wording
    return is_a_constant or (one.amount.form == "words" and text.words[place] in indexed.words)
