"""Writing a record as two texts, one after the other."""

from collections.abc import Sequence

import msgspec

from nlgtool.data.record import Record, field_name
from nlgtool.decoding.item import Item
from nlgtool.grounding.audit import Reader, Reading

_FEWEST_FACTS = 3


def halves_of(reader: Reader, failed: Reading) -> list[Record]:
    """Two records, if a text lost track of this one's facts and its sentences could stand apart.

    An act, such as a comparison, holds its facts together. Fields that steer, or that no text does
    without, go into both halves.
    """
    record, auditor = reader.record, reader.auditor
    can_part = auditor.lexicon.complete and auditor.lexicon.full_stops and not record.act
    if not can_part or not (reader.unsaid(failed) or failed.repeats):
        return []
    names = [field_name(fact.key) for fact in record.facts]
    in_both = {name for name in (*auditor.steering, *auditor.essential) if names.count(name) == 1}
    others = [place for place, name in enumerate(names) if name not in in_both]
    if len(others) < _FEWEST_FACTS:
        return []
    middle = (len(others) + 1) // 2
    return [
        msgspec.structs.replace(
            record, facts=tuple(f for at, f in enumerate(record.facts) if at not in left_out)
        )
        for left_out in (set(others[middle:]), set(others[:middle]))
    ]


def joined_tokens(whole: Item, texts: Sequence[tuple[Item, list[int]]]) -> list[int]:
    """The halves' texts in the whole record's ids, or nothing if those cannot write them."""
    ids = {surface: token for token, surface in whole.own.items()}
    tokens = [
        ids.get(half.own[token], -1) if token in half.own else token for half, own in texts for token in own
    ]
    return [] if -1 in tokens else tokens
