"""The records that a phrasebook is learned from, and which of them meet each condition."""

from collections.abc import Iterable, Sequence

from nlgtool.grounding.conditions import Condition
from nlgtool.grounding.reading import Reading

Rows = int  # A bit for each record.


class Examples:
    def __init__(self, readings: Sequence[Reading]):
        self.readings, self.indexes = (
            readings,
            list({id(one.indexed): one.indexed for one in readings}.values()),
        )
        numbers = {id(indexed): number for number, indexed in enumerate(self.indexes)}
        self.rows: list[Rows] = [1 << numbers[id(one.indexed)] for one in readings]  # Of each reading.
        self._meeting: dict[Condition, Rows] = {}

    def meeting(self, conditions: Iterable[Condition]) -> Rows:
        rows = (1 << len(self.indexes)) - 1
        for condition in conditions:
            if condition not in self._meeting:
                answers = (condition.answer(indexed.cells) for indexed in reversed(self.indexes))
                self._meeting[condition] = int("".join("01"[bool(answer)] for answer in answers), 2)
            rows &= self._meeting[condition]
        return rows
