"""Placeholders: a value that a text repeats as it stands becomes one symbol, and is put back afterwards.

A symbol is its field's key in the linearised record, so copying the key copies the whole value.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from nlgtool.data.record import Record, Slot
from nlgtool.grounding.lexicon import NO, YES, Lexicon, value_key
from nlgtool.text.tokens import Token, symbol
from nlgtool.text.words import BREAK, Span, occurrences, phrase_of, word_spans, words_of


class Entry(NamedTuple):
    """How the model sees one slot."""

    key: str  # The symbol that opens it.
    shown: str  # The words that follow, if any.
    replaces: bool  # Whether the symbol takes the value's place in a text.
    usual: bool  # A usual value is replaced only where the text has it in the same case.


class Placeholders(msgspec.Struct, frozen=True):
    enabled: bool = False
    # Fields whose unusual values the model never reads, so that it can neither memorise nor misspell them.
    opaque: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    spellings: dict[str, dict[str, str]] = {}  # For each field, how its usual values are mostly written.

    def entries(self, slots: Sequence[Slot], disguised: int | None = None) -> list[Entry]:
        """The slot numbered `disguised` is treated as unusual, to show a model how to handle new values."""
        counts: Counter[str] = Counter()
        keys: dict[str, str] = {}
        entries = []
        for index, (field, value, _) in enumerate(slots):
            if not self.enabled:
                entries.append(Entry(symbol(field), value, False, False))
                continue
            usual = None if index == disguised else self.spellings.get(field, {}).get(value_key(value))
            # One common word is better learned as a word, with its case and its article.
            replaces = (
                bool(value) and field not in self.flags and (usual is None or len(phrase_of(value)) > 1)
            )
            if not replaces or value not in keys:
                counts[field] += 1
                key = symbol(field if counts[field] == 1 else f"{field} #{counts[field]}")
                keys |= {value: key} if replaces else {}
            hidden = replaces and usual is None and field in self.opaque
            shown = "" if hidden else usual or value
            entries.append(Entry(keys[value] if replaces else key, shown, replaces, usual is not None))
        return entries


def learn_placeholders(records: Iterable[Record], lexicon: Lexicon) -> Placeholders:
    written: dict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        for field, value, _ in record.slots():
            if field in lexicon.fields and value_key(value) in lexicon.fields[field].phrases:
                written[field][value] += 1
    spellings = {
        name: {value_key(value): value for value, _ in reversed(counts.most_common())}
        for name, counts in written.items()
    }
    for name, usual in spellings.items():
        same = {alias: lexicon.fields[name].key_for(alias) for alias in (*YES, *NO)}
        usual |= {alias: usual[key] for alias, key in same.items() if key in usual}
    return Placeholders(
        enabled=True,
        opaque=tuple(name for name, field in lexicon.fields.items() if field.names or field.closed),
        flags=tuple(name for name, field in lexicon.fields.items() if field.flag),
        spellings=spellings,
    )


def place_symbols(text: str, slots: Sequence[Slot], entries: Sequence[Entry]) -> list[Token]:
    """Where the text repeats the slots' values, longest first and without overlap, in order."""
    words, spans = words_of(text), word_spans(text)
    placed: list[Token] = []
    for slot, entry in sorted(zip(slots, entries, strict=True), key=lambda pair: -len(pair[0].value)):
        phrase = phrase_of(slot.value) if entry.replaces else ()
        for first in occurrences(phrase, words):
            start, end = _with_edges(text, (spans[first][0], spans[first + len(phrase) - 1][1]), slot.value)
            if entry.usual and text[start:end] not in (entry.shown, slot.value):
                continue
            if all(end <= other.start or other.end <= start for other in placed):
                placed.append(Token(entry.key, start, end))
    return sorted(placed, key=lambda token: token.start)


def _with_edges(text: str, span: Span, value: str) -> Span:
    """Widen a match of a value's words to the punctuation at the value's ends, as in "F.C." or "-5"."""
    if value[0].isalnum() and value[-1].isalnum():
        return span
    places = zip(word_spans(value), words_of(value), strict=True)
    inner = [place for place, word in places if word != BREAK]
    lead, tail = value[: inner[0][0]], value[inner[-1][1] :]
    start, end = span
    return start - len(lead) * text.endswith(lead, 0, start), end + len(tail) * text.startswith(tail, end)
