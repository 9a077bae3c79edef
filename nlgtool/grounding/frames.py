"""Keeping to frames: whole sentences with a field's name in each value's place, as in "Made in {origin}"."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex
from msgspec.structs import replace

from nlgtool.data.record import field_name
from nlgtool.grounding.lexicon import Prose
from nlgtool.grounding.reader import Reader
from nlgtool.grounding.reading import Mention, Reading
from nlgtool.text.words import BREAK, Span, Words, contains, occurrences, phrase_of, words_of
from nlgtool.thresholds import RECURS
from nlgtool.values.markup import TAG, unbalanced
from nlgtool.values.rendering import ITEM_MARK, Typed

_PLACE = regex.compile(r"\{([^{}]+)\}")
_STOP = regex.compile(r"\p{Sentence_Terminal}$")


class Framed(NamedTuple):
    """Words `start` to `end`, as of a sentence without the punctuation at its ends, and their frame."""

    start: int
    end: int
    values: list[Mention]
    frame: Words


def place_of(field: str) -> str:
    """No word can be mistaken for it."""
    return f"{{{field}}}"


def is_a_place(word: str) -> bool:
    return word.startswith("{")


def fields_in(template: str) -> list[str]:
    return _PLACE.findall(template)


@lru_cache(maxsize=1 << 10)
def frame_of(template: str) -> Words:
    parts = enumerate(_PLACE.split(template))
    words = [word for at, part in parts for word in ([place_of(part)] if at % 2 else words_of(part))]
    inner = [at for at, word in enumerate(words) if word != BREAK]
    return tuple(words[inner[0] : inner[-1] + 1]) if inner else ()


def sentences_in(reading: Reading) -> Iterator[Framed]:
    for places in reading.sentences:
        if inner := [place for place in places if reading.words[place] != BREAK]:
            yield stretch(reading, inner[0], inner[-1] + 1)


def stretch(reading: Reading, start: int, end: int) -> Framed:
    values, frame, reached = [], list[str](), start
    for mention in reading.mentions:
        if mention.verbatim and reached <= mention.start and mention.end <= end:
            field = reading.reader.slots[mention.slot].field
            frame += (*reading.words[reached : mention.start], place_of(field))
            values.append(mention)
            reached = mention.end
    return Framed(start, end, values, (*frame, *reading.words[reached:end]))


def template_of(reading: Reading, sentence: Framed) -> str:
    """The frame as this text spells it."""
    (reached, end), template = reading.span(sentence.start, sentence.end), ""
    for mention in sentence.values:
        first, last = reading.span(mention.start, mention.end)
        template += reading.text[reached:first] + place_of(reading.reader.slots[mention.slot].field)
        reached = last
    return _bare(template + reading.text[reached:end])


def picking_frames(readings: Sequence[Reading]) -> set[Words]:
    """Those whose only value is mostly one of a field's several, picked for a reason that no record gives."""
    picks, wholes = Counter[Words](), Counter[Words]()
    for reading in readings:
        for name, items in _several_values(reading.reader).items():
            is_list = sum(slot.field == name for slot in reading.reader.slots) == 1
            # Texts may give each value a sentence of its own, but a list has one place.
            if not is_list and all(contains(reading.words, item) for item in items):
                continue
            for start, end, values, frame in sentences_in(reading):
                words = reading.words[start:end]
                found = [(at, len(item)) for item in items for at in occurrences(item, words)]
                if len(found) == 1 and set(filter(is_a_place, frame)) <= {place_of(name)}:
                    at, length = found[0]
                    picks[*words[:at], place_of(name), *words[at + length :]] += 1
                elif values:
                    wholes[frame] += 1
    return {frame for frame, count in picks.items() if count >= max(RECURS, wholes[frame])}


def _several_values(reader: Reader) -> dict[str, list[Words]]:
    items: dict[str, list[Words]] = defaultdict(list)
    if reader.is_row:
        for name, value, _ in reader.slots:
            items[name] += map(phrase_of, value.split(ITEM_MARK))
    return {name: own for name, own in items.items() if len(own) > 1}


def unframed(reading: Reading, prose: Prose) -> Iterator[Span]:
    """The sentences that keep to no frame."""
    known = _frames(reading.reader, [*prose.sentences, *prose.supplied])
    return (reading.span(one.start, one.end) for one in sentences_in(reading) if one.frame not in known)


def rewritten(reading: Reading, prose: Prose) -> tuple[str, list[Span]]:
    """One paragraph: the name, the text's framed sentences, and those supplied. Then the spans left out."""
    reader = reading.reader
    known = _frames(reader, [*prose.sentences, *prose.supplied])
    own = {one.frame: one for one in sentences_in(reading) if one.frame in known}
    offered = [(frame, _written(reading, one)) for frame, one in own.items()]
    named = place_of(prose.name)
    for template in prose.supplied:
        if (text := _filled(template, reader)) and not (
            fields_in(template)[0] == prose.name and any(named in frame for frame, _ in offered)
        ):
            offered.append((frame_of(template), text))
    kept, stated = dict[Words, str](), set[str]()
    for frame, text in sorted(offered, key=lambda entry: -len(entry[0]) * (named in entry[0])):
        places = set(filter(is_a_place, frame))
        if not places or not places <= stated:
            kept[frame] = text if _STOP.search(text) else text + prose.stop.strip()
            stated |= places
    gone = [one for one in sentences_in(reading) if one.frame not in kept or own.get(one.frame) != one]
    text = (" " if prose.stop.endswith(" ") else "").join(kept.values()) if stated else ""
    text = f"<p>{text}</p>" if text and reader.auditor.escapes else text
    return text, [reading.span(one.start, one.end) for one in gone]


def rewritten_without(reading: Reading, field: str, prose: Prose) -> str | None:
    """The text for a record that lacks the field, if it loses nothing else. The name has to stay."""
    record = reading.reader.record
    facts = tuple(fact for fact in record.facts if field_name(fact.key) != field)
    reader = Reader(reading.reader.auditor, replace(record, facts=facts))
    text = rewritten(reader.read(reading.text), prose)[0]
    is_whole = len(reader.read(text).stated) == len(reading.stated) - 1
    return text if is_whole and field != prose.name else None


def _frames(reader: Reader, templates: list[str]) -> set[Words]:
    return {*map(frame_of, templates), *map(phrase_of, reader.auditor.lexicon.ignored_phrases)}


def _written(reading: Reading, sentence: Framed) -> str:
    """With the marks that close its last value or bracket, as in 12" or (red)."""
    start, end = reading.span(sentence.start, sentence.end)
    if closing := regex.match(r"""[\p{Pe}\p{Pf}"']+""", reading.plain[end:]):
        end += closing.end()
    text = _bare(reading.text[start:end])
    return text.rstrip(")") if unbalanced(text) else text


def _filled(template: str, reader: Reader) -> str | None:
    values = {name: Typed().write(value).translate(reader.auditor.escapes) for name, value, _ in reader.slots}
    if not all(name in values for name in fields_in(template)):
        return None
    return _PLACE.sub(lambda place: values[place[1]], template)


def _bare(text: str) -> str:
    return " ".join(TAG.sub("", text).replace("**", "").replace("&nbsp;", " ").split())
