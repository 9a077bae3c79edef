"""Learning what each column holds, how the texts write its values, and where they put them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nlgtool.data.record import Pair, Record, field_name
from nlgtool.grounding.dependence import dependence
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reading import Reading, surroundings
from nlgtool.grounding.subjects import personal_values
from nlgtool.grounding.terms import value_key
from nlgtool.text.words import BREAK, Words, phrase_of
from nlgtool.thresholds import FEW_VALUES, HALF, NEARLY_ALL, RECURS, SLIPS, USUAL
from nlgtool.values.kinds import is_link_or_code, kind_of, marks_no_value
from nlgtool.values.learn import Sighting, learn_renderings, spans_of
from nlgtool.values.lists import Listing
from nlgtool.values.names import NamePart
from nlgtool.values.rendering import ITEM_MARK, Typed

_SIGHTINGS = 300  # Enough to learn a column's renderings from.
_MOST_WORDS = 0.7
_FLAG_VALUES, _FLAG_WRITTEN = 4, 0.2  # A flag has at most so many values, and so few texts write them.
_RENDERED_COLUMNS = 100  # The commonest. Infoboxes have thousands, and each takes a moment.


def links_and_codes(pairs: Sequence[Pair]) -> set[str]:
    """The well-filled columns of them that texts do not write. Their parts would pass for the row's words."""
    cells: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for record, text in pairs:
        if record.is_row:
            for name, value in _cells(record):
                cells[name].append((value, text))
    return {
        name
        for name, own in cells.items()
        if len({value for value, _ in own}) > HALF * len(pairs)
        and len(codes := [cell for cell in own if is_link_or_code(cell[0])]) > HALF * len(own)
        and sum(value.casefold() in text.casefold() for value, text in codes) < SLIPS * len(codes)
    }


def typed_fields(pairs: Sequence[Pair]) -> dict[str, Field]:
    """Each field with its kinds of value and its renderings."""
    cells: dict[str, list[tuple[str, Record, str]]] = defaultdict(list)
    for record, text in pairs:
        for name, value in _cells(record):
            cells[name].append((value, record, text))
    commonest = sorted(cells, key=lambda name: -len(cells[name]))[:_RENDERED_COLUMNS]
    fields = {name: _typed(cells[name], name in commonest) for name in sorted(cells)}
    # A field with few different dates cannot show a pattern, but writers have one for all their dates.
    dated = [name for name, field in fields.items() if field.kinds == ["date"]]
    few = [name for name in dated if len({value for value, _, _ in cells[name]}) < FEW_VALUES]
    shared = _typed([cell for name in dated for cell in cells[name]], True).renderings if few else []
    for name in few:
        fields[name].renderings = fields[name].renderings or shared
    _keep_lists_whole(pairs, fields)
    return fields


def _keep_lists_whole(pairs: Sequence[Pair], fields: dict[str, Field]) -> None:
    """Take a row's several values under one key as one list, if texts mostly write them so."""
    written: dict[str, list[bool]] = defaultdict(list)
    for record, text in pairs:
        for name, value in _cells(record):
            if ITEM_MARK in value:
                written[name].append(Typed().write(value) in text)
    for name, own in written.items():
        if sum(own) > max(RECURS, HALF * len(own)):
            field = fields[name]
            field.renderings = [one for one in field.renderings if not isinstance(one, NamePart)] or [Typed()]
            if not field.is_list:
                field.renderings.append(Listing(cell_mark=""))


def _cells(record: Record) -> list[tuple[str, str]]:
    """A row's several values under one key may be a list."""
    if not record.is_row:
        return [slot[:2] for slot in record.slots()]
    cells, last = list[tuple[str, str]](), None
    for key, value, _ in record.facts:
        cells.append((field_name(key), f"{cells.pop()[1]}{ITEM_MARK}{value}" if key == last else value))
        last = key
    return cells


def _typed(cells: list[tuple[str, Record, str]], is_rendered: bool) -> Field:
    found: dict[str, list[bool]] = defaultdict(list)
    for value, _, text in cells:
        if marks_no_value(value):
            found[value].append(any(map(str.isalpha, value)) and bool(spans_of(value, text)))
    real_values = sorted(value for value, stated in found.items() if sum(stated) > HALF * len(stated))
    cells = [cell for cell in cells if cell[0] and (cell[0] not in found or cell[0] in real_values)]
    sample = cells[:: len(cells) // _SIGHTINGS + 1]
    counts = Counter(kind_of(value) for value, _, _ in sample)
    least = max(min(RECURS, HALF * len(sample)), (1 - NEARLY_ALL) * len(sample))
    kinds = sorted(kind for kind, count in counts.items() if count >= least)
    # Among triples, one thing is the value of many fields, so no field can have a form of its own for it.
    is_column = all(record.is_row for _, record, _ in sample)
    renderings = learn_renderings([_sighting(*cell) for cell in sample], is_column) if is_rendered else []
    return Field(kinds=kinds, real_values=real_values, renderings=renderings)


def _sighting(value: str, record: Record, text: str) -> Sighting:
    written = {other for fact in record.facts for other in fact[1:] if other in text}
    others = written - {value, "", *value.split(ITEM_MARK)}
    return Sighting(value, text, [span for other in others for span in spans_of(other, text)])


def habits_of(readings: Sequence[Reading]) -> dict[str, dict[str, float]]:
    """From the mentions that only one slot could fill."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for reading in (reading for reading in readings if reading.indexed.is_row):
        indexed = reading.indexed
        own = [f" {word}" for word in indexed.value_words - {BREAK}]
        for start, end, slot, verbatim in reading.mentions:
            if verbatim and len(indexed.own_phrases[reading.words[start:end]]) == 1:
                around = surroundings(reading, start, end)
                counts[indexed.slots[slot].field].update(
                    t for t in around if t[0] not in "+-" or t[2:] not in own
                )
                totals[indexed.slots[slot].field] += 1
    habits = {}
    for name, total in totals.items():
        usual = (entry for entry in sorted(counts[name].items()) if entry[1] >= max(USUAL, SLIPS * total))
        habits[name] = {thing: round(count / total, 2) for thing, count in usual}
    return habits


def profiled_fields(readings: Sequence[Reading], lexicon: Lexicon) -> dict[str, Field]:
    """Whether each holds names, categories or flags, and which of its values are usual."""
    holders = Counter(name for one in readings for name in {slot.field for slot in one.indexed.slots})
    personal, fields, is_column = personal_values(readings), dict(lexicon.fields), readings[0].indexed.is_row
    for name, uses in _uses_by_field(readings).items():
        counts = Counter(use.key for use in uses)
        verbatim = Counter(use.key for use in uses if use.is_stated)
        fields[name] = replace(fields[name], held=round(holders[name] / len(readings), 3))
        if len(counts) == 2 and is_column:
            verbatim -= Counter(dict.fromkeys(_everyday_words(uses), len(readings)))
        usual = [key for key, n in counts.most_common() if n >= USUAL and (name, key) not in personal]
        _profile(fields[name], usual, counts, verbatim, is_column)
    return fields


class _Use(NamedTuple):
    """One value of a field, in one pair."""

    key: str
    is_stated: bool
    reading: Reading


def _uses_by_field(readings: Sequence[Reading]) -> dict[str, list[_Use]]:
    uses: dict[str, list[_Use]] = defaultdict(list)
    for reading in readings:
        for slot, (name, value, _) in enumerate(reading.indexed.slots):
            uses[name].append(_Use(value_key(value), slot in reading.stated, reading))
    return uses


def steering_fields(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[str]:
    """Those that no words state, and on which most words depend, as they do on a column for the language."""
    uses = _uses_by_field(readings)
    for name, field in lexicon.fields.items():
        usual = [use for use in uses.get(name, ()) if use.key in field.phrases]
        if (
            field.closed
            and len(field.phrases) > 1
            and sum(use.is_stated for use in usual) < HALF * len(usual)
        ):
            texts: dict[str, list[set[str]]] = {value: [] for value in field.phrases}
            for key, _, reading in usual:
                texts[key].append(set(reading.words) - reading.indexed.value_words - {BREAK})
            if min(_dependent_shares(list(texts.values()))) >= _MOST_WORDS:
                yield name


def _dependent_shares(groups: list[list[set[str]]]) -> Iterator[float]:
    """For each group of texts, the share of its words that keep to it."""
    counts = [Counter(word for text in group for word in text) for group in groups]
    overall, rows = sum(counts, Counter[str]()), sum(map(len, groups))
    for group, own in zip(groups, counts, strict=True):
        inside = np.array(list(own.values()), int)
        evidence = dependence(inside, [overall[word] for word in own], len(group), rows, NEARLY_ALL)
        yield inside[evidence > 0].sum() / max(1, inside.sum())


def _everyday_words(uses: Sequence[_Use]) -> Iterator[str]:
    """Those of a field's two values that the other's texts use as much: 是 is both "yes" and "is"."""
    texts: dict[str, list[Words]] = defaultdict(list)
    for use in uses:
        texts[use.key].append(use.reading.words)
    for value, other in permutations(texts):
        if len(phrase := phrase_of(value)) == 1:
            own, others = (fmean(words.count(phrase[0]) for words in texts[key]) for key in (value, other))
            if others >= NEARLY_ALL and own - others < HALF:
                yield value


def _profile(
    field: Field, usual: list[str], counts: Counter[str], verbatim: Counter[str], is_column: bool
) -> None:
    total = counts.total()
    # "Unknown" or an empty slot is a value of its own kind, even in a field of names.
    reworded = {value for value in usual if verbatim[value] < (1 - NEARLY_ALL) * counts[value]}
    others = sum(count for value, count in counts.items() if value not in reworded)
    is_open = len(counts) > FEW_VALUES or (is_column and not usual)
    field.names = is_open and verbatim.total() >= NEARLY_ALL * others > HALF * total
    field.closed = (
        sum(counts[value] for value in usual[:FEW_VALUES]) >= NEARLY_ALL * total and not field.names
    )
    field.flag = field.closed and len(usual) <= _FLAG_VALUES and verbatim.total() < _FLAG_WRITTEN * total
    if field.names and is_column:  # There a rare value that texts do not write is only another name.
        reworded = {value for value in reworded if counts[value] >= SLIPS * total}
    field.phrases = {value: [] for value in usual if value in reworded or not field.names}
    field.reworded = sorted(reworded)
