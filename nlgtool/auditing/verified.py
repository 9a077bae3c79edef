"""The phrasebook's stage: the sentences that a model's examples vouch for, which need no judge."""

from collections.abc import Iterator
from dataclasses import replace

from nlgtool.data.record import Record
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in, support
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.sketching import sketches_of
from nlgtool.phrasebook.book import Phrasebook
from nlgtool.phrasebook.vouching import vouching_by
from nlgtool.text.words import Span


class Verifier:
    def __init__(self, book: Phrasebook, lexicon: Lexicon):
        self._vouch, self._compiled = vouching_by(book), CompiledLexicon(lexicon)

    def sentences(self, record: Record, written: str) -> Iterator[Span]:
        """In the text as it was written, since the examples vouch for its markup too."""
        reading = align(index_record(record, self._compiled), written)
        faults = findings_in(reading)
        for sketch in sketches_of(reading):
            span = sketch.tokens[0].start, sketch.tokens[-1].end
            if support(faults, span) == 1 and not self._vouch(replace(reading, sketched=[sketch])).findings:
                yield span
