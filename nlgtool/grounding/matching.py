"""Finding the lexicon's phrases and a record's own values in a text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nlgtool.grounding.lexicon import Category, Lexicon, as_phrases
from nlgtool.grounding.terms import value_key
from nlgtool.text.words import BREAK, Words

NEGATION_REACH = 3  # Words that may stand between a negator and its phrase.


class Match(NamedTuple):
    start: int
    end: int
    own: tuple[int, ...]  # The record's slots whose value this is.
    meaning: tuple[Category, ...]  # What the lexicon says that it may state.
    negated: bool = False


@dataclass(slots=True)
class _Node:
    children: dict[str, _Node] = field(default_factory=dict)
    meaning: tuple[Category, ...] | None = None


class Matcher:
    def __init__(self, lexicon: Lexicon):
        self._root = _Node()
        self._opposite: dict[Category, Category] = {}
        self._negators: dict[str, frozenset[str]] = {}
        self.phrases_for: dict[Category, set[Words]] = {}  # Counting those that a negator can turn.
        for name, learned in lexicon.fields.items():
            categories = [(name, value_key(value)) for value in learned.phrases]
            for category, written in zip(categories, learned.phrases.values(), strict=True):
                for phrase in as_phrases(written):
                    node = self._node(phrase)
                    node.meaning = (*(node.meaning or ()), category)
                    self.phrases_for.setdefault(category, set()).add(phrase)
            if learned.negators and len(categories) > 1:
                self._opposite |= {categories[0]: categories[1], categories[1]: categories[0]}
                self._negators[name] = frozenset(phrase[-1] for phrase in as_phrases(learned.negators))
        for category, opposite in self._opposite.items():
            self.phrases_for.setdefault(category, set()).update(self.phrases_for.get(opposite, ()))
        for phrase in as_phrases(lexicon.ignored_phrases):
            self._node(phrase).meaning = ()

    def _node(self, phrase: Words) -> _Node:
        node = self._root
        for word in phrase:
            node = node.children.setdefault(word, _Node())
        return node

    def matches(
        self, words: Words, values: Mapping[str, Sequence[Words]], slots_of: Mapping[Words, Sequence[int]]
    ) -> Iterator[Match]:
        """Every match that is not inside a longer one. `values` is indexed by first word, longest first."""
        roots, reach, spent = self._root.children, 0, 0
        for start, word in enumerate(words):
            if word not in roots and word not in values:
                continue
            end, meaning = self._longest_phrase(words, start) if word in roots else (start, ())
            own: tuple[int, ...] = ()
            for phrase in values.get(word, ()):
                if (value_end := start + len(phrase)) >= end and words[start:value_end] == phrase:
                    end, own, meaning = (
                        value_end,
                        tuple(slots_of[phrase]),
                        meaning if value_end == end else (),
                    )
                    break
            if end > max(start, reach):
                negated = bool(meaning) and self._is_negated(meaning[0], words, start, spent)
                yield Match(start, end, own, self._turned(meaning) if negated else meaning, negated)
                # A negator serves one phrase, but in "not suitable for pets" both halves are that phrase.
                reach, spent = end, spent if meaning and meaning[0] in self._opposite and not negated else end

    def _longest_phrase(self, words: Words, start: int) -> tuple[int, tuple[Category, ...]]:
        found: tuple[int, tuple[Category, ...]] = (start, ())
        node = self._root
        for position in range(start, len(words)):
            if (child := node.children.get(words[position])) is None:
                break
            node = child
            if node.meaning is not None:
                found = (position + 1, node.meaning)
        return found

    def _turned(self, meaning: tuple[Category, ...]) -> tuple[Category, ...]:
        """Negation swaps a flag's first two values, and leaves its others."""
        others = (other for other in meaning if other[0] == meaning[0][0] and other not in self._opposite)
        return self._opposite[meaning[0]], *others

    def _is_negated(self, category: Category, words: Words, start: int, reach: int) -> bool:
        if category not in self._opposite:
            return False
        return not self._negators[category[0]].isdisjoint(words_before(words, start, reach))


def words_before(words: Words, start: int, reach: int) -> Words:
    """The words that could negate a phrase at `start`: near, in its clause, and after the last match."""
    window = words[max(reach, start - NEGATION_REACH - 1) : start]
    while BREAK in window:
        window = window[window.index(BREAK) + 1 :]
    return window
