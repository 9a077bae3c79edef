"""Sentences for yes-or-no columns, where the examples are too few for any test to tell.

They are guesses for the user to approve: the examples never vouch for them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nlgtool.data.record import Record
from nlgtool.grounding.conditions import NO, YES, one_of
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.terms import cell, value_key
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.templates import Template, template_of
from nlgtool.text.words import words_of

_STEM, _FEW_EXAMPLES = 3, 50


class TableColumns(NamedTuple):
    """Of a whole table, of which the examples are a few rows."""

    headings: dict[str, str]
    yes_or_no: set[str]


def with_answers(
    learned: Sequence[Sentence], examples: Sequence[tuple[Record, Reading]], table: TableColumns
) -> list[Sentence]:
    """With "Dogs are welcome." only for the rows whose `Dogs allowed` is as in its examples."""
    records = [record for record, _ in examples]
    if len(set(map(id, records))) > _FEW_EXAMPLES:
        return list(learned)
    sound = [one for one in learned if not _misreads_an_answer(one, table)]
    conditional = {one.text for one in sound if one.when}
    guesses = {one.text: one for one in _guesses(examples, table) if one.text not in conditional}
    kept = [one for one in sound if one.text not in guesses]
    stated = {name for one in (*kept, *guesses.values()) for name in (*one.states, *_slots(one, table))}
    # A remark in every example may be the wording of an answer that they all share.
    shared = tuple(
        one_of(cell(name), values)
        for name in sorted(table.yes_or_no - stated)
        if len(values := _values(name, records)) == 1
    )
    kept = [replace(one, when=shared) if one.always and not one.when else one for one in kept]
    return [*kept, *guesses.values()]


def _misreads_an_answer(sentence: Sentence, table: TableColumns) -> bool:
    """The "no" of "There are no cafes." is not that of `Dogs allowed`."""
    wording = " ".join(Template(sentence.text, table.headings).words)
    return sentence.vouched is None and any(
        not _stems(wording) & _stems(table.headings[name])
        for name in table.yes_or_no & _slots(sentence, table)
    )


def _guesses(examples: Sequence[tuple[Record, Reading]], table: TableColumns) -> Iterator[Sentence]:
    """Each has no value, and names a column that holds one yes, no, 0 or 1 in all its examples."""
    uses: dict[str, list[Record]] = defaultdict(list)
    for record, reading in examples:
        for sketch in (one for one in sketches_of(reading) if table.yes_or_no.issuperset(one.fields)):
            plain = sketch._replace(tokens=[replace(one, rendering=None) for one in sketch.tokens])
            uses[template_of(plain, reading.text, table.headings)].append(record)
    for text, records in uses.items():
        named = [name for name, key in table.headings.items() if _stems(key) & _stems(text)]
        if len(named) == 1 and len(values := _values(named[0], records)) == 1 and values <= {*YES, *NO}:
            when = (one_of(cell(named[0]), values),)
            yield Sentence(text, when, states=(named[0],), examples=len(records), opens=False, always=True)


def _slots(sentence: Sentence, table: TableColumns) -> frozenset[str]:
    return Template(sentence.text, table.headings).needs


def _values(name: str, records: Sequence[Record]) -> set[str]:
    return {value_key(value) for record in records for own, value, _ in record.slots() if own == name}


def _stems(text: str) -> set[str]:
    words = words_of(text.replace("_", " "))
    return {word[: _STEM + 1].rstrip("s") for word in words if len(word) >= _STEM and word.isalpha()}
