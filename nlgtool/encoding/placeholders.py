"""Placeholders: where a text writes a value, the model writes one symbol, and the value is put back after.

A symbol is its field's key in the linearised record, so copying the key copies the whole value. A value
with several forms has a symbol for each.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import msgspec
import regex

from nlgtool.config import TextSettings
from nlgtool.data.record import Record
from nlgtool.grounding.conditions import NO, YES
from nlgtool.grounding.facts import AS_TYPED
from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.terms import value_key
from nlgtool.text.tokens import Token, symbol
from nlgtool.text.words import BREAK, Span, occurrences, phrase_of, word_spans, words_of
from nlgtool.thresholds import NEARLY_ALL

_QUANTITY = regex.compile(r"[\d.,]+ ?(\p{L}{1,6})")


class Entry(msgspec.Struct, frozen=True, gc=False):
    """How the model sees one slot."""

    symbols: list[str]  # Its key, the symbols of its other forms, and hints at the words that agree with it.
    shown: str  # The words that follow, if any.
    forms: dict[str, str] = {}  # What each symbol may be written out as.
    replaces: bool = False  # Whether training texts have the symbols in the value's place.
    usual: bool = False


class Placeholders(msgspec.Struct, frozen=True, dict=True):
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

    def entries(
        self, indexed: IndexedRecord, slots: Iterable[int], disguised: int | None = None
    ) -> dict[int, Entry]:
        """The slot numbered `disguised` is treated as unusual, to show a model how to handle new values."""
        entries: dict[int, Entry] = {}
        counts: dict[str, int] = {}
        keys: dict[str, str] = {}
        for index in slots:
            field, value, _ = indexed.slots[index]
            spellings = None if index == disguised else self.spellings.get(field)
            usual = spellings.get(value_key(value)) if spellings else None
            is_literal = self._is_literal(field, value)
            if not self.enabled:
                entries[index] = Entry([symbol(field)], AS_TYPED.write(value))
            elif self.hides_values and not is_literal and (usual or not value):
                entries[index] = Entry([symbol(f"{field} = {value_key(usual or '')}")], "")
            else:
                usual = None if self.hides_values else usual
                replaces = is_literal and not (usual and self._is_spelled_out(indexed, index))
                # Among triples and acts, equal values are one thing. In a row they are a coincidence.
                if not (name := keys.get(value) if replaces and not indexed.is_row else None):
                    counts[field] = counts.get(field, 0) + 1
                    name = field if counts[field] == 1 else f"{field} #{counts[field]}"
                    if replaces:
                        keys[value] = name
                entries[index] = self._entry(indexed, index, name, usual, replaces, is_literal)
        return entries

    @cached_property
    def _opaque(self) -> frozenset[str]:
        return frozenset(self.opaque)

    def _is_literal(self, field: str, value: str) -> bool:
        """Whether the slot's key may be written out as its value. No text should say "yes" for a flag."""
        is_reworded = field in self.reworded and value_key(value) in self.reworded[field]
        return bool(value) and not is_reworded and field not in self.flags

    def _is_spelled_out(self, indexed: IndexedRecord, slot: int) -> bool:
        """Of a usual value. One common word is better learned as a word, with its case and its article."""
        field = indexed.fields[slot]
        is_typed = indexed.is_row and (field.is_numeric or field.renderings)
        return not is_typed and (self.spells_usual or len(indexed.phrases[slot]) < 2)

    def _entry(
        self,
        indexed: IndexedRecord,
        slot: int,
        name: str,
        usual: str | None,
        replaces: bool,
        is_literal: bool,
    ) -> Entry:
        (field, value, _), own = indexed.slots[slot], indexed.forms[slot]
        forms, hints = {symbol(name): own[0].text}, []
        if replaces and not self.hides_values:
            for form in own[1:]:
                forms[symbol(f"{name} ~{form.rendering}")] = form.text
            for hint in indexed.fields[slot].hints:
                if word := hint.chooser.choose(value):
                    hints.append(symbol(f"{hint.offset:+} {word}"))
        is_hidden = replaces and usual is None and (field in self._opaque or self.hides_values)
        shown = self._unit_of(value) if is_hidden else AS_TYPED.write(usual or value)
        return Entry([*forms, *hints], shown, forms if is_literal else {}, replaces, usual is not None)

    def _unit_of(self, value: str) -> str:
        quantity = self.shows_units and value[0].isdecimal() and _QUANTITY.fullmatch(value)
        return quantity[1] if quantity else ""


def learn_placeholders(
    records: Sequence[Record], lexicon: Lexicon, settings: TextSettings, earlier: Placeholders | None = None
) -> Placeholders:
    """The records are interpreted ones. What an `earlier` model knew of its values still holds."""
    if not settings.placeholders and not settings.hide_values:
        return Placeholders()
    fields, before = lexicon.fields.items(), earlier.reworded if earlier else {}
    reworded = {name: sorted({*field.reworded, *before.get(name, ())}) for name, field in fields}
    return Placeholders(
        enabled=True,
        opaque=tuple(
            name for name, f in fields if f.names or f.closed or f.is_typed or _is_rendered(f, lexicon)
        ),
        flags=tuple(name for name, field in fields if field.flag),
        spellings=_spellings(records, lexicon, earlier),
        shows_units=not settings.hide_values,
        reworded={name: values for name, values in reworded.items() if values},
        hides_values=settings.hide_values,
    )


def _is_rendered(field: Field, lexicon: Lexicon) -> bool:
    """Otherwise the model needs to read its values, to copy parts of them."""
    return bool(field.renderings) and (field.stated >= NEARLY_ALL or (field.required and lexicon.complete))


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
    if not earlier:
        return spellings
    for name, usual in earlier.spellings.items():
        if name in lexicon.fields:
            phrases = lexicon.fields[name].phrases
            kept = {key: value for key, value in usual.items() if value_key(value) in phrases}
            spellings[name] = spellings.get(name, {}) | kept
    return spellings


def place_symbols(reading: Reading, entries: dict[int, Entry]) -> list[Token]:
    """In order and without overlap, wherever a mention holds one of its slot's forms."""
    placed: list[Token] = []
    for start, end, slot, _ in reading.mentions:
        if (entry := entries.get(slot)) and entry.replaces:
            # A usual value's words may be learned, so it is replaced only where the text has it exactly.
            is_spelled = entry.usual and not reading.indexed.fields[slot].is_numeric
            best, best_fit = None, (is_spelled, 0)
            for token in _forms_in(reading, range(start, end), entry):
                is_exact = reading.text[token.start : token.end] == entry.forms[token.piece]
                if (fit := (is_exact, token.end - token.start)) > best_fit:
                    best, best_fit = token, fit
            if best and (not placed or placed[-1].end <= best.start):
                placed.append(best)
    return placed


def _forms_in(reading: Reading, places: range, entry: Entry) -> Iterator[Token]:
    for piece, form in entry.forms.items():
        phrase = phrase_of(plain := reading.indexed.plain(form))
        for first in occurrences(phrase, reading.words[places.start : places.stop]):
            span = reading.span(places[first], places[first] + len(phrase))
            yield Token(piece, *_with_edges(reading.text, span, form, plain))


def _with_edges(text: str, span: Span, form: str, plain: str) -> Span:
    """Widen a match of a form's words to the marks at its ends, as in "F.C." or "#5"."""
    if form[0].isalnum() and form[-1].isalnum():
        return span
    inner = [place for place, word in zip(word_spans(plain), words_of(plain), strict=True) if word != BREAK]
    lead, tail, (start, end) = form[: inner[0][0]], form[inner[-1][1] :], span
    return start - len(lead) * text.endswith(lead, 0, start), end + len(tail) * text.startswith(tail, end)
