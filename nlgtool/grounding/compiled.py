"""A lexicon as the tables that aligning a text needs, whatever its record."""

from functools import lru_cache
from operator import lt

import msgspec
import regex

from nlgtool.grounding.conditions import Condition
from nlgtool.grounding.facts import Form, cells_with, forms_of
from nlgtool.grounding.lexicon import Category, Field, Lexicon, Rule, as_phrases
from nlgtool.grounding.matching import Matcher
from nlgtool.grounding.patterns import Pattern, Sketch
from nlgtool.grounding.terms import Term
from nlgtool.text.words import BREAK, Words, is_number, normalise, phrase_of, without_edge_breaks, words_of
from nlgtool.values.markup import masked

_REMEMBERED_VALUES = 1 << 14
_ALWAYS = 0.99  # A field that so many records hold, and so many texts state, is essential.
_LONGEST_CODE = 3  # In letters.
_CAMEL_JOINT = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")


class KnownValue(msgspec.Struct, frozen=True, gc=False):
    """What is known of one value of one field, whatever its record."""

    field: Field
    category: Category
    phrase: Words
    forms: list[Form]
    spellings: tuple[tuple[Words, bool], ...]  # The words that stand for it, and whether they state it.
    is_required: bool
    is_a_code: bool


class CompiledLexicon:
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
        self.essential = [name for name, f in lexicon.fields.items() if min(f.held, f.stated) >= _ALWAYS]
        terms = (one if isinstance(one, Term) else one.term for one in lexicon.derived.values())
        compared = (name for term in terms if term.kind == "order" for name in term.fields)
        self.compared_fields = {name for name in compared if not lexicon.fields.get(name, Field()).is_typed}
        self.rules: dict[tuple[str, ...], list[Rule]] = {}
        for rule in lexicon.rules:
            self.rules.setdefault(rule.pattern, []).append(rule)
        self.may_guess = any(lt(*one.untried) for rule in lexicon.rules for one in rule.when)
        self.steering = {
            name
            for name, field in lexicon.fields.items()
            if field.flag and field.stated == 1 and not any(field.phrases.values())
        }
        self.unseen_field = Field(required=lexicon.complete)
        self._values: dict[tuple[str, str], KnownValue] = {}
        self._answers: dict[tuple[Condition, tuple[str | None, ...]], bool | None] = {}
        self._rules_in: dict[Pattern, list[tuple[Rule, int]]] = {}

    def rules_in(self, sketch: Sketch) -> list[tuple[Rule, int]]:
        """Those for its cues and for the whole of it, each with the place of the token to blame."""
        if (pattern := sketch.pattern) not in self._rules_in:
            if len(self._rules_in) == _REMEMBERED_VALUES:
                self._rules_in.clear()
            cues = [
                entry for entry in (*sketch.cues(), (pattern, sketch.tokens[0])) if entry[0] in self.rules
            ]
            places = {id(token): at for at, token in enumerate(sketch.tokens)}
            self._rules_in[pattern] = [
                (rule, places[id(one)]) for cue, one in cues for rule in self.rules[cue]
            ]
        return self._rules_in[pattern]

    def answer(self, condition: Condition, *values: str | None) -> bool | None:
        """For a row that has these values in the condition's fields."""
        if (key := (condition, values)) not in self._answers:
            if len(self._answers) == _REMEMBERED_VALUES:
                self._answers.clear()
            given = {
                name: one for name, one in zip(condition.term.fields, values, strict=True) if one is not None
            }
            self._answers[key] = condition.answer(cells_with(given, self.lexicon))
        return self._answers[key]

    def __reduce__(self) -> tuple[type[CompiledLexicon], tuple[Lexicon]]:
        """The tables are quicker to make again than to send to a worker."""
        return CompiledLexicon, (self.lexicon,)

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
        key, forms, phrase = (
            field.key_for(value),
            forms_of(value, field, self.escapes),
            without_edge_breaks(words_of(value)),
        )
        states, is_a_code = {phrase: True}, True
        for form in forms:
            text = form.text
            plain = masked(text, [text] if "=" in text else ()) if self.escapes else text
            if plain != value:
                states.setdefault(phrase_of(plain), form.states)
            is_a_code = is_a_code and len(text) <= _LONGEST_CODE and text.isupper() and text.isalpha()
        states.pop((), None)
        if field.flag and (key in field.phrases or name in self.lexicon.derived):  # It is only reworded.
            states.clear()
        is_required = field.required and bool(
            (value and key not in field.reworded) or self.matcher.phrases_for.get((name, key))
        )
        return KnownValue(field, (name, key), phrase, forms, tuple(states.items()), is_required, is_a_code)


@lru_cache(maxsize=1 << 14)
def key_words(key: str) -> Words:
    return phrase_of(_CAMEL_JOINT.sub(" ", key))
