"""A record or a text in pieces that the judge can read, and the choice of those that bear on a question."""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from sentencex import segment

from nlgtool.auditing.fields import FieldNames, plain_words
from nlgtool.auditing.parsed import ParsedText, is_prose
from nlgtool.data.record import Fact
from nlgtool.text.words import words_of

RECORD_ROOM = 350  # Characters of the record in a premise. Time grows with its length.
_KEY_WORDS = 5  # Of a nested key, only the end tells.
_LONGEST = 300  # Characters in a passage.


class Passage(NamedTuple):
    text: str
    stems: frozenset[str]
    fact: int = -1  # A text's passage has none.
    is_prose: bool = False


def record_passages(text: ParsedText, names: FieldNames) -> list[Passage]:
    """A statement for each fact, or each of its sentences if it is prose."""
    passages: dict[str, Passage] = {}
    for place, fact in enumerate(text.reading.indexed.record.facts):
        if place in names.headings:  # It is in the keys of the facts under it.
            continue
        fact = fact._replace(key=names.labels[place])
        is_cut = len(fact.value) > _LONGEST or is_prose(fact.value)
        for piece in _pieces(fact.value, text.language) if is_cut else [statement(fact, text.language)]:
            passages.setdefault(
                piece, Passage(piece, frozenset(text.telling(words_of(piece))), place, is_cut)
            )
    return list(passages.values())


def text_passages(text: ParsedText) -> list[Passage]:
    pieces = dict.fromkeys(_pieces(text.plain, text.language))
    return [Passage(piece, frozenset(text.telling(words_of(piece)))) for piece in pieces]


def statement(fact: Fact, language: str) -> str:
    key = " ".join(plain_words(fact.key)[-_KEY_WORDS:])
    if language != "en":
        return f"{fact.subject} {fact.key.replace('_', ' ')}: {fact.value}.".lstrip()
    return f"The {key} of {fact.subject} is {fact.value}." if fact.subject else f"The {key} is {fact.value}."


def premise(passages: Sequence[Passage], stems: set[str], room: int) -> str:
    """In their own order, those that cover most of `stems`. None is added after `room` characters."""
    holders = Counter(stem for passage in passages for stem in passage.stems & stems)
    weights = {stem: 1 / count for stem, count in holders.items()}
    left, chosen = dict(enumerate(passages)), list[int]()

    def worth(place: int) -> float:
        own = passages[place].stems
        return sum(weights[stem] for stem in sorted(own & weights.keys())) / (1 + len(own)) ** 0.5

    while left and room > 0:
        chosen.append(best := max(left, key=worth))
        room -= len(left.pop(best).text)
        weights |= {stem: weights[stem] / 2 for stem in passages[best].stems & weights.keys()}
    return " ".join(passages[place].text for place in sorted(chosen))


def _pieces(prose: str, language: str) -> Iterator[str]:
    return (piece for sentence in segment(language, prose) for piece in wrap(sentence.strip(), _LONGEST))
