"""More pairs from few: the sentences of faultless texts, put together in new ways.

From a hundred pairs a model learns which fields go together, not how to state each. Here any opening sentence
meets any later ones about other fields, and the record is just what they state.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from nlgtool.data.record import Fact, Record, field_name
from nlgtool.grounding.audit import Auditor, Reader
from nlgtool.text.words import word_spans

_SENTENCE_END = regex.compile(r"[.!?]\s+(?=\P{Ll})|[。！？]\s*")
_GOES_ON = 0.8  # The chance of taking one more sentence.


class Sentence(NamedTuple):
    words: str  # With the space after it.
    facts: tuple[Fact, ...]
    place: float  # From 0 for an opening to 1 for an ending.


def recombined(records: Sequence[Record], auditor: Auditor, count: int) -> Iterator[Record]:
    """Up to `count` new pairs."""
    groups: dict[tuple[str, tuple[Fact, ...]], list[Sentence]] = {}
    for record in records if count else ():
        steering = tuple(fact for fact in record.facts if field_name(fact.key) in auditor.steering)
        groups.setdefault((record.act, steering), []).extend(_sentences(Reader(auditor, record)))
    openings = [
        (key, s) for key, group in groups.items() if any(s.place for s in group) for s in group if not s.place
    ]
    rng, seen = random.Random(0), set[str]()
    for (act, steering), opening in rng.choices(openings, k=2 * count) if openings else ():
        chosen = _with_others(opening, groups[act, steering], rng)
        text = "".join(sentence.words for sentence in chosen).strip()
        facts = (*steering, *(fact for sentence in chosen for fact in sentence.facts))
        record = Record(f"recombined {len(seen)}", facts, act, (text,))
        if text not in seen and len(seen) < count and not auditor.lacking(record):
            seen.add(text)
            yield record


def _with_others(opening: Sentence, group: Sequence[Sentence], rng: random.Random) -> list[Sentence]:
    chosen, used = [opening], {fact.key for fact in opening.facts}
    for sentence in rng.sample(group, min(len(group), 100)):
        if sentence.place and used.isdisjoint(fact.key for fact in sentence.facts):
            if rng.random() > _GOES_ON:
                break
            chosen.append(sentence)
            used.update(fact.key for fact in sentence.facts)
    return sorted(chosen, key=lambda sentence: sentence.place)


def _sentences(reader: Reader) -> Iterator[Sentence]:
    record = reader.record
    for text in () if any(fact.subject for fact in record.facts) else record.references:
        reading, spans = reader.read(text), word_spans(text)
        if reading.claims or reading.repeats or reader.unsaid(reading) or text[-1] not in ".!?。！？":
            continue
        stated = [(spans[m.start][0], spans[m.end - 1][1], record.facts[m.slot]) for m in reading.mentions]
        ends = (match.end() for match in _SENTENCE_END.finditer(text))
        cuts = sorted({0, len(text), *(end for end in ends if not any(a < end < b for a, b, _ in stated))})
        for place, (start, end) in enumerate(pairwise(cuts)):
            if facts := tuple(dict.fromkeys(fact for at, _, fact in stated if start <= at < end)):
                words = text[start:end].rstrip()
                yield Sentence(words + " " * words[-1].isascii(), facts, place / max(1, len(cuts) - 2))
