"""What drafting needs to know of a table, from one pass over it."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from nlgtool.data.readers import without_columns
from nlgtool.data.record import Record, field_name
from nlgtool.errors import UserError
from nlgtool.grounding.conditions import NO, YES
from nlgtool.grounding.redaction import Redactor
from nlgtool.thresholds import HALF, NEARLY_ALL
from nlgtool.values.kinds import is_link_or_code, kind_of

_SAMPLED_ROWS, _MOST_EXAMPLES = 2000, 5000
_FEW_CATEGORIES = 4
_LONGEST_VALUE = 200  # In characters. A longer cell is a text of its own.


class Table:
    def __init__(
        self, read: Callable[[], Iterator[Record]], dropped: Collection[str], header: Sequence[str] | None
    ):
        """`read` gives its records with the `dropped` columns still in them."""
        self._read, self._dropped, self.has_all_columns = read, dropped, header is not None
        self.headings = {field_name(key): key for key in header or ()}  # Each field as the table spells it.
        sample, examples = _Reservoir(_SAMPLED_ROWS), _Reservoir(_MOST_EXAMPLES)
        for record in (record for record in read() if not record.is_blank):
            if not record.is_row:
                raise UserError(
                    "a phrasebook is for a table's rows. For dialogue acts or triples, use train-nlg."
                )
            sample.add(row := self._kept(record))
            self.headings |= {field_name(fact.key): fact.key for fact in row.facts}
            if record.references:
                examples.add(record)
        if not sample.records:
            raise UserError("the table has no rows to draft sentences for.")
        self.sample, self.examples = sample.records, examples.records
        if dropped and self.examples:
            self.examples = list(map(Redactor(self.examples, dropped).redacted, self.examples))
        self._values: dict[str, list[str]] = defaultdict(list)
        for name, value, _ in (slot for row in self.sample for slot in row.slots()):
            self._values[name].append(value)

    def rows(self) -> Iterator[Record]:
        return (self._kept(record) for record in self._read() if not record.is_blank)

    @property
    def wordable(self) -> list[str]:
        """The columns that a sentence could state: no links, codes or long texts, but always the name."""
        return [name for name in self.headings if self._is_wordable(name) or name == self.subject]

    @property
    def categorical(self) -> set[str]:
        return {name for name, own in self._values.items() if len(set(own)) <= _FEW_CATEGORIES}

    @property
    def yes_or_no(self) -> set[str]:
        answers = {word for word in (*YES, *NO) if word.isalpha()}
        return {name for name, own in self._values.items() if own and answers.issuperset(map(str.lower, own))}

    @property
    def subject(self) -> str:
        """The first column of text that tells most rows apart. A code will do if there is no name."""
        filled = (name for name in self.headings if len(self._values[name]) >= NEARLY_ALL * len(self.sample))
        distinct = (name for name in filled if len(set(self._values[name])) > HALF * len(self.sample))
        texts = [name for name in distinct if kind_of(self._values[name][0]) in ("text", "code")]
        return next(filter(self._is_wordable, texts), texts[0] if texts else "")

    def _is_wordable(self, name: str) -> bool:
        own = self._values[name]
        odd = sum(
            len(value) > _LONGEST_VALUE or (is_link_or_code(value) and len(set(own[:20])) > 10)
            for value in own[:100]
        )
        return odd < HALF * len(own[:100])

    def _kept(self, record: Record) -> Record:
        return without_columns(record, self._dropped) if self._dropped else record


class _Reservoir:
    """A fair sample of records whose number is not known."""

    def __init__(self, size: int):
        self.records, self._size, self._seen, self._rng = list[Record](), size, 0, random.Random(0)

    def add(self, record: Record) -> None:
        self._seen += 1
        if len(self.records) < self._size:
            self.records.append(record)
        elif (place := self._rng.randrange(self._seen)) < self._size:
            self.records[place] = record
