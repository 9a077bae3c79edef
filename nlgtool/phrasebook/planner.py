"""Which sentences a row's text is made of. Rows that meet the same conditions share the answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from nlgtool.grounding.conditions import When
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.choices import Choice, Choices, Entry
from nlgtool.phrasebook.cover import Option, cheapest_covers
from nlgtool.phrasebook.situations import Situation, Situations
from nlgtool.thresholds import HALF

# Costs. A sentence also has those of its trust and its plainness.
_SENTENCE = 3.0
_REPEATED_SUBJECT, _REPEATED, _OMITTED, _OMITTED_REQUIRED = 2.0, 60.0, 20.0, 200.0
_REMEMBERED = 1 << 12
_UNKNOWN = Field()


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
        self._required = {name: one.required_when for name, one in lexicon.fields.items() if one.required}
        self.choices = Choices(self.entries, keeps_order=is_users)
        self.plans = lru_cache(_REMEMBERED)(self._plans)
        self.owed = lru_cache(_REMEMBERED)(self._owed)

    def _owed(self, situation: Situation) -> list[str]:
        """The fields that a text is flagged for leaving out.

        Among them are those that one of the user's sentences would state, if another cell were not empty.
        """
        given, met = situation
        owed = {name for name, when in self._required.items() if met.issuperset(when)}
        for entry in self.entries if self._is_users else ():
            unmet = (one for one in entry.sentence.when if one not in met)
            is_stranded = not entry.needs <= given and all(
                not given.issuperset(one.term.fields) for one in unmet
            )
            owed.update(entry.fields if is_stranded and entry.sentence.approved is not False else ())
        if self._lexicon.complete and not self._is_users:  # The examples would have stated a new column too.
            owed.update(
                name for name in given.difference(self._lexicon.unused) if name not in self._lexicon.fields
            )
        return sorted(owed & given)

    def _plans(self, situation: Situation, dropped: frozenset[str]) -> list[Plan]:
        """Best first.

        `dropped` has fields that need not be stated, and sentences that are not to be added.
        """
        choices, owed = self.choices.of(situation), self.owed(situation)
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
