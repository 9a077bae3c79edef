"""Reading texts against a record. An `Auditor` makes a `Reader` for each, and that makes each `Reading`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from nlgtool.data.record import SUBJECT, Fact, Pair, Record
from nlgtool.grounding.conditions import holds
from nlgtool.grounding.facts import Form, cells_of, forms_of, interpreted
from nlgtool.grounding.lexicon import Category, Field, Lexicon, Rule, as_phrases
from nlgtool.grounding.matching import Match, Matcher
from nlgtool.grounding.reading import Claim, Mention, Reading, surroundings
from nlgtool.grounding.terms import Cells, Term
from nlgtool.text.words import (
    BREAK,
    Words,
    contains,
    is_number,
    normalise,
    phrase_of,
    words_of,
)
from nlgtool.thresholds import HALF, SLIPS
from nlgtool.values.markup import masked

# Two different phrases for one fact with at most this many words between are one mention.
_SAME_STATEMENT = 2
_REMEMBERED_VALUES = 1 << 14
_HEADING_ODDS = 2.0
_STEM, _LONGEST_ENDING = 4, 3  # In letters.


class KnownValue(NamedTuple):
    """What a reader knows of one value of one field, whatever its record."""

    field: Field
    category: Category
    phrase: Words
    forms: list[Form]
    spellings: list[tuple[Words, bool]]  # The words that stand for it, and whether they state it.
    is_required: bool
    is_a_code: bool


class Auditor:
    """A lexicon, compiled for reading."""

    def __init__(self, lexicon: Lexicon):
        self.lexicon = lexicon
        self.matcher = Matcher(lexicon)
        self.escapes = str.maketrans(lexicon.escapes)
        self.common_words = frozenset(word for phrase in as_phrases(lexicon.common_words) for word in phrase)
        self.wording = {(BREAK,), *as_phrases(lexicon.wording or ())}
        self.has_constants = any(is_number(word) for phrase in self.wording for word in phrase)
        self.capitals = {normalise(word) for word in lexicon.wording or () if word[:1].isupper()}
        self.implied_words = {
            normalise(word): words_of(" ".join(implied)) for word, implied in lexicon.implied_words.items()
        }
        self.essential = [
            name for name, f in lexicon.fields.items() if min(f.held, f.stated) >= 1 - SLIPS / 5
        ]
        terms = (one if isinstance(one, Term) else one.term for one in lexicon.derived.values())
        compared = (name for term in terms if term.kind == "order" for name in term.fields)
        self.compared_fields = {name for name in compared if not lexicon.fields.get(name, Field()).is_typed}
        self.rules: dict[tuple[str, ...], list[Rule]] = {}
        for rule in lexicon.rules:
            self.rules.setdefault(rule.pattern, []).append(rule)
        self.steering = {
            name
            for name, field in lexicon.fields.items()
            if field.flag and field.stated == 1 and not any(field.phrases.values())
        }
        self.unseen_field = Field(required=lexicon.complete)
        self._values: dict[tuple[str, str], KnownValue] = {}

    def is_usual(self, words: Words, place: int, headings: set[str]) -> bool:
        """Whether any record's text may have the word there.

        A number is wording only beside certain words.
        """
        around = (words[place : place + 1], words[max(0, place - 1) : place + 1], words[place : place + 2])
        return (
            not self.wording.isdisjoint(around)
            or words[place] in headings
            or words[place] in self.implied_words
        )

    def value(self, name: str, value: str) -> KnownValue:
        if not (known := self._values.get((name, value))):
            if len(self._values) == _REMEMBERED_VALUES:
                self._values.clear()
            known = self._values[name, value] = self._value(name, value)
        return known

    def _value(self, name: str, value: str) -> KnownValue:
        field = self.lexicon.fields.get(name, self.unseen_field)
        key, forms = field.key_for(value), forms_of(value, field, self.escapes)
        states = {phrase_of(value): True}
        for form in forms:
            plain = masked(form.text, [form.text] if "=" in form.text else ()) if self.escapes else form.text
            states.setdefault(phrase_of(plain), form.states)
        is_only_reworded = field.flag and (key in field.phrases or name in self.lexicon.derived)
        can_be_found = (value and key not in field.reworded) or self.matcher.phrases_for.get((name, key))
        return KnownValue(
            field,
            (name, key),
            phrase_of(value),
            forms,
            spellings=[] if is_only_reworded else [entry for entry in states.items() if entry[0]],
            is_required=field.required and bool(can_be_found),
            is_a_code=all(map(_is_a_code, forms)),
        )

    def reader(self, record: Record) -> Reader:
        return Reader(self, interpreted(record, self.lexicon))

    def readers(self, pairs: Sequence[Pair]) -> list[Reader]:
        """One for each pair, shared among the texts of one record."""
        records = {id(record): record for record, _ in pairs}
        readers = {key: self.reader(record) for key, record in records.items()}
        return [readers[id(record)] for record, _ in pairs]

    def read_all(self, pairs: Sequence[Pair], in_part: bool = True) -> list[Reading]:
        readers = zip(self.readers(pairs), pairs, strict=True)
        return [reader.read(text, in_part) for reader, (_, text) in readers]


class Reader:
    """Reads any number of texts against one interpreted record."""

    def __init__(self, auditor: Auditor, record: Record):
        self.auditor, self.record, self.is_row = auditor, record, record.is_row
        self.slots = record.slots()
        values = [auditor.value(slot.field, slot.value) for slot in self.slots]
        self.fields = [value.field for value in values]
        self.forms = [value.forms for value in values]
        self.phrases = [value.phrase for value in values]
        self._codes = {(slot,) for slot, value in enumerate(values) if value.is_a_code}
        self.categories: dict[Category, list[int]] = {}
        self.own_phrases: dict[Words, list[int]] = {}
        self.fragments: set[tuple[int, Words]] = set()
        for slot, value in enumerate(values):
            self.categories.setdefault(value.category, []).append(slot)
            for phrase, states in value.spellings:
                self.own_phrases.setdefault(phrase, []).append(slot)
                if not states:
                    self.fragments.add((slot, phrase))
        self.required = [
            slot
            for slot, (field, *_, is_required, _) in enumerate(values)
            if is_required and (not field.required_when or holds(field.required_when, self.cells))
        ]
        self.value_words = set[str]().union(*self.own_phrases)
        keys = (key_words(fact.key) for fact in record.facts if fact.key not in auditor.lexicon.derived)
        self.headings = set(key_words(record.act)).union(*keys)
        self.words = self.value_words | self.headings
        self.words.update(*(auditor.implied_words.get(word, ()) for word in tuple(self.words)))
        self._by_first_word: dict[str, list[tuple[Words, tuple[int, ...]]]] = {}
        for phrase in sorted(self.own_phrases, key=len, reverse=True):
            self._by_first_word.setdefault(phrase[0], []).append((phrase, tuple(self.own_phrases[phrase])))

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.record, self.auditor.lexicon)

    def fact_of(self, slot: int) -> Fact:
        return self.record.facts[self.slots[slot].fact]

    def plain(self, text: str) -> str:
        if not self.auditor.escapes:
            return text
        return masked(text, [form.text for forms in self.forms for form in forms] if "=" in text else ())

    def read(self, text: str, in_part: bool = True) -> Reading:
        """With `in_part`, most of a value's words state it too."""
        words = words_of(plain := self.plain(text))
        matches = list(self.auditor.matcher.matches(words, self._by_first_word))
        reading = Reading(self, text, plain, words, matches, [], [], set(), [], [])
        if self._codes and text != text.lower():  # The state IN is not the word "in".
            matches[:] = [
                m for m in matches if m.own[:1] not in self._codes or reading.written[m.start].isupper()
            ]
        if self.is_row and self.auditor.has_constants:
            matches[:] = self._without_constants(words, matches)
        names = (match for match in matches if match.own and self.fields[match.own[0]].names)
        in_names = {place for name in names for place in range(name.start, name.end)}
        supported, taken = [], set[int]()
        for match in matches:
            if not match.own and not in_names.isdisjoint(range(match.start, match.end)):
                continue
            if slots := self._slots_for(match):
                supported.append((match, slots))
            elif match.meaning:
                if self._is_part_of_a_value(words[match.start : match.end]):
                    continue
                reading.claims.append(Claim(match.start, match.end, match.meaning))
            taken.update(range(match.start, match.end))
        reading.loose = [place for place in range(len(words)) if place not in taken]
        self._assign(reading, supported)
        if in_part and len(reading.stated) < len(self.slots):
            self._find_parts(reading)
        strays = [place for place in reading.loose if self._strays(reading, place)]
        # Beside an unknown name, a known value with a capital is a part of that name.
        unknown = {place for place in strays if reading.has_inner_capital(place)} if reading.claims else set()
        for index, (start, end, _) in enumerate(reading.claims):
            if not unknown.isdisjoint((start - 1, end)) and reading.has_inner_capital(start):
                reading.claims[index] = Claim(start, end)
        reading.claims = sorted(reading.claims + [Claim(place, place + 1) for place in strays])
        reading.mentions.sort()
        return reading

    def _without_constants(self, words: Words, matches: list[Match]) -> list[Match]:
        """The 5 of "out of 5" is not the record's own 5, unless that is owed and stands nowhere else."""
        single = (one for one in matches if one.own and one.end == one.start + 1)
        constants = [
            one for one in single if is_number(words[one.start]) and self._is_wording(words, one.start)
        ]
        elsewhere = {slot for one in matches if one not in constants for slot in one.own} if constants else ()
        owed = set(self.required).difference(elsewhere)
        return [one for one in matches if one not in constants or owed.intersection(one.own)]

    def _is_wording(self, words: Words, place: int) -> bool:
        return self.auditor.is_usual(words, place, set())

    def _slots_for(self, match: Match) -> Sequence[int]:
        if not match.meaning:
            return match.own
        meant = [slot for category in match.meaning for slot in self.categories.get(category, ())]
        return list(dict.fromkeys((*meant, *match.own)))

    def _is_part_of_a_value(self, phrase: Words) -> bool:
        """Part of a name does not count: "Silver Star" does not say that a thing is silver."""
        return phrase[0] in self.words and any(
            contains(value, phrase) and (slot.field == SUBJECT or not field.names) and not field.flag
            for value, field, slot in zip(self.phrases, self.fields, self.slots, strict=True)
        )

    def _assign(self, reading: Reading, supported: list[tuple[Match, Sequence[int]]]) -> None:
        """Give each match one of the slots that it may state, settling the unambiguous ones first."""
        words, used = reading.words, dict[int, Match]()
        for match, slots in sorted(supported, key=lambda entry: len(entry[1]) > 1):
            phrase = words[match.start : match.end]
            slot = slots[0] if len(slots) == 1 else self._likeliest(reading, match, slots, used)
            mention = Mention(match.start, match.end, slot, slot in match.own)
            if (earlier := used.get(slot)) and (
                words[earlier.start : earlier.end] == phrase or _gap(earlier, match) > _SAME_STATEMENT
            ):
                reading.repeated.append(mention)
            used[slot] = match
            reading.mentions.append(mention)
            also = (other for other in slots if other == slot or self._can_share(other))
            reading.stated.update(other for other in also if (other, phrase) not in self.fragments)

    def _likeliest(self, reading: Reading, match: Match, slots: Sequence[int], used: dict[int, Match]) -> int:
        unused = [slot for slot in slots if slot not in used]
        if match.meaning or not self.is_row:
            nearest = min(used.keys() & slots, key=lambda slot: _gap(used[slot], match), default=slots[0])
            # "not used for business" may be two phrases, but is one statement.
            goes_on = nearest in used and not match.own and _gap(used[nearest], match) <= _SAME_STATEMENT
            return unused[0] if unused and not (goes_on and self.fields[nearest].flag) else nearest
        around, words = surroundings(reading, match.start, match.end), reading.words

        def fit(slot: int) -> float:
            field = self.fields[slot]
            is_wanted = slot in unused or field.most_mentions > 1
            odds = [field.habits.get(thing, 0) + SLIPS / 5 for thing in around]
            odds += (_heading_odds(words, match, key_words(self.fact_of(slot).key)),)
            return math.prod(odds) * (1 if slot in unused else HALF if is_wanted else SLIPS**3)

        return max(slots, key=fit)

    def _can_share(self, slot: int) -> bool:
        """One name may fill two fields, but one "red" is not both lid and handle, nor one 3 two numbers.

        It is if the texts have wording for their being equal, such as "all red".
        """
        if self.slots[slot].field in self.auditor.compared_fields:
            return True
        return not self._is_category(slot) and not (self.is_row and self.fields[slot].is_numeric)

    def _is_category(self, slot: int) -> bool:
        """A triple's object is a thing, however few values its predicate has."""
        return self.fields[slot].closed and not self.fact_of(slot).subject

    def _find_parts(self, reading: Reading) -> None:
        """Values of which half or more of the telling words stand somewhere, as in a shortened name."""
        places: dict[str, list[int]] = defaultdict(list)
        for place in reading.loose if self.auditor.lexicon.complete else range(len(reading.words)):
            places[self._uninflected(reading.words[place])].append(place)
        for slot in set(range(len(self.slots))) - reading.stated:
            field, telling = self.fields[slot], set(self.phrases[slot]) - self.auditor.common_words - {BREAK}
            if not self.phrases[slot] and self.slots[slot].value and self.forms[slot][0].text in reading.text:
                reading.stated.add(slot)
            found = [word for word in telling if word in places]
            if not found or field.flag or (field.is_list and len(found) < len(telling)):
                continue
            if self.is_row and field.kinds == ["date"] and len(found) < len(telling):
                continue
            share = len(found) / len(telling)
            if share > HALF or (share == HALF and not field.names and not self._is_category(slot)):
                reading.stated.add(slot)
                reading.mentions += (
                    Mention(at, at + 1, slot, False) for word in found for at in places[word]
                )

    def _uninflected(self, word: str) -> str:
        """The record's word that this one is a form of, such as "raisin" for "raisins"; or else itself."""
        if word not in self.words:
            for own in self._stems.get(word[:_STEM], ()):
                if word.startswith(own[:-1]) and len(word) <= len(own) + _LONGEST_ENDING:
                    return own
        return word

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        stems: dict[str, list[str]] = {}
        described = (own for own, f in zip(self.phrases, self.fields, strict=True) if not (f.names or f.flag))
        for word in (word for phrase in described for word in phrase if len(word) > _STEM and word.isalpha()):
            stems.setdefault(word[:_STEM], []).append(word)
        return stems

    def _strays(self, reading: Reading, place: int) -> bool:
        auditor, word = self.auditor, reading.words[place]
        if word in self.words or word == BREAK:
            return False
        if is_number(word):
            return not self._is_wording(reading.words, place)
        if reading.has_inner_capital(place):
            is_wording = word in auditor.capitals
        else:
            is_wording = (word,) in auditor.wording or auditor.lexicon.wording is None
        return not is_wording and self._uninflected(word) not in self.words


def _is_a_code(form: Form) -> bool:
    return len(form.text) < _STEM and form.text.isupper() and form.text.isalpha()


def _heading_odds(words: Words, match: Match, heading: Words) -> float:
    """With too few texts for habits, "50 grams" or "a width of 50" still shows which column is meant."""
    if words[match.end : match.end + len(heading)] == heading:
        return _HEADING_ODDS**2
    return (
        _HEADING_ODDS if contains(words[max(0, match.start - len(heading) - 1) : match.start], heading) else 1
    )


def _gap(first: Match, second: Match) -> int:
    return max(second.start - first.end, first.start - second.end)


@lru_cache(maxsize=1 << 14)
def key_words(key: str) -> Words:
    return phrase_of(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", key))
