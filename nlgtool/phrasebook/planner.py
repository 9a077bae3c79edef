"""Which sentences a row's text is made of. Rows that meet the same conditions share the answer."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from nlgtool.grounding.conditions import NO, YES, When
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.cover import Option, cheapest_covers
from nlgtool.phrasebook.situations import Situation, Situations
from nlgtool.phrasebook.templates import Template
from nlgtool.thresholds import HALF
from nlgtool.values.kinds import kind_of

# Costs, of which a sentence has the first three.
_SENTENCE, _WORD, _RARITY = 3.0, 0.15, 0.7
_REPEATED_SUBJECT, _REPEATED, _OMITTED, _OMITTED_REQUIRED = 2.0, 60.0, 20.0, 200.0
_REMEMBERED = 1 << 12
_UNKNOWN = Field()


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


@dataclass(frozen=True, eq=False)
class Plan:
    choices: tuple[Choice, ...]  # In order.
    stated: frozenset[str]
    repeated: frozenset[str]
    opens: bool
    is_drawn: bool  # Whether each row draws among the alternatives, or takes the first.

    @cached_property
    def firsts(self) -> tuple[Entry, ...]:
        return tuple(choice.alternatives[0] for choice in self.choices)


class Planner:
    def __init__(self, sentences: Iterable[Sentence], lexicon: Lexicon, is_users: bool):
        """Of the user's own sentences, none is rarer or plainer than another, and every field is wanted."""
        self.entries = [Entry(place, one, lexicon.fields) for place, one in enumerate(sentences)]
        self._lexicon, self._is_users = lexicon, is_users
        whens: list[When] = [one.required_when for one in lexicon.fields.values()]
        whens += (when for one in self.entries for when in (one.sentence.when, one.sentence.vouched or ()))
        self.situation = Situations({condition for when in whens for condition in when}, lexicon).of
        self.choices = lru_cache(_REMEMBERED)(self._choices)
        self.plans = lru_cache(_REMEMBERED)(self._plans)
        self.owed = lru_cache(_REMEMBERED)(self._owed)

    def applicable(self, situation: Situation) -> list[Entry]:
        given, met = situation
        return [one for one in self.entries if one.needs <= given and met.issuperset(one.sentence.when)]

    def _choices(self, situation: Situation) -> list[Choice]:
        entries = self.applicable(situation)
        rejected = {one.sentence.text for one in entries if one.sentence.approved is False}
        groups: dict[object, list[tuple[Trust, Entry]]] = {}
        for entry in (one for one in entries if one.sentence.text not in rejected):
            key = (
                (entry.fields, entry.sentence.opens, entry.sentence.always)
                if entry.fields
                else entry.sentence.text
            )
            groups.setdefault(key, []).append((trust_in(entry.sentence, situation), entry))
        return [self._choice(group) for group in groups.values()]

    def _choice(self, group: list[tuple[Trust, Entry]]) -> Choice:
        trust = min(own for own, _ in group)
        best = [entry for own, entry in group if own == trust]
        return Choice(
            tuple(best if self._is_users else sorted(best, key=lambda entry: entry.plainness)), trust
        )

    def _owed(self, situation: Situation) -> list[str]:
        """The fields that a text is flagged for leaving out.

        Among them are those that one of the user's sentences would state, if another cell were not empty.
        """
        given, met = situation
        owed = {
            name
            for name, one in self._lexicon.fields.items()
            if one.required and met.issuperset(one.required_when)
        }
        for entry in self.entries if self._is_users else ():
            unmet = (one for one in entry.sentence.when if one not in met)
            is_stranded = not entry.needs <= given and all(
                not given.issuperset(one.term.fields) for one in unmet
            )
            owed.update(entry.fields if is_stranded and entry.sentence.approved is not False else ())
        if self._lexicon.complete and not self._is_users:  # The examples would have stated a new column too.
            owed.update(given.difference(self._lexicon.fields, self._lexicon.unused))
        return sorted(owed & given)

    def _plans(self, situation: Situation, dropped: frozenset[str]) -> list[Plan]:
        """Best first.

        `dropped` has fields that need not be stated, and sentences that are not to be added.
        """
        choices, owed = self.choices(situation), self.owed(situation)
        stating = [choice for choice in choices if choice.alternatives[0].fields]
        names = dict.fromkeys(name for choice in stating for name in sorted(choice.alternatives[0].fields))
        bits = {name: 1 << place for place, name in enumerate(names)}
        omissions = {
            bit: cost
            for name, bit in bits.items()
            if name not in dropped and (cost := self._omission(name, owed))
        }
        repeats = {
            bit: _REPEATED_SUBJECT if self._may_recur(name) else _REPEATED for name, bit in bits.items()
        }
        covers = cheapest_covers([self._option(choice, bits) for choice in stating], omissions, repeats)
        added = [
            one
            for one in choices
            if one.alternatives[0].sentence.always and one.alternatives[0].sentence.text not in dropped
        ]
        return [self._plan([stating[at] for at in cover.chosen], added, cover.opens) for cover in covers]

    def _omission(self, name: str, owed: list[str]) -> float:
        """Where the examples pick from a record, a field that they mostly leave out is not wanted."""
        if self._is_users or name in owed or name == self._lexicon.subject:
            return _OMITTED_REQUIRED * (1 + self._is_users)
        field = self._lexicon.fields.get(name, _UNKNOWN)
        return _OMITTED * (field.stated >= HALF or self._lexicon.complete)

    def _may_recur(self, name: str) -> bool:
        return name == self._lexicon.subject or self._lexicon.fields.get(name, _UNKNOWN).most_mentions > 1

    def _option(self, choice: Choice, bits: dict[str, int]) -> Option:
        entry = choice.alternatives[0]
        cost = _SENTENCE + choice.trust + (0 if self._is_users else max(1 - _SENTENCE, entry.plainness))
        return Option(sum(map(bits.__getitem__, entry.fields)), cost, entry.sentence.opens)

    def _plan(self, chosen: list[Choice], added: list[Choice], opens: bool) -> Plan:
        groups = [choice.alternatives[0].fields for choice in chosen]
        twice = {
            name for at, own in enumerate(groups) for name in own if any(name in one for one in groups[:at])
        }
        extra = [one for one in added if chosen or self._is_users if one.alternatives[0].fields not in groups]
        choices = sorted((*chosen, *extra), key=lambda choice: choice.alternatives[0].place)
        repeated = frozenset(name for name in twice if not (self._is_users or self._may_recur(name)))
        is_drawn = self._is_users and any(len(choice.alternatives) > 1 for choice in choices)
        return Plan(tuple(choices), frozenset[str]().union(*groups), repeated, opens, is_drawn)


def trust_in(sentence: Sentence, situation: Situation) -> Trust:
    if sentence.vouched is None:
        return Trust.VERIFIED if sentence.approved else Trust.UNVERIFIED
    if situation.met.issuperset(sentence.vouched):
        return Trust.VERIFIED
    return Trust.APPROVED if sentence.approved else Trust.UNVERIFIED
