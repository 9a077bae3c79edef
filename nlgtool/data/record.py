"""The record: what every reader gives and every command takes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import batched, chain
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from nlgtool.errors import UserError

MAX_FACTS = 1_000
MAX_RECORD_CHARACTERS = 50_000
MAX_TEXT_CHARACTERS = 10_000
MAX_NESTING = 8
SUBJECT = "subject"
_SEQUENCES = (list, tuple)


class Fact(NamedTuple):
    """One value of one field. A triple also has a subject, and a slot in an act may have no value."""

    key: str
    value: str
    subject: str = ""


KEY, _SUBJECT_OF = itemgetter(0), itemgetter(2)  # Of a fact, for loops that every row goes through.


class Slot(NamedTuple):
    """One value that a text can state: a fact's own value, or a triple's subject."""

    field: str
    value: str
    fact: int


class Record(msgspec.Struct, frozen=True):
    id: str | int
    facts: tuple[Fact, ...]
    act: str = ""
    references: tuple[str, ...] = ()
    # Only an audit reads these two.
    absent: tuple[str, ...] = ()  # The keys that came with no value.
    units: tuple[tuple[str, str], ...] = ()  # Fields, with what the table's row of units gives for each.

    @property
    def is_blank(self) -> bool:
        return not self.facts and not self.act

    @property
    def is_row(self) -> bool:
        """Whether it is a table's row or an infobox, rather than an act or triples."""
        return not self.act and not any(map(_SUBJECT_OF, self.facts))

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers. Named tuples take five times as long to pickle as plain ones."""
        facts = tuple(chain.from_iterable(self.facts))
        return _unpickled, (self.id, facts, self.act, self.references, self.absent, self.units)

    def slots(self) -> list[Slot]:
        slots = []
        for index, (key, value, subject) in enumerate(self.facts):
            if subject:
                slots.append(Slot(SUBJECT, subject, index))
            slots.append(tuple.__new__(Slot, (field_name(key), value, index)))
        return slots

    def describe(self) -> str:
        facts = ", ".join(f"{fact.subject} {fact.key}[{fact.value}]".lstrip() for fact in self.facts)
        return f"{self.act}({facts})" if self.act else facts

    def to_json(self) -> dict[str, Any]:
        """The record in the native format."""
        fields = [[subject, key, value] if subject else [key, value] for key, value, subject in self.facts]
        act = {"act": self.act} if self.act else {}
        return {"id": self.id, **act, "fields": fields, "references": self.references}


def _unpickled(id: str | int, facts: tuple[str, ...], *others: Any) -> Record:
    return Record(id, tuple([tuple.__new__(Fact, one) for one in batched(facts, 3, strict=True)]), *others)


Pair = tuple[Record, str]  # A record and one of its texts.


@lru_cache(maxsize=1 << 14)
def field_name(key: str) -> str:
    """Keys that differ only in case, spaces or underscores are one field."""
    return " ".join(key.replace("_", " ").split()).lower() or key


def make_record(
    id: str | int,
    facts: Iterable[tuple[str, str, str]],
    act: str = "",
    references: Iterable[str] = (),
    for_audit: bool = False,
) -> Record:
    """A record with stray spaces and empty values dropped, checked against the limits.

    One `for_audit` keeps the keys of its empty values, and texts of any length.
    """
    act, facts = act.strip(), list(facts)
    kept = tuple(
        [
            tuple.__new__(Fact, (key.strip(), stripped, subject.strip()))  # Twice as fast as `Fact(...)`.
            for key, value, subject in facts
            if (stripped := value.strip()) or act
        ]
    )
    texts = tuple(filter(None, map(str.strip, references)))
    if len(kept) > MAX_FACTS:
        raise UserError(f"the record has {len(kept):,} values, and the limit is {MAX_FACTS:,}")
    content = act + "".join(map("".join, kept))
    if len(content) > MAX_RECORD_CHARACTERS:
        raise UserError(f"the record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters")
    if texts and not for_audit and max(map(len, texts)) > MAX_TEXT_CHARACTERS:
        raise UserError(f"a text is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    if not all(map(KEY, kept)):
        raise UserError("a field has no name")
    try:
        f"{id}{content}{''.join(texts)}".encode()
    except UnicodeEncodeError as error:
        raise UserError("the record holds half of a surrogate pair, which is not a character") from error
    if not for_audit:
        return Record(id, kept, act, texts)
    absent = {key.strip() for key, _, _ in facts}.difference(map(KEY, kept))
    return Record(id, kept, act, texts, tuple(sorted(absent)))


def facts_from(fields: object) -> Iterator[tuple[str, str, str]]:
    """The facts in a JSON object, or in a list of `[key, value]` or `[subject, key, value]`."""
    if isinstance(fields, Mapping):
        fields = list(fields.items())
    if not isinstance(fields, _SEQUENCES):
        raise UserError("'fields' must be an object or a list of [key, value] pairs")
    for entry in fields:
        if isinstance(entry, _SEQUENCES) and len(entry) == 2 and type(entry[0]) is type(entry[1]) is str:
            yield entry[0], entry[1], ""  # By far the commonest case.
            continue
        named = isinstance(entry, _SEQUENCES) and all(isinstance(name, str) for name in entry[:-1])
        if not named or len(entry) not in (2, 3):
            raise UserError("each entry of 'fields' must be [key, value] or [subject, key, value]")
        *subject, key, value = entry
        yield from (Fact(name, text, *subject) for name, text in _flatten(key, value, depth=0))


def _flatten(key: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_NESTING:
        raise UserError(f"values are nested more than {MAX_NESTING} deep")
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _flatten(f"{key}.{name}", inner, depth + 1)
    elif isinstance(value, _SEQUENCES):
        for item in value:
            yield from _flatten(key, item, depth + 1)
    elif value is None or value != value:  # NaN is how data frames write an empty cell.
        yield key, ""
    else:
        yield key, str(value).lower() if isinstance(value, bool) else str(value)
