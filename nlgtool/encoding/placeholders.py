"""Placeholders: a value that a text repeats as it stands becomes one symbol, and is put back afterwards.

A symbol is its field's key in the linearised record, so copying the key copies the whole value.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import msgspec
import regex

from nlgtool.config import TextSettings
from nlgtool.data.record import Record, Slot
from nlgtool.grounding.lexicon import NO, YES, Category, Lexicon, value_key
from nlgtool.text.tokens import Token, symbol
from nlgtool.text.words import BREAK, Span, contains, occurrences, phrase_of, word_spans, words_of

_SELDOM = 0.1
_QUANTITY = regex.compile(r"[\d.,]+ ?(\p{L}{1,6})")
_LIST_MARK = regex.compile(r"[,;、，；]")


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
    reworded: dict[str, list[str]] = {}  # For each field, the usual values that texts put in other words.
    hides_values: bool = False  # Then the model reads no value, and each reworded one is a key of its own.
    # A pretrained model is better at the words of a usual value than at a new symbol.
    spells_usual: bool = False
    shows_units: bool = False  # Of a hidden quantity, since a thing holds 300 ml but measures 30 cm.

    def entries(self, slots: Sequence[Slot], disguised: int | None = None) -> list[Entry]:
        """The slot numbered `disguised` is treated as unusual, to show a model how to handle new values."""
        counts: dict[str, int] = {}
        keys: dict[str, str] = {}
        entries = []
        for index, (field, value, _) in enumerate(slots):
            if not self.enabled:
                entries.append(Entry(symbol(field), value, False, False))
                continue
            usual = None if index == disguised else self.spellings.get(field, {}).get(value_key(value))
            is_literal = self.can_fill(slots[index])
            if self.hides_values and not is_literal and (usual or not value):
                entries.append(Entry(symbol(f"{field} = {value_key(usual or '')}"), "", False, False))
                continue
            usual = None if self.hides_values else usual
            # One common word is better learned as a word, with its case and its article.
            replaces = is_literal and (usual is None or (len(phrase_of(value)) > 1 and not self.spells_usual))
            if not replaces or value not in keys:
                counts[field] = counts.get(field, 0) + 1
                key = symbol(field if counts[field] == 1 else f"{field} #{counts[field]}")
                keys |= {value: key} if replaces else {}
            hidden = replaces and usual is None and (field in self.opaque or self.hides_values)
            shown = self._unit_of(value) if hidden else usual or value
            entries.append(Entry(keys[value] if replaces else key, shown, replaces, usual is not None))
        return entries

    def can_fill(self, slot: Slot) -> bool:
        """Whether the slot's key may be written out as its value. No text should say "yes" for a flag."""
        is_reworded = slot.field in self.flags or value_key(slot.value) in self.reworded.get(slot.field, ())
        return self.enabled and bool(slot.value) and not is_reworded

    def _unit_of(self, value: str) -> str:
        quantity = self.shows_units and value[0].isdecimal() and _QUANTITY.fullmatch(value)
        return quantity[1] if quantity else ""


def learn_placeholders(
    records: Sequence[Record], lexicon: Lexicon, settings: TextSettings, earlier: Placeholders | None = None
) -> Placeholders:
    """What an `earlier` model knew of its values still holds."""
    if not settings.placeholders and not settings.hide_values:
        return Placeholders()
    return Placeholders(
        enabled=True,
        opaque=tuple(name for name, field in lexicon.fields.items() if field.names or field.closed),
        flags=tuple(name for name, field in lexicon.fields.items() if field.flag),
        spellings=_spellings(records, lexicon, earlier),
        shows_units=not settings.hide_values,
        reworded=_reworded(records, lexicon, earlier),
        hides_values=settings.hide_values,
    )


def _spellings(
    records: Iterable[Record], lexicon: Lexicon, earlier: Placeholders | None
) -> dict[str, dict[str, str]]:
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
    for name, usual in earlier.spellings.items() if earlier else ():
        if name in lexicon.fields:
            phrases = lexicon.fields[name].phrases
            kept = {key: value for key, value in usual.items() if value_key(value) in phrases}
            spellings[name] = spellings.get(name, {}) | kept
    return spellings


def _reworded(
    records: Iterable[Record], lexicon: Lexicon, earlier: Placeholders | None
) -> dict[str, list[str]]:
    is_verbatim: dict[Category, list[bool]] = defaultdict(list)
    for record in records:
        texts = list(map(words_of, record.references))
        for field, value, _ in record.slots():
            is_verbatim[field, value_key(value)] += [contains(words, phrase_of(value)) for words in texts]
    reworded = {field: set(keys) for field, keys in (earlier.reworded if earlier else {}).items()}
    for (name, key), found in is_verbatim.items():
        known = lexicon.fields.get(name)
        if known and key in known.phrases and not known.flag and fmean(found) < _SELDOM:
            reworded.setdefault(name, set()).add(key)
    return {name: sorted(keys) for name, keys in reworded.items()}


def place_symbols(text: str, slots: Sequence[Slot], entries: Sequence[Entry]) -> list[Token]:
    """Where the text repeats the slots' values, longest first and without overlap, in order."""
    words, spans, placed = words_of(text), word_spans(text), list[Token]()
    held, marks = set(words), _LIST_MARK.findall
    likely = [
        (s, e)
        for s, e in zip(slots, entries, strict=True)
        if e.replaces and held.issuperset(phrase_of(s.value))
    ]
    for slot, entry in sorted(likely, key=lambda pair: -len(pair[0].value)):
        phrase = phrase_of(slot.value)
        for first in occurrences(phrase, words):
            start, end = _with_edges(text, (spans[first][0], spans[first + len(phrase) - 1][1]), slot.value)
            if entry.usual and text[start:end] not in (entry.shown, slot.value):
                continue
            if entry.shown == slot.value and marks(text, start, end) != marks(slot.value):
                continue  # The writer punctuates this list in another way, which the model should learn.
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
