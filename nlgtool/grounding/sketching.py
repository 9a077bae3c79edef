"""From a reading to a sketch of each of its sentences."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex
from msgspec.structs import replace

from nlgtool.grounding.patterns import END, START, Sketch, Token
from nlgtool.grounding.reading import Mention, Reading
from nlgtool.text.scripts import LETTERS, NUMBER
from nlgtool.text.words import BREAK, Span
from nlgtool.values.formats import format_of
from nlgtool.values.learn import AnyRendering
from nlgtool.values.lists import Listing
from nlgtool.values.markup import ENTITY, TAG
from nlgtool.values.rendering import CASES, ITEM_MARK, Typed

_TOKEN = regex.compile(rf"{TAG.pattern}|{ENTITY.pattern}|{LETTERS}|{NUMBER}|\S", regex.V1)
_CLOSERS = regex.compile(r"(?:\s*</\w+>|\s*<br ?/?>|[\p{Pe}\p{Pf}\"'*_])*")
_ENDING = 2  # In letters.
_ARTICLES = {"an": "a", "An": "A"}


@lru_cache(maxsize=1 << 12)
def _slot_text(field: str, rendering: AnyRendering) -> str:
    """How a list's items are joined makes no difference to the words around it."""
    format = "list" if isinstance(rendering, Listing) else format_of(rendering)
    return f"{{{field}:{format}}}" if format else f"{{{field}}}"


def sketches_of(reading: Reading) -> list[Sketch]:
    if reading.sketched is None:
        reading.sketched = _sketches(reading)
    return reading.sketched


def _sketches(reading: Reading) -> list[Sketch]:
    tokens, sketches, position = list(_tokens(reading)), [], 0
    for start, end in _sentence_spans(reading):
        own = [Token(START, start, start)]
        while position < len(tokens) and tokens[position].start < end:
            own.append(tokens[position])
            position += 1
        if own[-1].field and reading.text[own[-1].end - 1] == ".":  # "Inc." ends its sentence too.
            own.append(Token(".", own[-1].end, own[-1].end))
        own.append(Token(END, own[-1].end, own[-1].end))
        sketches.append(Sketch(own, [0, *(at for at, token in enumerate(own) if token.field), len(own) - 1]))
    return sketches


def _sentence_spans(reading: Reading) -> Iterator[Span]:
    """They cover the text. What closes goes with the sentence before, and what opens with the next."""
    words, spans = reading.words, reading.spans
    worded = [one for one in reading.sentences if any(words[place] != BREAK for place in one)]
    cuts = [0]
    for sentence in worded[:-1]:
        last = next(place for place in reversed(sentence) if reading.written[place] != "\n")
        closers = _CLOSERS.match(reading.text, spans[last][1])
        cuts.append(closers.end() if closers else spans[last][1])
    return pairwise([*cuts, len(reading.text)] if worded else [])


def _tokens(reading: Reading) -> Iterator[Token]:
    text, reached, strays = reading.text, 0, _stray_offsets(reading)
    articles = _ARTICLES if reading.indexed.compiled.lexicon.english_articles else {}
    for anchor in (*_anchors(reading), Token(END, len(text), len(text))):
        if anchor.start < reached:
            continue
        for word, start, end in _tokens_between(text[reached : anchor.start]):
            start += reached
            yield Token(articles.get(word, word), start, reached + end, "", -1, None, start in strays)
        if anchor.field:
            yield anchor
        reached = anchor.end


@lru_cache(maxsize=1 << 12)
def _tokens_between(text: str) -> list[tuple[str, int, int]]:
    return [(found[0], *found.span()) for found in _TOKEN.finditer(text)]


def _stray_offsets(reading: Reading) -> set[int]:
    """Of words that nothing accounts for, or that only the record's own values do."""
    compiled, words = reading.indexed.compiled, reading.words
    places = {place for claim in reading.unsupported for place in range(claim.start, claim.end)}
    unlisted = [at for at in reading.loose if (words[at],) not in compiled.wording]
    places.update(at for at in unlisted if not compiled.is_usual(words, at, reading.indexed.headings))
    return {reading.spans[place][0] for place in places}


def _anchors(reading: Reading) -> Iterator[Token]:
    negated = {match.start: match.negated for match in reading.matches if match.meaning}
    # One of a field's several values was picked for a reason that no column gives.
    slots = enumerate(reading.indexed.slots) if reading.indexed.is_row else ()
    picked = {
        slot.field
        for at, slot in slots
        if at not in reading.stated and ITEM_MARK in reading.indexed.cells.values.get(slot.field, "")
    }
    for mention in reading.mentions:
        field, span = reading.indexed.slots[mention.slot].field, reading.span(mention.start, mention.end)
        if mention.verbatim and (slot := _slot(reading, mention, span)):
            yield replace(slot, is_stray=True) if field in picked else slot
        elif mention.verbatim or mention.start in negated:
            words = reading.text[span[0] : span[1]]
            # "Čínská" and "německá" fit the same places, and what each states is checked apart.
            words = (
                words
                if reading.indexed.fields[mention.slot].flag
                else f"{words[0].isupper():d}…{words[-_ENDING:]}"
            )
            text = f"[{field}{' not' * negated.get(mention.start, False)}: {words}]"
            yield Token(text, *span, field, mention.slot, is_stray=mention.start not in negated)


def _slot(reading: Reading, mention: Mention, span: Span) -> Token | None:
    """If the text has the value exactly in one of its forms, or as typed but for the case."""
    indexed, (start, end) = reading.indexed, span
    (name, value, _), renderings = (
        indexed.slots[mention.slot],
        indexed.fields[mention.slot].renderings or [Typed()],
    )

    def forms() -> Iterator[tuple[str, AnyRendering]]:
        longest_first = sorted(indexed.forms[mention.slot], key=lambda form: -len(form.text))
        yield from ((form.text, renderings[form.rendering]) for form in longest_first)
        yield from (
            (Typed(case).write(value).translate(indexed.compiled.escapes), Typed(case)) for case in CASES
        )

    for form, rendering in forms():
        if (first := reading.text.find(form, max(0, end - len(form)), start + len(form))) >= 0:
            is_a_category = indexed.fields[mention.slot].closed and isinstance(
                rendering, Typed
            )  # In any case.
            return Token(
                _slot_text(name, Typed() if is_a_category else rendering),
                first,
                first + len(form),
                name,
                mention.slot,
                rendering,
            )
    return None
