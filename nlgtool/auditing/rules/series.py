"""The rule for numbered columns: a number said of "week 3" or "the third week" must be in `week_3`."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from nlgtool.auditing.english import CUMULATIVE, ORDINAL_ENDINGS
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.auditing.rules.stated import Stated
from nlgtool.values.number_words import ordinal_words

Member = tuple[str, str]  # The stem of a series' name, and a number in it.


class Series:
    def __init__(self, text: ParsedText, figures: Figures):
        self._text, self._figures, self._members = text, figures, dict[Member, list[Figure]]()
        for figure in figures.cells:
            for name, number in pairwise(text.stemmed(figures.key(figure.slot))):
                if name.isalpha() and number.isdecimal():
                    self._members.setdefault((name, number), []).append(figure)

    def rivals(self, one: Stated) -> list[Figure]:
        """The cells of the one member that the number's phrase names, if the number is none of them."""
        if not (member := self._member_for(one)):
            return []
        lead = range(self._text.clause(one.places.start).start, one.places.start)
        cells = self._of_the_subject(self._members[member], lead)
        measured = [figure for figure in cells if figure.in_units(one.amount.units)]
        if len(cells) == 2 and "each" in self._text.at(self._text.phrase(one.places)):
            return [figure for figure in measured if not figure.fits(one.amount)]
        total = cells[0]._replace(amount=sum(figure.amount for figure in cells))
        return [] if any(figure.fits(one.amount) for figure in (*cells, total)) else measured

    def rivals_of_pair(self, first: Stated, second: Stated) -> list[Figure]:
        """The member's two cells, if a pair such as a score is neither those nor a running total."""
        if not (member := self._member_for(first)) or len(cells := self._members[member]) != 2:
            return []
        numbers = sorted(int(number) for name, number in self._members if name == member[0])
        series = [self._members.get((member[0], str(number)), []) for number in numbers]
        sides = zip(*(own for own in series if len(own) == 2), strict=True)
        totals = [accumulate([figure.amount for figure in side]) for side in sides]
        held = [[figure.amount for figure in cells], *zip(*totals, strict=True)]
        said = sorted((first.amount.amount, second.amount.amount))
        return [] if any(sorted(two) == said for two in held) else cells

    def _member_for(self, one: Stated) -> Member | None:
        phrase = self._text.phrase(one.places)
        named = dict(self._named_in(phrase)) if self._members else {}
        is_cumulative = not CUMULATIVE.isdisjoint(self._text.at(phrase))
        is_clear = len(set(named.values())) == 1 and one.places.start not in named and not is_cumulative
        return named.popitem()[1] if is_clear else None

    def _of_the_subject(self, cells: list[Figure], lead: range) -> list[Figure]:
        """Those of the owners that the words before the number name, by their keys or their values."""
        text, shared = self._text, frozenset.intersection(*(figure.labels for figure in cells))
        mentions = (one for one in text.reading.mentions if one.start in lead and one.start in text.quoted)
        keys = (word for one in mentions for word in self._figures.key(one.slot))
        labels = set(text.stemmed((*text.at(lead), *keys))) - shared
        return [one for one in cells if one.labels & labels] or cells

    def _named_in(self, phrase: range) -> Iterator[tuple[int, Member]]:
        """Each with the place of its number."""
        text, ordinals = self._text, ordinal_words(self._text.language)
        for place in phrase:
            word, after = text.words[place], place + 1 + (text.word(place + 1) in ORDINAL_ENDINGS)
            is_an_ordinal = word in ordinals or after > place + 1
            names = [text.word(after if is_an_ordinal else place - 1)]
            is_listed = not ordinals.keys().isdisjoint(text.at(range(after + 1, after + 3)))
            if is_an_ordinal and text.divides(after) and not is_listed:  # As in "and 2 in the second".
                names = list(text.at(text.sentence(place)))
            members = ((name, str(ordinals.get(word, word))) for name in text.stemmed(names))
            yield from ((place, member) for member in members if member in self._members)
