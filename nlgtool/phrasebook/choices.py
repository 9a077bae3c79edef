"""The sentences that a row may take, and how far each is trusted. A set of sentences has a bit for each."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from nlgtool.grounding.conditions import NO, YES
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.situations import Situation
from nlgtool.phrasebook.templates import Template
from nlgtool.values.kinds import kind_of

_WORD, _RARITY = 0.15, 0.7  # Costs, as the planner has them.
_REMEMBERED = 1 << 14


class Trust(IntEnum):
    """Also what a sentence costs for it."""

    VERIFIED = 0
    APPROVED = 5  # Though no example has such values in it.
    UNVERIFIED = 30


class Entry:
    """A sentence, ready to be chosen and filled in."""

    def __init__(self, place: int, sentence: Sentence, columns: Collection[str]):
        self.place, self.sentence, self.template = place, sentence, Template(sentence.text, columns)
        self.encoded = sentence.text.encode()
        self.fields = frozenset((*self.template.states, *sentence.states))
        self.needs = self.template.needs.union(name for name in sentence.states if name in columns)
        # Whoever approves "with one bed" for `beds = 1` has worded that number, and so for a yes or no.
        self.worded = {
            one.term.name
            for one in sentence.when
            if sentence.approved and one.relation == "=" and len(one.values) == 1
            if kind_of(one.values[0]) == "number" or one.values[0].lower() in (*YES, *NO)
        }
        words = sum(len(words.split()) for words in self.template.words)
        self.plainness = _WORD * words - _RARITY * math.log(max(1, sentence.examples))


class Choice(NamedTuple):
    """Sentences for the same fields, of which a text has one."""

    alternatives: tuple[Entry, ...]
    trust: Trust


class Choices:
    def __init__(self, entries: Sequence[Entry], keeps_order: bool):
        """Unless it `keeps_order`, the plainest alternative comes first."""
        self._entries, self._keeps_order = entries, keeps_order
        self._needing = self._sets(lambda one: one.needs)
        self._asking = self._sets(lambda one: one.sentence.when)
        self._vouched_if = self._sets(lambda one: one.sentence.vouched or ())
        self._by_text = self._sets(lambda one: [one.sentence.text])
        self._alike = list(self._sets(lambda one: [_purpose(one)]).values())
        by_answer = self._sets(lambda one: [one.sentence.approved])
        self._approved, self._rejected = by_answer[True], by_answer[False]
        self._unvouched = self._sets(lambda one: [one.sentence.vouched is None])[True]
        self._choice = lru_cache(_REMEMBERED)(self._choice_among)

    def applicable(self, situation: Situation) -> Iterator[Entry]:
        return self._members(self._applicable(situation))

    def of(self, situation: Situation) -> list[Choice]:
        """Each has the most trusted of the sentences that serve one purpose. They are in the book's order."""
        usable = self._applicable(situation)
        for entry in self._members(usable & self._rejected):
            usable &= ~self._by_text[entry.sentence.text]
        vouched = ~(self._unvouched | _held_back(self._vouched_if, situation.met))
        verified, choices = vouched | self._unvouched & self._approved, []
        for alike in sorted(filter(None, (usable & own for own in self._alike)), key=lambda own: own & -own):
            if best := alike & verified:
                choices.append(self._choice(best, Trust.VERIFIED))
            elif best := alike & self._approved:
                choices.append(self._choice(best, Trust.APPROVED))
            else:
                choices.append(self._choice(alike, Trust.UNVERIFIED))
        return choices

    def _choice_among(self, sentences: int, trust: Trust) -> Choice:
        entries = self._members(sentences)
        return Choice(
            tuple(entries if self._keeps_order else sorted(entries, key=lambda one: one.plainness)), trust
        )

    def _applicable(self, situation: Situation) -> int:
        barred = _held_back(self._needing, situation.given) | _held_back(self._asking, situation.met)
        return (1 << len(self._entries)) - 1 & ~barred

    def _sets[K: Hashable](self, keys_of: Callable[[Entry], Iterable[K]]) -> dict[K, int]:
        """The sentences that have each key."""
        sets = defaultdict[K, int](int)
        for entry in self._entries:
            for key in keys_of(entry):
                sets[key] |= 1 << entry.place
        return sets

    def _members(self, sentences: int) -> Iterator[Entry]:
        while first := sentences & -sentences:
            yield self._entries[first.bit_length() - 1]
            sentences ^= first


def _purpose(entry: Entry) -> Hashable:
    sentence = entry.sentence
    return (entry.fields, sentence.opens, sentence.always) if entry.fields else sentence.text


def _held_back[K](asking: dict[K, int], present: Container[K]) -> int:
    """The sentences that ask for something that is not present."""
    barred = 0
    for key, sentences in asking.items():
        if key not in present:
            barred |= sentences
    return barred
