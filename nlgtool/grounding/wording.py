"""Learning what any text may say whatever its record: the words that frame facts.

Nothing is wording until the pairs show it. A word must recur across unrelated records and mostly stand
close to a fact. What is a value elsewhere, or stands in a value's place, never counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from msgspec.structs import replace

from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, REDACTED, Words, is_number, phrase_of, words_of
from nlgtool.thresholds import HALF, NEARLY_ALL, REACH, RECURS, SLIPS, USUAL

_VALUE = "<value>"
_COMPARED = 200  # Of a word's records, to see whether they are related.
_MANY = 0.025  # Of the records.
_ROWS_FOR_A_SIGHTING = 15  # For each so many rows, wording must be seen once more.
_LEAST_OWN_USES = 0.1  # A phrase that fewer of its users hold is everyday wording, and no value.
_PRIOR_USES = 10
Users = dict[int, IndexedRecord]  # Records, by their identity.


def with_wording(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    records, enough = len({id(one.indexed) for one in readings}), _enough_records(readings)
    tally, values = _Tally(), _OpenValues(readings, lexicon.complete)
    for reading in readings:
        tally.add(reading, values.foreign_places(reading))
    many = max(enough, _MANY * records)
    words, constants = tally.framing_words(enough, many), tally.constants(enough, many)
    # A plain word may be capitalised too, unless that mostly makes it part of a name.
    capitals = {word for word in words if tally.capitalised[word] > tally.in_foreign_names[word]}
    capitals.update(word for run in constants if not is_number(run[-1]) for word in run if word.isalpha())
    numbers = {" ".join(run) for run in constants if any(map(is_number, run))}
    wording = sorted(words | numbers | {word[0].title() + word[1:] for word in capitals})
    # As "hotel" in the texts of names that all end in it. Only such rows may have it, but it must be taught.
    shared = {word for word, n in tally.from_values.items() if n >= max(USUAL, SLIPS * records)}
    lexicon = replace(lexicon, wording=wording, markup=_markup(readings, many) if lexicon.escapes else [])
    return replace(lexicon, implied_words={word: [word] for word in sorted(shared - lexicon.known_words())})


def _enough_records(readings: Sequence[Reading]) -> int:
    """To believe something. A handful of rows has to be taken at its word."""
    return min(RECURS, 1 + len({id(one.indexed) for one in readings}) // _ROWS_FOR_A_SIGHTING)


class _OpenValues:
    """The values of open fields that texts write mostly, or at least tellingly, for their own records."""

    def __init__(self, readings: Sequence[Reading], is_complete: bool):
        held, whole, self._items = Counter[Words](), set[Words](), Counter[Words]()
        for indexed in (reading.indexed for reading in readings):
            for phrase, (slot, *_) in indexed.own_phrases.items():
                if not indexed.fields[slot].closed:
                    held[phrase] += 1
                    if (slot, phrase) not in indexed.fragments:
                        whole.add(phrase)
            for (name, *_), field in zip(indexed.slots, indexed.fields, strict=True):
                self._items.update(map(phrase_of, indexed.cells.items(name)) if field.is_list else ())
        self._index(held)
        used, own = Counter[Words](), Counter[Words]()
        for reading in readings:
            found = {phrase for _, phrase in self._found(reading.words)}
            used.update(found)
            own.update(found & reading.indexed.own_phrases.keys())

        def is_telling(phrase: Words) -> bool:
            above_chance = min(2 * held[phrase] / len(readings), NEARLY_ALL)
            # Texts that pick from a record also guess what it lacks, so there a rare value counts too.
            is_guessed = own[phrase] > 1 and not is_complete
            least = HALF if phrase not in whole else 0 if is_guessed else _LEAST_OWN_USES
            return own[phrase] >= max(least, above_chance) * used[phrase]

        self._index([*filter(is_telling, own), *(item for item, n in self._items.items() if item and n > 1)])

    def _index(self, phrases: Iterable[Words]) -> None:
        self._phrases, self._lengths = set(phrases), defaultdict[str, set[int]](set)
        for phrase in self._phrases:
            self._lengths[phrase[0]].add(len(phrase))

    def _found(self, words: Words) -> Iterator[tuple[int, Words]]:
        for start, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                if (phrase := words[start : start + length]) in self._phrases:
                    yield start, phrase

    def foreign_places(self, reading: Reading) -> set[int]:
        found = ((at, p) for at, p in self._found(reading.words) if p not in reading.indexed.own_phrases)
        places = {at + step for at, p in found if not is_number(p[0]) or p[1:] for step in range(len(p))}
        return places.union(at for at, word in enumerate(reading.words) if word == REDACTED)


class _Tally:
    """How the texts use the words that their records do not give."""

    def __init__(self) -> None:
        self.uses, self.framing, self.lower_case = Counter[str](), Counter[str](), Counter[str]()
        self.capitalised, self.in_foreign_names = Counter[str](), Counter[str]()
        self.from_values = Counter[str]()  # Plain words of a row's values that its text uses apart from them.
        self.users: dict[str, Users] = defaultdict(dict)
        self.gaps: dict[Words, Users] = defaultdict(dict)  # Whole stretches between a sentence's facts.
        self.neighbours: dict[str, Users] = defaultdict(dict)  # Words that touch a fact.
        self.named: dict[Words, Users] = defaultdict(dict)
        self.frames: dict[tuple[str, str], Counter[Words]] = defaultdict(Counter)  # Names between two words.

    def add(self, reading: Reading, foreign: set[int]) -> None:
        indexed, words = reading.indexed, reading.words
        stating = [one[:2] for one in reading.mentions] + [
            one[:2] for one in reading.unsupported if one.meaning
        ]
        facts = {place for start, end in stating for place in range(start, end)}
        loose = set(reading.loose) - facts
        self.in_foreign_names.update(words[place] for place in foreign & loose)
        free = {at for at in loose - foreign if words[at] not in indexed.value_words and words[at] != BREAK}
        own = (
            at for at in loose if words[at] in indexed.value_words and not reading.written[at][0].isupper()
        )
        self.from_values.update({words[at] for at in own if words[at].isalpha()} if indexed.is_row else ())
        named = {place for place in free if is_number(words[place]) or reading.has_inner_capital(place)}
        self.capitalised.update(words[place] for place in named)
        for sentence in reading.sentences:
            own_facts = facts.intersection(sentence)
            near = {place + step for place in own_facts for step in range(-REACH, REACH + 1)}
            for place in (free - named).intersection(sentence):
                self.uses[words[place]] += 1
                self.lower_case[words[place]] += not reading.written[place][0].isupper()
                if place in near or not indexed.is_row:
                    self.framing[words[place]] += 1
                    self.users[words[place]][id(indexed)] = indexed
                if not own_facts.isdisjoint((place - 1, place + 1)):
                    self.neighbours[words[place]][id(indexed)] = indexed
            if own_facts or not indexed.is_row:
                self._add_frames(reading, sentence, facts | (foreign & loose), named)
                for is_fact, run in groupby(sentence, key=facts.__contains__):
                    if not is_fact:
                        self.gaps[tuple(words[at] for at in run if at in free)][id(indexed)] = indexed

    def _add_frames(self, reading: Reading, sentence: range, values: set[int], named: set[int]) -> None:
        words = reading.words

        def sort_of(place: int) -> object:
            return _VALUE if place in values else is_number(words[place]) if place in named else str(place)

        runs = [(sort, tuple(words[at] for at in run)) for sort, run in groupby(sentence, key=sort_of)]
        names = [BREAK, *(_VALUE if sort == _VALUE else run[-1] for sort, run in runs), BREAK]
        for index, (sort, run) in enumerate(runs):
            if sort == _VALUE or isinstance(sort, bool):
                self.frames[names[index], names[index + 2]][(_VALUE,) if sort == _VALUE else run] += 1
                self.named[run][id(reading.indexed)] = reading.indexed

    def framing_words(self, enough: int, many: float) -> set[str]:
        # A rare word leans towards the corpus as a whole.
        weight, overall = _PRIOR_USES, self.framing.total() / max(1, self.uses.total())
        framing = {
            w for w, n in self.uses.items() if self.framing[w] + weight * overall >= HALF * (n + weight)
        }
        words = {word for word in framing if _are_unrelated(self.users[word], enough)}
        words.update(word for word, users in self.neighbours.items() if _are_unrelated(users, 2 * many))
        gaps = (gap for gap, users in self.gaps.items() if _are_unrelated(users, many))
        # A word that opens sentences, and has its capital elsewhere too, is a name.
        plain = (word for word in self.uses if self.lower_case[word] or not self.capitalised[word])
        return words.union(*gaps).intersection(plain)

    def constants(self, enough: int, many: float) -> set[Words]:
        """Names and numbers that mostly have their place to themselves, as the 5 of "out of 5" has.

        A number comes with the word beside it, since it is wording only there.
        """
        uses, steady = Counter[Words](), defaultdict[Words, Counter[tuple[str, str]]](Counter)
        for frame, fillers in self.frames.items():
            uses.update(fillers)
            run, count = fillers.most_common(1)[0]
            if count >= enough and count > HALF * fillers.total() and run != (_VALUE,):
                steady[run][frame] = count
        constants = set[Words]()
        for run, frames in steady.items():
            if frames.total() > HALF * uses[run] and _are_unrelated(self.named[run], many):
                constants.update(_framed(run, *frame) for frame in frames)
        return constants


def _framed(run: Words, before: str, after: str) -> Words:
    if not is_number(run[0]):
        return run
    if len(run) > 1 or before not in (BREAK, _VALUE):
        return run if len(run) > 1 else (before, *run)
    return run if after in (BREAK, _VALUE) else (*run, after)


def _are_unrelated(users: Users, enough: float) -> bool:
    """Whether these are enough records, if those that share one maker or product count once."""
    if len(users) < enough:
        return False
    indexes = list(islice(users.values(), _COMPARED))
    shared = Counter(
        category
        for indexed in indexes
        for category, (slot, *_) in indexed.categories.items()
        if indexed.is_row and _relates(indexed.fields[slot], category[1])
    )
    related = max(shared.values(), default=1) - 1
    return related < NEARLY_ALL * len(indexes) and len(users) * (1 - related / len(indexes)) >= enough


def _relates(field: Field, value: str) -> bool:
    """A category, a number or a value that is put in words may bring wording of its own."""
    return not (field.closed or field.is_numeric or value in field.reworded)


def _markup(readings: Sequence[Reading], enough: float) -> list[str]:
    counts: Counter[str] = Counter()
    for reading in readings:
        hidden = (
            raw if raw != shown else " " for raw, shown in zip(reading.text, reading.plain, strict=True)
        )
        counts.update(set(words_of("".join(hidden))) - {BREAK})
    return sorted(word for word, count in counts.items() if count >= enough)
