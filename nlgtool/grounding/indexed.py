"""A record as the tables that aligning a text with it needs."""

from collections.abc import Sequence
from functools import cached_property

from nlgtool.data.record import Fact, Pair, Record
from nlgtool.grounding.compiled import CompiledLexicon, key_words
from nlgtool.grounding.conditions import Condition, When, holds
from nlgtool.grounding.facts import cells_of, interpreted
from nlgtool.grounding.lexicon import Category
from nlgtool.grounding.terms import Cells
from nlgtool.text.words import Words
from nlgtool.values.markup import masked

_STEM, _LONGEST_ENDING = 4, 3  # In letters.


class IndexedRecord:
    """Of an interpreted record. It serves for any number of texts."""

    def __init__(self, compiled: CompiledLexicon, record: Record):
        self.compiled, self.record, self.is_row = compiled, record, record.is_row
        self.slots = record.slots()
        values = [compiled.value(slot.field, slot.value) for slot in self.slots]
        self.fields = [value.field for value in values]
        self.forms = [value.forms for value in values]
        self.phrases = [value.phrase for value in values]
        self.codes = {(slot,) for slot, value in enumerate(values) if value.is_a_code}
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
        keys = (key_words(fact.key) for fact in record.facts if fact.key not in compiled.lexicon.derived)
        self.headings = set(key_words(record.act)).union(*keys)
        self.words = self.value_words | self.headings
        self.words.update(*(compiled.implied_words.get(word, ()) for word in tuple(self.words)))
        self.by_first_word: dict[str, list[tuple[Words, tuple[int, ...]]]] = {}
        for phrase in sorted(self.own_phrases, key=len, reverse=True):
            self.by_first_word.setdefault(phrase[0], []).append((phrase, tuple(self.own_phrases[phrase])))

    @cached_property
    def cells(self) -> Cells:
        return cells_of(self.record, self.compiled.lexicon)

    def first_unmet(self, when: When) -> Condition | None:
        for condition in when:
            if not self.compiled.answer(condition, *map(self.cells.values.get, condition.term.fields)):
                return condition
        return None

    def fact_of(self, slot: int) -> Fact:
        return self.record.facts[self.slots[slot].fact]

    def plain(self, text: str) -> str:
        if not self.compiled.escapes:
            return text
        return masked(text, [form.text for forms in self.forms for form in forms] if "=" in text else ())

    def uninflected(self, word: str) -> str:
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


def index_record(record: Record, compiled: CompiledLexicon) -> IndexedRecord:
    return IndexedRecord(compiled, interpreted(record, compiled.lexicon))


def index_all(pairs: Sequence[Pair], compiled: CompiledLexicon) -> list[IndexedRecord]:
    """One for each pair, shared among the texts of one record."""
    records = {id(record): record for record, _ in pairs}
    indexes = {key: index_record(record, compiled) for key, record in records.items()}
    return [indexes[id(record)] for record, _ in pairs]
