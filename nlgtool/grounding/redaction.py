"""Blacking out what dropped columns hold from the texts, so that nothing can learn it from there."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from nlgtool.data.readers import without_columns
from nlgtool.data.record import Record, field_name
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, REDACTED, is_number, phrase_of

_LONGEST_VALUE = 20  # In words. A longer cell is another text about the row, and shares the usual wording.


class Redactor:
    """It learns how the texts state every column, the dropped ones too, and then serves for any record."""

    def __init__(self, sample: Sequence[Record], columns: Collection[str]):
        self._columns = columns
        records = list(map(self._without_prose, sample))
        self._compiled = CompiledLexicon(learn_lexicon(records).with_every_field())
        facts = {fact for record in records for fact in set(record.facts) - set(self._kept(record).facts)}
        self._fields = {field_name(fact.key) for fact in facts}
        self._words = {word for fact in facts for word in phrase_of(fact.value) if not is_number(word)}

    def redacted(self, record: Record) -> Record:
        """Without the dropped columns, and with a block wherever a text stated one."""
        kept = self._kept(record)
        indexed = index_record(self._without_prose(record), self._compiled)
        allowed = index_record(kept, self._compiled).value_words | {BREAK}
        dropped = {field_name(fact.key) for fact in set(record.facts) - set(kept.facts)} | self._fields
        readings = (align(indexed, text) for text in record.references)
        texts = (_blacked_out(one, set(self._secrets(one, dropped, allowed))) for one in readings)
        return replace(kept, references=tuple(texts))

    def _secrets(self, reading: Reading, dropped: set[str], allowed: set[str]) -> Iterator[int]:
        """The places of the row's own dropped values, of parts of them, and of other rows'."""
        indexed = reading.indexed
        own = [at for at, slot in enumerate(indexed.slots) if slot.field in dropped]
        parts = {word for at in own for word in indexed.phrases[at] if (word,) not in self._compiled.wording}
        stretches = [mention[:2] for mention in reading.mentions if mention.slot in own]
        stretches += [(at, at + 1) for at in reading.loose if reading.words[at] in parts]
        for start, end, meaning in reading.unsupported:
            if meaning[0][0] in dropped if meaning else reading.words[start] in self._words:
                stretches.append((start, end))
        for start, end in stretches:
            if not allowed.issuperset(reading.words[start:end]):
                yield from range(start, end)

    def _kept(self, record: Record) -> Record:
        return without_columns(record, self._columns)

    def _without_prose(self, record: Record) -> Record:
        kept = self._kept(record).facts
        facts = (
            fact for fact in record.facts if fact in kept or len(phrase_of(fact.value)) <= _LONGEST_VALUE
        )
        return replace(record, facts=tuple(facts))


def _blacked_out(reading: Reading, places: set[int]) -> str:
    text = reading.text
    for is_secret, run in groupby(reversed(range(len(reading.words))), key=places.__contains__):
        if is_secret:
            last, *others = run
            start, end = reading.span(min(others, default=last), last + 1)
            text = text[:start] + REDACTED + text[end:]
    return text
