"""Learning from free prose, which says far more than the columns do.

Word by word, too much of it looks like wording: praise stands near values, and a model's dress size is
by chance the product's. So only whole sentences count, and only those that depend on nothing but the record.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from nlgtool.grounding.frames import Framed, is_a_place, place_of, sentences_in, stretch, template_of
from nlgtool.grounding.lexicon import Category, Lexicon, Prose
from nlgtool.grounding.reader import key_words
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.wording import are_unrelated, enough_records
from nlgtool.text.scripts import UNSPACED
from nlgtool.text.words import BREAK, Words, is_number
from nlgtool.thresholds import EVIDENCE, HALF, NEARLY_ALL, REACH, RECURS, SLIPS
from nlgtool.values.kinds import is_link_or_code

Uses = list[tuple[Reading, Framed]]


def is_free_prose(readings: Sequence[Reading]) -> bool:
    """Whether stray words outnumber those that state values, and most texts have a whole sentence of them."""

    def digresses(reading: Reading) -> bool:
        strays = {claim.start for claim in reading.claims if not claim.meaning}
        own = list(sentences_in(reading))
        free = (one for one in own if not one.values and not strays.isdisjoint(range(one.start, one.end)))
        return reading.reader.is_row and len(own) > 1 and any(free)

    strays = sum(not claim.meaning for one in readings for claim in one.claims)
    values = sum(m.end - m.start for one in readings for m in one.mentions if m.verbatim)
    return strays > values and sum(map(digresses, readings)) > HALF * len(readings)


def learn_prose(readings: Sequence[Reading], lexicon: Lexicon) -> tuple[Prose, set[str]]:
    """With the fields on which its sentences depend. The readings know values, but no paraphrases."""
    corpus = _FrameUses(readings, lexicon)
    frames = [frame for frame in corpus.commonest() if corpus.is_sound(frame)]
    openings = corpus.openings()
    placed = {word[1:-1] for frame in (*frames, *openings) for word in frame if is_a_place(word)}
    labels = {name: key for name, key in corpus.often_stated() if name not in placed}
    deciding = {name for frame in frames for name, _ in corpus.deciding_values(frame)}
    prose = Prose(
        name=corpus.name,
        sentences=[_usual_template(corpus.uses[frame]) for frame in frames],
        supplied=[*openings.values(), *(f"{key}: {place_of(name)}" for name, key in labels.items())],
        stop=_usual_stop(readings),
    )
    return prose, {*placed, *labels, *deciding}


class _FrameUses:
    def __init__(self, readings: Sequence[Reading], lexicon: Lexicon):
        self._readings, self._fields = readings, lexicon.fields
        self._enough = enough_records(readings)
        self._held = [{place_of(slot.field) for slot in one.reader.slots} for one in readings]
        self._holders = Counter(category for one in readings for category in one.reader.categories)
        self._sentences = [list(sentences_in(one)) for one in readings]
        self.uses: dict[Words, Uses] = defaultdict(list)
        for reading, own in zip(readings, self._sentences, strict=True):
            for frame, sentence in {one.frame: one for one in own}.items():
                self.uses[frame].append((reading, sentence))
        self.name = self._naming_field()

    def _naming_field(self) -> str:
        """The first column of text that tells most rows apart. Prose need not ever write it."""
        cells = {slot[:2] for one in self._readings for slot in one.reader.slots}
        # One word in small letters is a key for machines.
        values = Counter(
            name for name, value in cells if " " in value or not (value.islower() or is_link_or_code(value))
        )
        fullest = max(self._readings, key=lambda one: len(one.reader.slots)).reader
        records = len({id(one.reader) for one in self._readings})
        for (name, _, _), field in zip(fullest.slots, fullest.fields, strict=True):
            if field.kinds == ["text"] and field.held >= NEARLY_ALL and values[name] > HALF * records:
                return name
        return ""

    def commonest(self) -> list[Words]:
        recurring = (frame for frame, uses in self.uses.items() if len(uses) >= self._enough)
        return sorted(recurring, key=lambda frame: -len(self.uses[frame]))

    def is_sound(self, frame: Words) -> bool:
        uses, places = self.uses[frame], set(filter(is_a_place, frame))
        if places <= {place_of(self.name)}:  # What it says, only a category can make true.
            is_usual = (len(uses) >= NEARLY_ALL * self._holders[one] for one in self.deciding_values(frame))
            return any(is_usual)
        holders = [at for at, held in enumerate(self._held) if places <= held]
        needed = HALF if any(_has_a_name_or_number(*use) for use in uses[:1]) else SLIPS
        if not self._recurs(uses, needed * len(holders)):
            return False
        # Where other things mostly stand in its places, the record's own values are there by chance.
        pattern = regex.compile(" ".join(".+" if is_a_place(word) else regex.escape(word) for word in frame))
        alike = (any(pattern.fullmatch(" ".join(one.frame)) for one in self._sentences[at]) for at in holders)
        return places.issuperset(frame) or len(uses) > HALF * sum(alike)

    def _recurs(self, uses: Uses, least: float) -> bool:
        """In unrelated records, and with various values in each place."""
        users = {id(reading.reader): reading.reader for reading, _ in uses}
        fillers = Counter(
            (at, reading.words[mention.start : mention.end])
            for reading, sentence in uses
            for at, mention in enumerate(sentence.values)
        )
        is_varied = max(fillers.values()) < NEARLY_ALL * len(uses)
        return is_varied and len(uses) >= least and are_unrelated(users, self._enough)

    def deciding_values(self, frame: Words) -> Iterator[Category]:
        """The categories that nearly all records with such a sentence hold, and that not by chance."""
        uses = self.uses[frame]
        for category, count in Counter(
            one for reading, _ in uses for one in reading.reader.categories
        ).items():
            field, share = self._fields[category[0]], self._holders[category] / len(self._readings)
            is_a_choice = field.closed and len(field.phrases) > 1 and share < NEARLY_ALL
            if is_a_choice and count >= NEARLY_ALL * len(uses) and -count * math.log(share) > EVIDENCE:
                yield category

    def openings(self) -> dict[Words, str]:
        """The commonest way in which texts tie the name to another name, and then the name alone."""
        links: dict[Words, Uses] = defaultdict(list)
        for reading, own in zip(self._readings, self._sentences, strict=True):
            for first, second in (pair for sentence in own for pair in pairwise(sentence.values)):
                between = reading.words[first.end : second.start]
                is_linked = 0 < len(between) <= REACH and BREAK not in between
                is_named = reading.reader.slots[first.slot].field == self.name
                # An adjective would be left without its noun.
                is_whole = reading.has_inner_capital(second.start) or reading.words[second.end :][:1] == (
                    BREAK,
                )
                if is_named and is_linked and is_whole and first.slot != second.slot:
                    link = stretch(reading, first.start, second.end)
                    links[link.frame].append((reading, link))
        usual = [frame for frame, uses in links.items() if self._recurs(uses, self._enough)]
        best = sorted(usual, key=lambda frame: -len(links[frame]))[:1]
        alone = {(place_of(self.name),): place_of(self.name)} if self.name else {}
        return {frame: _usual_template(links[frame]) for frame in best} | alone

    def often_stated(self) -> Iterator[tuple[str, str]]:
        """The columns of words whose various values texts often have, each with its heading."""
        stated: dict[str, Counter[str]] = defaultdict(Counter)
        headings = {}
        for reader, mentions in ((one.reader, one.mentions) for one in self._readings):
            for name, value, fact in (reader.slots[slot] for slot in {one.slot for one in mentions}):
                stated[name][value] += 1
                headings[name] = reader.record.facts[fact].key
        for name, values in stated.items():
            field = self._fields[name]
            is_often = values.total() >= max(SLIPS, HALF * HALF * field.held) * len(self._readings)
            # Another text of the row's own, such as a summary, has a new value each time.
            if "text" in field.kinds and is_often and RECURS <= len(values) < values.total() * NEARLY_ALL:
                yield name, headings[name]


def _has_a_name_or_number(reading: Reading, sentence: Framed) -> bool:
    """Besides its values and their headings."""
    own = {place for mention in sentence.values for place in range(mention.start, mention.end)}
    headings = {word for fact in reading.reader.record.facts for word in key_words(fact.key)}
    return any(
        is_number(reading.words[at]) or (reading.has_inner_capital(at) and reading.words[at] not in headings)
        for at in set(range(sentence.start, sentence.end)) - own
    )


def _usual_template(uses: Uses) -> str:
    return Counter(template_of(*use) for use in uses).most_common(1)[0][0]


def _usual_stop(readings: Sequence[Reading]) -> str:
    """With a space, if the script has them."""
    found = (regex.finditer(r"(\w)(\p{Sentence_Terminal})", one.plain) for one in readings)
    stops = Counter(
        stop[2] + ("" if regex.match(UNSPACED, stop[1], regex.V1) else " ") for own in found for stop in own
    )
    return max(stops, key=stops.__getitem__, default=". ")
