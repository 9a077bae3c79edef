"""Making each training pair agree with itself, so that a model learns neither to omit nor to invent."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from nlgtool.collector import no_cycle_collection
from nlgtool.data.record import Fact, Record, field_name
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.cuts import Cutter
from nlgtool.grounding.findings import broken_rules
from nlgtool.grounding.indexed import IndexedRecord, index_each, index_record
from nlgtool.grounding.learn import sample_pairs
from nlgtool.grounding.lexicon import Category, Lexicon
from nlgtool.grounding.listing import with_whole_lists
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.terms import value_key
from nlgtool.text.words import Span

REPAIRS_FILE = "repairs.jsonl"
_CHARACTERS_FOR_JUNCTIONS = 1_500_000
_SHORTENED = 0.25  # The share of pairs that are also shown without a field that every record has.


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    action: str
    why: str
    field: str | None = None
    value: str | None = None
    span: str | None = None


class Repair(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the repairs file."""

    id: str | int
    text: str
    changes: list[Change]
    repaired_text: str | None = None


class TrainingPair(NamedTuple):
    reading: Reading  # Of the repaired text against the repaired record. Nothing may be left of the text.
    repair: Repair | None = None
    removable: Sequence[Span] = ()  # What an unrepaired text would read well without.


class Repairer:
    """It learns from a sample of the records how texts may be cut, and then serves for any of them."""

    @no_cycle_collection()
    def __init__(self, records: Sequence[Record], lexicon: Lexicon):
        self.compiled = CompiledLexicon(lexicon)
        pairs = index_each(sample_pairs(records, _CHARACTERS_FOR_JUNCTIONS), self.compiled)
        self._cutter = Cutter(align(indexed, text) for indexed, text in pairs)
        self._omissible = [name for name, field in lexicon.fields.items() if field.omissible]
        self._usual: dict[Category, Fact] = {}
        closed = {name for name, field in lexicon.fields.items() if field.closed}
        facts = Counter(f for record in records for f in record.facts if field_name(f.key) in closed)
        for fact, _ in facts.most_common():
            if not fact.subject:  # A triple's subject could not be told.
                self._usual.setdefault((field_name(fact.key), value_key(fact.value)), fact)

    def untouched(self, reading: Reading) -> TrainingPair:
        return TrainingPair(
            reading, None, self._cutter.supported(reading).removed if reading.unsupported else ()
        )

    def repaired(self, reading: Reading) -> TrainingPair:
        indexed, original = reading.indexed, reading.text
        if (whole := with_whole_lists(indexed, original)) != original:
            reading = align(indexed, whole)
        text, removed = self._cutter.supported(reading)
        changes = [Change("complete list", "the text has other items, or another order")] * (
            whole != original
        )
        changes += [Change("cut text", "the record does not support it", span=whole[a:b]) for a, b in removed]
        is_changed = text != original
        reading = align(indexed, text) if is_changed else reading
        facts, relabelled = self._relabelled(reading)
        if not reading.mentions and not facts and not indexed.record.act:
            text = ""
        if relabelled or not text:
            reading = align(IndexedRecord(self.compiled, replace(indexed.record, facts=facts)), text)
        if not is_changed and not relabelled:
            return TrainingPair(reading)
        changes = [*relabelled, *changes] if text else changes
        return TrainingPair(
            reading, Repair(indexed.record.id, original, changes, text if is_changed else None)
        )

    def shortened(self, reading: Reading, rng: random.Random) -> Iterator[Reading]:
        """Now and then, the pair without one or more of the fields that no training record lacks."""
        while self._omissible and rng.random() < _SHORTENED:
            name, record = rng.choice(self._omissible), reading.indexed.record
            if not (text := self._cutter.without(reading, name)):
                return
            facts = (fact for fact in record.facts if fact.key not in self.compiled.lexicon.derived)
            kept = tuple(fact for fact in facts if field_name(fact.key) != name)
            reading = align(index_record(replace(record, facts=kept), self.compiled), text)
            if any(
                one.field == name for one in broken_rules(reading)
            ):  # Its wording still rests on the field.
                return
            yield reading

    def _relabelled(self, reading: Reading) -> tuple[tuple[Fact, ...], list[Change]]:
        """The record without the facts that the text leaves out, and with the known values that it adds."""
        indexed, record = reading.indexed, reading.indexed.record
        if not reading.unsaid and not any(claim.meaning for claim in reading.unsupported):
            return record.facts, []
        # A triple is unsaid when its object is, since its subject may be a pronoun.
        objects = set({slot.fact: index for index, slot in enumerate(indexed.slots)}.values())
        objects -= {mention.slot for mention in reading.mentions}
        unsaid = {indexed.slots[slot].fact for slot in reading.unsaid if slot in objects}
        why = "the text does not state it"
        changes = [Change("drop field", why, *record.facts[index][:2]) for index in sorted(unsaid)]
        facts = [fact for index, fact in enumerate(record.facts) if index not in unsaid]
        for claim in reading.unsupported:
            fact = self._usual.get(claim.meaning[0]) if claim.meaning else None
            if fact and all(field_name(other.key) != field_name(fact.key) for other in facts):
                facts.append(fact)
                changes.append(Change("add field", "the text states it", fact.key, fact.value))
        return tuple(facts), changes
