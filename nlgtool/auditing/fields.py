"""The words that name a field, and where a text has them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from nlgtool.auditing.english import SPELLED_OUT
from nlgtool.auditing.parsed import ParsedText
from nlgtool.data.record import Fact
from nlgtool.grounding.compiled import key_words
from nlgtool.text.words import BREAK, Words, words_of
from nlgtool.thresholds import RECURS
from nlgtool.values.days import calendar_names
from nlgtool.values.kinds import kind_of

_JOINED = 3  # The most words that a text may write apart where a key has one, or the other way round.
_LONGEST_HEADING = 40  # In characters.
_SLACK = 2  # Other words that may stand among those of a name.


def _headings(facts: Sequence[Fact]) -> set[int]:
    """In a list of objects, the first field of each is its heading, if that is a few words."""
    repeats, keys = Counter(fact.key for fact in facts), dict[str, dict[str, None]]()
    for key in repeats:
        for parent in accumulate(key.split(".")[:-1], "{}.{}".format):
            keys.setdefault(parent, {})[key] = None
    first = {key for own in keys.values() if len(own) > 1 and repeats[key := next(iter(own))] > 1}
    is_short = (
        len(value) <= _LONGEST_HEADING and kind_of(value) in ("text", "code") for _, value, _ in facts
    )
    return {place for place, short in enumerate(is_short) if short and facts[place].key in first}


def _labels(facts: Sequence[Fact], headings: set[int]) -> Iterator[str]:
    """Keys, with their headings in them: `crew.Ana.age`, or `specs.Weight` for a `name` and a `value`."""
    current, opening = dict[str, str](), {facts[place].key for place in headings}
    for place, (key, value, _) in enumerate(facts):
        if key in opening:
            parent = key.rpartition(".")[0]
            current = {path: own for path, own in current.items() if not path.startswith(f"{parent}.")}
            current[parent] = f".{value.replace('.', ' ')}" if place in headings else ""
        parts = key.split(".")
        paths = zip(parts, accumulate(parts, "{}.{}".format), strict=True)
        label = ".".join(part + current.get(path, "") for part, path in paths)
        yield label.removesuffix(".value")


def plain_words(key: str) -> Words:
    return tuple(word for word in key_words(key) if word != BREAK)


def forms_of_key_word(word: str, language: str) -> set[str]:
    """What a text may write for it: "high" for max, and "February" for feb."""
    forms = {word, *SPELLED_OUT.get(word, ())}
    for names in calendar_names(language):
        forms.update(name for name in names if names[name] == names.get(word))
    return forms


class FieldNames:
    def __init__(self, text: ParsedText):
        self._text, record = text, text.reading.indexed.record
        self.headings = _headings(record.facts)
        self.labels = list(_labels(record.facts, self.headings))
        self._own = {plain_words(key.rpartition(".")[2]) for key in (*self.labels, *record.absent)}
        self._openings = Counter(words[0] for words in self._own if words[1:])

    def name(self, key: str) -> Words:
        """The words of a key's last part that tell it from the others: "pets" for `hotel_pets_allowed`."""
        words = plain_words(key.rpartition(".")[2])
        is_prefixed = words[1:] and self._openings[words[0]] >= RECURS
        if is_prefixed and sum(own[1:] == words[1:] or own == words[1:] for own in self._own) == 1:
            words = words[1:]
        small = self._text.grammar.function_words | self._text.grammar.permitting
        return tuple(word for word in words if word not in small)

    def in_text(self, name: Words) -> list[range]:
        """Not inside one of the record's longer values, as a street's name may have any word."""
        text, found = self._text, self._find(name, self._text.words, self._text_runs)
        inside = [range(m.start, m.end) for m in text.reading.matches if m.own]
        return [own for own in found if not any(own.start in one and len(one) > len(own) for one in inside)]

    def is_in_a_value(self, name: Words, besides: str) -> bool:
        """Whether the record's free text speaks of it too."""
        return any(
            self._find(name, words, runs) for value, (words, runs) in self._values.items() if value != besides
        )

    @cached_property
    def spellings(self) -> set[int]:
        """The places where the text has a key's words in any form, or a value's joined or apart: Wi-Fi."""
        forms = (forms_of_key_word(word, self._text.language) for words in self._own for word in words)
        keys = set(self._text.stemmed(set[str]().union(*forms))).union(
            *self._own, *map(self._runs, self._own)
        )
        values = [runs for _, runs in self._values.values()]
        found = set[int]()
        for spelling, own in self._text_runs.items():
            lengths = [len(run) for runs in values for run in runs.get(spelling, ())]
            found.update(*(run for run in own if spelling in keys or set(lengths) - {len(run)}))
        return found

    def _find(self, name: Words, words: Words, runs: dict[str, list[range]]) -> list[range]:
        if not name:
            return []
        joined = "".join(name)
        whole = runs.get(self._text.stemmed([joined])[0]) or runs.get(joined, [])
        parts = [
            [run.start for run in runs.get(stem, ()) if len(run) == 1] for stem in self._text.stemmed(name)
        ]
        if whole or len(name) == 1 or len(name[0]) == 1 or not all(parts):
            return whole
        nearest = ([min(own, key=lambda at: abs(at - first)) for own in parts] for first in parts[0])
        spread = (range(min(places), max(places) + 1) for places in nearest)
        return [
            own
            for own in spread
            if len(own) <= len(name) + _SLACK and BREAK not in words[own.start : own.stop]
        ]

    @cached_property
    def _text_runs(self) -> dict[str, list[range]]:
        return self._runs(self._text.words)

    @cached_property
    def _values(self) -> dict[str, tuple[Words, dict[str, list[range]]]]:
        worded = {slot.value: words_of(slot.value) for slot in self._text.reading.indexed.slots}
        return {value: (words, self._runs(words)) for value, words in worded.items()}

    def _runs(self, words: Words) -> dict[str, list[range]]:
        runs: dict[str, list[range]] = {}
        for start, stem in enumerate(self._text.stemmed(words)):
            runs.setdefault(stem, []).append(range(start, start + 1))
            # A word of an unspaced script is as many "words" as it has characters.
            longest = _JOINED * (1 if words[start].isascii() or words[start][1:] else 2)
            for size, joined in list(enumerate(accumulate(words[start : start + longest]), 1))[1:]:
                runs.setdefault(joined, []).append(range(start, start + size))
        return runs
