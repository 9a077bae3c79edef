"""A record as the tables that aligning a text with it needs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from nlgtool.data.record import Fact, Pair, Record
from nlgtool.grounding.compiled import CompiledLexicon, key_words
from nlgtool.grounding.conditions import Condition, When, holds
from nlgtool.grounding.facts import Form, cells_of, interpreted
from nlgtool.grounding.lexicon import Category, Field
from nlgtool.grounding.terms import Cells
from nlgtool.text.words import Words
from nlgtool.values.markup import masked

_STEM, _LONGEST_ENDING = 4, 3  # In letters.


class IndexedRecord:
    """Of an interpreted record. It serves for any number of texts."""

    def __init__(self, compiled: CompiledLexicon, record: Record):
        self.compiled, self.record, self.is_row = compiled, record, record.is_row
        self.slots = record.slots()
        self.fields: list[Field] = []
        self.forms: list[list[Form]] = []
        self.phrases: list[Words] = []
        self.required: list[int] = []
        self.codes: list[int] = []  # The slots whose values, such as IN, count only in capitals.
        self.categories: dict[Category, list[int]] = {}
        self.own_phrases: dict[Words, list[int]] = {}
        self.fragments: set[tuple[int, Words]] = set()
        self.words = self._heading_words()
        for slot, (name, written, _) in enumerate(self.slots):
            value = compiled.value(name, written)
            self.fields.append(value.field)
            self.forms.append(value.forms)
            self.phrases.append(value.phrase)
            self.categories.setdefault(value.category, []).append(slot)
            for phrase, states in value.spellings:
                self.own_phrases.setdefault(phrase, []).append(slot)
                if not states:
                    self.fragments.add((slot, phrase))
            if value.is_a_code:
                self.codes.append(slot)
            if value.is_required and (not (when := value.field.required_when) or holds(when, self.cells)):
                self.required.append(slot)
        self.words.update(*self.own_phrases)
        if implied := compiled.implied_words:
            self.words.update(*[implied[word] for word in self.words if word in implied])
        self.by_first_word: dict[str, tuple[Words, ...]] = {}  # Longest first.
        for phrase in sorted(self.own_phrases, key=len, reverse=True):
            self.by_first_word[phrase[0]] = (*self.by_first_word.get(phrase[0], ()), phrase)

    @cached_property
    def value_words(self) -> set[str]:
        return set[str]().union(*self.own_phrases)

    @cached_property
    def headings(self) -> set[str]:
        return self._heading_words()

    def _heading_words(self) -> set[str]:
        derived = self.compiled.lexicon.derived
        keys = [key_words(fact.key) for fact in self.record.facts if fact.key not in derived]
        return set(chain(key_words(self.record.act), *keys))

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
        for phrase, field in zip(self.phrases, self.fields, strict=True):
            for word in () if field.names or field.flag else phrase:
                if len(word) > _STEM and word.isalpha():
                    stems.setdefault(word[:_STEM], []).append(word)
        return stems


def index_record(record: Record, compiled: CompiledLexicon) -> IndexedRecord:
    return IndexedRecord(compiled, interpreted(record, compiled.lexicon))


def index_each(pairs: Iterable[Pair], compiled: CompiledLexicon) -> Iterator[tuple[IndexedRecord, str]]:
    """A record's texts follow each other, and share its index."""
    last, indexed = None, None
    for record, text in pairs:
        if indexed is None or record is not last:
            last, indexed = record, index_record(record, compiled)
        yield indexed, text
