"""Patterns: a text's sentences as tokens, with a slot in each value's place.

"Tarn is an oak bowl." becomes `^ {name} is a {material} {kind} . $`. An *anchor* is a slot, a paraphrase of
a value, or one of the two ends. A *window* runs over three anchors, and is what examples can vouch for.
A *cue* is a small part of a pattern, and is what a condition is learned for.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec

from nlgtool.values.learn import AnyRendering

START, END = "<>", "</>"
GAP = "…"  # In a cue, any words but no anchor.
Pattern = tuple[str, ...]


class Token(msgspec.Struct, frozen=True, gc=False):
    text: str
    start: int
    end: int
    field: str = ""  # Of an anchor that states or names a value.
    slot: int = -1
    rendering: AnyRendering | None = None  # Of a slot. A paraphrase has none.
    is_stray: bool = False  # Whether it may belong to this record alone, and so proves nothing for others.

    @property
    def cue(self) -> str:
        return anchor_of(self.field) if self.field else self.text


class Sketch(NamedTuple):
    """One sentence, from START to END."""

    tokens: list[Token]
    anchors: list[int]

    @property
    def pattern(self) -> Pattern:
        return tuple([token.text for token in self.tokens])

    @property
    def fields(self) -> list[str]:
        return [self.tokens[at].field for at in self.anchors[1:-1]]

    def windows(self, anchors: int = 3) -> Iterator[list[Token]]:
        for first, last in zip(self.anchors, self.anchors[anchors - 1 :] or self.anchors[1:], strict=False):
            yield self.tokens[first : last + 1]

    def cues(self) -> Iterator[tuple[Pattern, Token]]:
        """Each with the token to blame.

        They are a word or slot alone, a word with each anchor around it, two anchors, and the last two words.
        """
        tokens = self.tokens
        for first, last in pairwise(self.anchors):
            before, after = tokens[first].cue, tokens[last].cue
            yield (before, GAP, after), tokens[last]
            if tokens[last].field:
                yield (after,), tokens[last]
                yield (tokens[last].text,), tokens[last]
            for token in tokens[first + 1 : last]:
                word = token.text.lower()
                yield (word,), token
                yield (before, GAP, word), token
                yield (word, GAP, after), token
            if last - first > 1:
                yield (before, tokens[first + 1].text.lower()), tokens[first + 1]
                yield (tokens[last - 1].text.lower(), after), tokens[last - 1]
        if len(words := [token for token in tokens[-4:] if token.field or token.text[0].isalnum()]) > 1:
            yield (*(one.cue.lower() for one in words[-2:]), END), words[-1]


def anchor_of(field: str) -> str:
    return f"<{field}:>"
