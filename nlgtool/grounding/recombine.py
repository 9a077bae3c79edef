"""More pairs from few: the parts of faultless texts, put together in new ways.

From a hundred pairs a model learns which fields and values go together, not how to state each. Here
sentences are spliced, any opening meets any later ones about other fields, and values are swapped. The
record is just what the result states, and the most ordinary results are kept.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

import msgspec
import regex

from nlgtool.data.record import Fact, Record, field_name
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.indexed import IndexedRecord, index_record
from nlgtool.text.words import contains, phrase_of, words_of

_SENTENCE_END = regex.compile(r"[.!?]\s+(?=\P{Ll})|[。！？]\s*")
_GOES_ON = 0.8  # The chance of taking one more sentence.
_SPLICED = 0.7  # The chance of one more splice.
_RIVALS = 4  # Texts are made so many times over, and the most ordinary are kept.
_LOOKED_AT = 100  # Sentences, for each choice of one.
_ARTICLE_LETTERS = 2


class Statement(NamedTuple):
    """The words that state a fact, and those that lead up to them."""

    lead: str
    words: str
    fact: Fact


class Sentence(NamedTuple):
    parts: tuple[Statement, ...]
    ending: str  # With the space after it.
    place: float  # From 0 for an opening to 1 for an ending.

    @property
    def text(self) -> str:
        return "".join(part.lead + part.words for part in self.parts) + self.ending

    @property
    def keys(self) -> set[str]:
        return {part.fact.key for part in self.parts}


def recombined(records: Sequence[Record], compiled: CompiledLexicon, count: int) -> Iterator[Record]:
    """Up to `count` new pairs."""
    groups: dict[tuple[str, tuple[Fact, ...]], list[Sentence]] = defaultdict(list)
    values: dict[str, list[str]] = defaultdict(list)
    records = [index_record(record, compiled).record for record in records] if count else []
    for record in records:
        steering = tuple(fact for fact in record.facts if field_name(fact.key) in compiled.steering)
        groups[record.act, steering] += _sentences(IndexedRecord(compiled, record))
        for key, value, _ in record.facts:
            values[key] += [value for text in record.references if contains(words_of(text), phrase_of(value))]
    openings = [(key, sentence) for key, group in groups.items() for sentence in group if not sentence.place]
    if not openings:
        return
    rng, places, oddness = random.Random(0), _usual_places(records), _oddness(records)
    rivals: dict[object, dict[str, Record]] = defaultdict(dict)
    for (act, steering), opening in rng.choices(openings, k=_RIVALS * count):
        sentences = _swapped(_with_others(opening, groups[act, steering], rng), values, rng)
        text = "".join(sentence.text for sentence in sentences).strip()
        parts = [part for sentence in sentences for part in sentence.parts]
        stated = dict.fromkeys((*steering, *(part.fact for part in parts)))
        # In the text's own order, the facts would teach a model to follow the columns.
        record = Record(0, tuple(sorted(stated, key=lambda fact: places[fact.key])), act, (text,))
        if not findings_in(align(index_record(record, compiled), text)):
            rivals[act, steering, frozenset(map(_kind, parts))][text] = record
    ranked = sorted(
        ((place + rng.random()) / len(alike), text, alike[text])
        for alike in rivals.values()
        for place, text in enumerate(sorted(alike, key=lambda text: oddness(alike[text])))
    )
    for number, (*_, record) in enumerate(ranked[:count]):
        yield msgspec.structs.replace(record, id=f"recombined {number}")


def _kind(part: Statement) -> tuple[str, object]:
    """Texts with the same kinds of part are rivals."""
    is_literal = words_of(part.words) == words_of(part.fact.value)
    return part.fact.key, _shape(part)[0] if is_literal else part.fact.value


def _oddness(records: Sequence[Record]) -> Callable[[Record], float]:
    """How far a record's text is from what most writers would put, by its pairs of words."""

    def word_pairs(record: Record, text: str) -> set[tuple[str, str]]:
        keys = {word: fact.key for fact in record.facts for word in phrase_of(fact.value)}
        return set(pairwise(word for word, _ in groupby(keys.get(word, word) for word in words_of(text))))

    uses = Counter(
        pair for record in records for text in record.references for pair in word_pairs(record, text)
    )
    return lambda record: sum(1 / max(1, uses[pair]) for pair in word_pairs(record, record.references[0]))


def _usual_places(records: Sequence[Record]) -> dict[str, float]:
    """Where in a record each key tends to stand, from 0 to 1."""
    places = defaultdict(list)
    for record in records:
        for place, fact in enumerate(record.facts):
            places[fact.key].append(place / max(1, len(record.facts) - 1))
    return {key: fmean(own) for key, own in places.items()}


def _with_others(opening: Sentence, group: Sequence[Sentence], rng: random.Random) -> list[Sentence]:
    chosen = [_spliced(opening, group, set(), rng)]
    for sentence in rng.sample(group, min(len(group), _LOOKED_AT)):
        used = set[str]().union(*(earlier.keys for earlier in chosen))
        if sentence.place and used.isdisjoint(sentence.keys):
            if rng.random() > _GOES_ON:
                break
            chosen.append(_spliced(sentence, group, used, rng))
    return sorted(chosen, key=lambda sentence: sentence.place)


def _spliced(sentence: Sentence, group: Sequence[Sentence], used: set[str], rng: random.Random) -> Sentence:
    """After one of its values, go on as another sentence does after the same word and field."""
    while rng.random() < _SPLICED:
        *before, joint = sentence.parts[: rng.randint(1, len(sentence.parts))]
        taken = used.union(part.fact.key for part in (*before, joint))
        endings = [
            (other.parts[index + 1 :], other.ending)
            for other in rng.sample(group, min(len(group), _LOOKED_AT))
            for index, part in enumerate(other.parts)
            if _context(part) == _context(joint)
            and taken.isdisjoint(later.fact.key for later in other.parts[index + 1 :])
        ]
        if endings:
            after, ending = max(endings[:2], key=lambda entry: len(entry[0]))
            sentence = Sentence((*before, joint, *after), ending, sentence.place)
    return sentence


def _context(part: Statement) -> tuple[str, ...]:
    return part.fact.key, *words_of(part.lead)[-1:]


def _swapped(
    sentences: Sequence[Sentence], values: Mapping[str, list[str]], rng: random.Random
) -> list[Sentence]:
    """With other values of the same fields, so that a model cannot guess a value's field from the value."""
    facts = [part.fact for sentence in sentences for part in sentence.parts]

    def swapped(part: Statement) -> Statement:
        if part.words != part.fact.value or facts.count(part.fact) > 1:
            return part
        other = Statement(
            part.lead,
            value := rng.choice(values[part.fact.key] or [part.words]),
            part.fact._replace(value=value),
        )
        return other if _shape(other) == _shape(part) and other.fact not in facts else part

    return [sentence._replace(parts=tuple(map(swapped, sentence.parts))) for sentence in sentences]


def _shape(part: Statement) -> tuple[bool, bool]:
    """Numbers and words take different phrasings, and an article may depend on the next letter."""
    follows_article = any(len(word) <= _ARTICLE_LETTERS for word in words_of(part.lead)[-1:])
    return any(map(str.isdecimal, part.words)), follows_article and part.words[0].lower() in "aeiou"


def _sentences(indexed: IndexedRecord) -> Iterator[Sentence]:
    record = indexed.record
    if any(fact.subject for fact in record.facts):
        return
    for text in record.references:
        reading = align(indexed, text)
        if findings_in(reading) or text[-1] not in ".!?。！？":
            continue
        stated = [(*reading.span(m.start, m.end), record.facts[m.slot]) for m in reading.mentions]
        ends = (match.end() for match in _SENTENCE_END.finditer(text))
        cuts = sorted({0, len(text), *(end for end in ends if not any(a < end < b for a, b, _ in stated))})
        for place, (start, end) in enumerate(pairwise(cuts)):
            parts, reached = [], start
            for first, last, fact in (mention for mention in stated if start <= mention[0] < end):
                parts.append(Statement(text[reached:first], text[max(reached, first) : last], fact))
                reached = max(reached, last)
            if parts:
                space = " " if text[:end].rstrip()[-1].isascii() else ""
                ending = text[reached:end].rstrip() + space
                yield Sentence(tuple(parts), ending, place / max(1, len(cuts) - 2))
