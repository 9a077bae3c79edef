"""Making each training pair agree with itself, so that a model learns neither to omit nor to invent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from nlgtool.data.record import Fact, Record, field_name
from nlgtool.grounding.audit import Auditor, Reader, Reading, claim_spans, readers_for
from nlgtool.grounding.cuts import Cutter, Doubt, without
from nlgtool.grounding.learn import sample_pairs
from nlgtool.grounding.lexicon import Category, Lexicon, value_key

REPAIRS_FILE = "repairs.jsonl"
_CHARACTERS_FOR_JOINS = 1_500_000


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
    record: Record
    text: str
    doubts: Sequence[Doubt] = ()  # What the text still claims without support.
    repair: Repair | None = None


class Repairer:
    """It learns from a sample of the records how texts may be cut, and then serves for any of them."""

    def __init__(self, records: Sequence[Record], lexicon: Lexicon, repairs: bool):
        self._auditor, self._repairs = Auditor(lexicon), repairs
        sample = sample_pairs(records, _CHARACTERS_FOR_JOINS)
        readers = zip(readers_for(self._auditor, sample), sample, strict=True)
        self._cutter = Cutter([(reader, text, reader.read(text)) for reader, (_, text) in readers])
        self._usual: dict[Category, Fact] = {}
        closed = {name for name, field in lexicon.fields.items() if field.closed}
        facts = Counter(f for record in records for f in record.facts if field_name(f.key) in closed)
        for fact, _ in facts.most_common():
            self._usual.setdefault((field_name(fact.key), value_key(fact.value)), fact)

    def pairs(self, record: Record) -> Iterator[TrainingPair]:
        """One for each of the record's texts."""
        reader = Reader(self._auditor, record)
        for text in record.references:
            reading = reader.read(text, thoroughly=self._cutter.ever_cuts)
            doubts = self._cutter.doubts(reader, text, reading)
            yield (
                self._mend(reader, text, reading, doubts)
                if self._repairs
                else TrainingPair(record, text, doubts)
            )

    def _mend(self, reader: Reader, text: str, reading: Reading, doubts: list[Doubt]) -> TrainingPair:
        record = reader.record
        unsaid = self._unsaid_facts(reader, reading)
        if not unsaid and not doubts:
            return TrainingPair(record, text)
        changes = [
            Change("drop field", "the text does not state it", *record.facts[index][:2]) for index in unsaid
        ]
        facts = [fact for index, fact in enumerate(record.facts) if index not in unsaid]
        dropped = {field_name(record.facts[index].key) for index in unsaid}
        cuts = []
        for doubt in doubts:
            stated = self._stated_facts(reader, text, reading, doubt)
            # Cutting shows the model texts that do without a field; a wrong value is better relabelled.
            if doubt.removable and dropped.isdisjoint(field_name(fact.key) for fact in stated):
                cuts.append(doubt)
                changes.append(Change("cut text", "the record lacks it", span=text[doubt.start : doubt.end]))
                continue
            for fact in stated:
                if all(field_name(other.key) != field_name(fact.key) for other in facts):
                    facts.append(fact)
                    changes.append(Change("add field", "the text states it", fact.key, fact.value))
        repaired = msgspec.structs.replace(record, facts=tuple(facts))
        new_text = without(text, cuts)
        if not changes or not new_text or repaired.is_blank:
            return TrainingPair(record, text, doubts)
        if len(cuts) == len(doubts):
            doubts = []
        else:
            new_reader = Reader(reader.auditor, repaired)
            doubts = self._cutter.doubts(new_reader, new_text, new_reader.read(new_text))
        return TrainingPair(
            repaired, new_text, doubts, Repair(record.id, text, changes, new_text if cuts else None)
        )

    def _unsaid_facts(self, reader: Reader, reading: Reading) -> list[int]:
        """A triple is unsaid when its object is, since its subject may be a pronoun."""
        own_slot = {slot.fact: index for index, slot in enumerate(reader.slots)}
        return [reader.slots[slot].fact for slot in reader.unsaid(reading) if slot in own_slot.values()]

    def _stated_facts(self, reader: Reader, text: str, reading: Reading, doubt: Doubt) -> list[Fact]:
        """The values of closed fields that a doubtful stretch states. A triple's subject cannot be told."""
        facts = (
            self._usual.get(claim.meaning[0])
            for claim in reading.claims
            if claim.meaning
            and reader.auditor.lexicon.fields[claim.meaning[0][0]].closed
            and doubt.start <= claim_spans(text, [claim])[0][0] < doubt.end
        )
        return [fact for fact in facts if fact and not fact.subject]
