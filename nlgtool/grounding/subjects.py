"""Whom a table's rows are about. Twenty rows about one person are one sighting of that person's details."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from nlgtool.grounding.lexicon import Category
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.terms import value_key
from nlgtool.thresholds import USUAL
from nlgtool.values.kinds import is_link_or_code


def personal_values(readings: Sequence[Reading], repeated: bool = False) -> set[Category]:
    """Those that belong to so few people or things that they are no categories, in however many rows.

    With `repeated`, only those that the same people have in several rows, which may seem to explain wording.
    """
    if not (identifier := _identifying_field(readings)):
        return set()
    owners: dict[Category, list[str]] = defaultdict(list)
    for slots in {id(one.indexed): one.indexed.slots for one in readings if one.indexed.is_row}.values():
        owner = next((slot.value for slot in slots if slot.field == identifier), str(id(slots)))
        for name, value, _ in slots:
            owners[name, value_key(value)].append(owner)
    few = min(USUAL, sum(name == identifier for name, _ in owners) / 2)
    return {one for one, own in owners.items() if len(set(own)) < min(few, len(own) if repeated else few)}


def _identifying_field(readings: Sequence[Reading]) -> str | None:
    """Of the columns that hold codes, or full names that the texts write, the one with most values."""
    values: dict[str, set[str]] = defaultdict(set)
    votes: Counter[str] = Counter()
    for reading in (one for one in readings if one.indexed.is_row):
        for slot, (name, value, _) in enumerate(reading.indexed.slots):
            values[name].add(value)
            votes[name] += (
                1 if is_link_or_code(value) or (slot in reading.stated and _is_a_name(value)) else -1
            )
    identifiers = (name for name, vote in votes.items() if vote > 0 and len(values[name]) > USUAL)
    return max(identifiers, key=lambda name: len(values[name]), default=None)


def _is_a_name(value: str) -> bool:
    first, *others = value.split()
    return bool(others) and first[0].isupper() and others[-1][0].isupper()
