"""Reading a text against its record: what it states, what it leaves out, and what it makes up."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from nlgtool.data.record import SUBJECT, Pair, Record
from nlgtool.grounding.lexicon import Category, Field, Lexicon, as_phrases
from nlgtool.grounding.matching import Match, Matcher
from nlgtool.text.words import (
    BREAK,
    Span,
    Words,
    contains,
    is_number,
    normalise,
    phrase_of,
    word_spans,
    words_of,
    written_words,
)

_SAME_STATEMENT = (
    2  # Two different phrases for one fact with at most this many words between are one mention.
)
_SENTENCE_ENDS = frozenset(".!?:。\n")
_LONGEST_LOOKAHEAD = 6
_STEM, _LONGEST_ENDING = 4, 3  # In letters.


class Mention(NamedTuple):
    """Words `start` to `end` state this slot."""

    start: int
    end: int
    slot: int
    verbatim: bool


class Claim(NamedTuple):
    """Words that state something the record lacks: a known value, or else some name or number."""

    start: int
    end: int
    meaning: tuple[Category, ...] = ()


class Reading(NamedTuple):
    words: Words
    matches: list[Match]
    mentions: list[Mention]
    claims: list[Claim]
    stated: set[int]
    repeats: int


class Verdict(NamedTuple):
    missing: list[str]
    unsupported: list[str]


class Auditor:
    """A lexicon, compiled for reading."""

    def __init__(self, lexicon: Lexicon):
        self.lexicon = lexicon
        self.matcher = Matcher(lexicon)
        self.value_words, self.common_words, self.plain_words = (
            frozenset(word for phrase in as_phrases(written) for word in phrase)
            for written in (lexicon.value_words, lexicon.common_words, lexicon.plain_words)
        )
        self.implied_words = {
            normalise(word): words_of(" ".join(implied)) for word, implied in lexicon.implied_words.items()
        }
        self.essential = [
            name for name, field in lexicon.fields.items() if min(field.held, field.stated) >= 0.99
        ]
        self.steering = {
            name
            for name, f in lexicon.fields.items()
            if f.flag and f.stated == 1 and not any(f.phrases.values())
        }
        self.unseen_field = Field(required=lexicon.complete)

    def needs_support(self, word: str, capital: bool) -> bool:
        """Whether a text may use this word only if its record does. `capital` is for inside a sentence."""
        return word in self.value_words or is_number(word) or (capital and word not in self.plain_words)

    def lacking(self, record: Record) -> list[str]:
        """Fields that this record lacks, although nearly every training pair held and stated them."""
        held = {slot.field for slot in record.slots()}
        return [name for name in self.essential if name not in held]

    def verdict(self, record: Record, text: str) -> Verdict:
        reader = Reader(self, record)
        return reader.verdict(text, reader.read(text))


class Reader:
    """Reads any number of texts against one record."""

    def __init__(self, auditor: Auditor, record: Record):
        self.auditor, self.record = auditor, record
        self.slots = record.slots()
        self.fields = [auditor.lexicon.fields.get(slot.field, auditor.unseen_field) for slot in self.slots]
        self.phrases = [phrase_of(slot.value) for slot in self.slots]
        self.words = set(key_words(record.act)).union(
            *self.phrases, *(key_words(f.key) for f in record.facts)
        )
        self.words.update(*(auditor.implied_words.get(word, ()) for word in tuple(self.words)))
        self.categories: dict[Category, tuple[int, ...]] = {}
        by_phrase: dict[Words, tuple[int, ...]] = {}
        self.required: list[int] = []
        for index, (slot, field, phrase) in enumerate(
            zip(self.slots, self.fields, self.phrases, strict=True)
        ):
            category = (slot.field, field.key_for(slot.value))
            self.categories[category] = (*self.categories.get(category, ()), index)
            if phrase and not (field.flag and category[1] in field.phrases):
                by_phrase[phrase] = (*by_phrase.get(phrase, ()), index)
            if field.required and (slot.value or category in auditor.matcher.phrases_for):
                self.required.append(index)
        self._values: dict[str, list[tuple[Words, tuple[int, ...]]]] = {}
        for phrase in sorted(by_phrase, key=len, reverse=True):
            self._values.setdefault(phrase[0], []).append((phrase, by_phrase[phrase]))

    def read(self, text: str, thoroughly: bool = True) -> Reading:
        """Unless `thoroughly`, an optional value that is stated only in part may be missed."""
        written = written_words(text)
        words = words_of(text)
        matches = list(self.auditor.matcher.matches(words, self._values))
        names = [match for match in matches if match.own and self.fields[match.own[0]].names]
        supported, claims, taken = [], [], set[int]()
        for match in matches:
            if not match.own and any(_gap(match, name) < 0 for name in names):
                continue
            if slots := self._slots_for(match):
                supported.append((match, slots))
            elif match.meaning:
                if self._is_part_of_a_value(words[match.start : match.end]):
                    continue
                claims.append(Claim(match.start, match.end, match.meaning))
            taken.update(range(match.start, match.end))
        mentions, stated, repeats = self._assign(words, supported)
        loose = [position for position in range(len(words)) if position not in taken]
        if unseen := set(range(len(self.slots)) if thoroughly else self.required) - stated:
            uninflected = tuple(map(self._uninflected, words))
            for slot in unseen:
                if (parts := self._stated_in_part(slot, text, uninflected, loose)) is not None:
                    stated.add(slot)
                    mentions += [Mention(position, position + 1, slot, False) for position in parts]
        claims += self._stray_words(written, words, loose)
        repeats += self._overused(words, loose)
        return Reading(words, matches, mentions, sorted(claims), stated, repeats)

    def unsaid(self, reading: Reading) -> list[int]:
        return [slot for slot in self.required if slot not in reading.stated]

    def verdict(self, text: str, reading: Reading) -> Verdict:
        slots = (self.slots[slot] for slot in self.unsaid(reading))
        keys = (SUBJECT if slot.field == SUBJECT else self.record.facts[slot.fact].key for slot in slots)
        return Verdict(list(dict.fromkeys(keys)), [text[a:b] for a, b in claim_spans(text, reading.claims)])

    def settled_claims(self, reading: Reading) -> int:
        """How many of an unfinished text's claims stand whatever words follow."""
        words = reading.words
        for start in range(max(0, len(words) - _LONGEST_LOOKAHEAD), len(words)) if reading.claims else ():
            opens_value = any(
                phrase[: len(words) - start] == words[start:]
                for phrase, _ in self._values.get(words[start], ())
            )
            if opens_value or self.auditor.matcher.may_grow(words, start):
                return sum(claim.start < start for claim in reading.claims)
        return len(reading.claims)

    def _slots_for(self, match: Match) -> tuple[int, ...]:
        meant = tuple(slot for category in match.meaning for slot in self.categories.get(category, ()))
        return meant + tuple(slot for slot in match.own if slot not in meant)

    def _is_part_of_a_value(self, phrase: Words) -> bool:
        """Part of a name does not count: "Silver Star" does not say that a thing is silver."""
        return phrase[0] in self.words and any(
            contains(value, phrase) and (slot.field == SUBJECT or not field.names) and not field.flag
            for value, field, slot in zip(self.phrases, self.fields, self.slots, strict=True)
        )

    def _assign(
        self, words: Words, supported: list[tuple[Match, tuple[int, ...]]]
    ) -> tuple[list[Mention], set[int], int]:
        """Give each match one of the slots that it may state, settling the unambiguous ones first."""
        mentions: list[Mention] = []
        stated: set[int] = set()
        used: dict[int, Match] = {}
        repeats = 0
        for match, slots in sorted(supported, key=lambda entry: len(entry[1])):
            slot = next((slot for slot in slots if slot not in used), None)
            if slot is None:
                slot = min(slots, key=lambda slot: _gap(used[slot], match))
                earlier = used[slot]
                same_words = words[earlier.start : earlier.end] == words[match.start : match.end]
                repeats += same_words or _gap(earlier, match) > _SAME_STATEMENT
            used[slot] = match
            mentions.append(Mention(match.start, match.end, slot, slot in match.own))
            stated.add(slot)
            if len(slots) > 1:  # One name may fill two fields, but one "red" is not both lid and handle.
                stated.update(other for other in slots if not self._is_category(other))
        return mentions, stated, repeats

    def _is_category(self, slot: int) -> bool:
        """A triple's object is a thing, however few values its predicate has."""
        return self.fields[slot].closed and not self.record.facts[self.slots[slot].fact].subject

    def _uninflected(self, word: str) -> str:
        """The record's word that this one is a form of, such as "raisin" for "raisins"; or else itself."""
        for own in () if word in self.words else self._stems.get(word[:_STEM], ()):
            if word.startswith(own[:-1]) and len(word) <= len(own) + _LONGEST_ENDING:
                return own
        return word

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        stems: dict[str, list[str]] = {}
        for phrase, field in zip(self.phrases, self.fields, strict=True):
            for word in () if field.names or field.flag else phrase:
                if len(word) > _STEM and word.isalpha():
                    stems.setdefault(word[:_STEM], []).append(word)
        return stems

    def _stated_in_part(self, slot: int, text: str, words: Words, loose: list[int]) -> list[int] | None:
        """Where half or more of a value's telling words stand, as in a reordered date or a shortened name."""
        value, field = self.slots[slot].value, self.fields[slot]
        if not self.phrases[slot]:
            return [] if value and value in text else None
        telling = set(self.phrases[slot]) - self.auditor.common_words - {BREAK}
        if field.flag or telling.isdisjoint(words):
            return None
        places = loose if self.auditor.lexicon.complete else range(len(words))
        parts = [position for position in places if words[position] in telling]
        share = len({words[position] for position in parts}) / len(telling)
        return (
            parts
            if share > 0.5 or (share == 0.5 and not field.names and not self._is_category(slot))
            else None
        )

    def _overused(self, words: Words, loose: list[int]) -> int:
        """How many of the record's names and numbers, given in pieces, the text uses more than it does."""
        pieces = self.words.intersection([words[position] for position in loose])
        return sum(
            words.count(word) > max(1, sum(phrase.count(word) for phrase in self.phrases))
            for word in pieces
            if self.auditor.needs_support(word, capital=False)
        )

    def _stray_words(self, written: Sequence[str], words: Words, loose: list[int]) -> list[Claim]:
        return [
            Claim(position, position + 1)
            for position in loose
            if words[position] not in self.words
            and self.auditor.needs_support(words[position], has_inner_capital(written, position))
            and self._uninflected(words[position]) not in self.words
        ]


def readers_for(auditor: Auditor, pairs: Sequence[Pair]) -> list[Reader]:
    """A reader for each pair, shared among the texts of one record."""
    readers: list[Reader] = []
    for record, _ in pairs:
        readers.append(readers[-1] if readers and readers[-1].record is record else Reader(auditor, record))
    return readers


def has_inner_capital(written: Sequence[str], position: int) -> bool:
    return written[position][0].isupper() and position > 0 and written[position - 1] not in _SENTENCE_ENDS


def claim_spans(text: str, claims: Sequence[Claim]) -> list[Span]:
    """The claims as character spans, with neighbours joined."""
    spans = word_spans(text) if claims else []
    joined: list[list[int]] = []
    for claim in claims:
        if joined and claim.start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], claim.end)
        else:
            joined.append([claim.start, claim.end])
    return [(spans[start][0], spans[end - 1][1]) for start, end in joined]


def _gap(first: Match, second: Match) -> int:
    return max(second.start - first.end, first.start - second.end)


@lru_cache(maxsize=1 << 14)
def key_words(key: str) -> Words:
    return phrase_of(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", key))
