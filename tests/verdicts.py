"""What the audit and the repair make of a lodging and its text."""

from nlgtool import Fact, Record
from nlgtool.data.outputs import Verdict
from nlgtool.grounding.alignment import align
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.indexed import index_record

OPENING = "Alda House is an inn in Corlun."


def verdict(compiled, record, text):
    return Verdict.of(text, findings_in(align(index_record(record, compiled), text)))


def lodging_record(*texts, **fields):
    fields = {"name": "Alda House", "kind": "inn", "town": "Corlun", **fields}
    return Record(1, tuple(Fact(*item) for item in fields.items()), references=texts)
