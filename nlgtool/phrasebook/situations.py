"""Which of a phrasebook's conditions a row meets. One about a single cell is asked once for each value."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import compress, starmap
from typing import NamedTuple

from nlgtool.grounding.conditions import Condition
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.terms import Cells

_REMEMBERED_VALUES, _REMEMBERED_SITUATIONS = 1 << 15, 1 << 12


class Situation(NamedTuple):
    """All that a plan depends on."""

    given: frozenset[str]
    met: frozenset[Condition]


class Situations:
    def __init__(self, conditions: Iterable[Condition], lexicon: Lexicon):
        self._renderings = {name: field.renderings for name, field in lexicon.fields.items()}
        self._by_field, self._of_two = defaultdict[str, list[Condition]](list), list[Condition]()
        for condition in conditions:
            name, *others = condition.term.fields
            (self._of_two if others else self._by_field[name]).append(condition)
        self._when_empty = [
            one for own in self._by_field.values() for one in own if one.answer(Cells({}, {}))
        ]
        self._answers = lru_cache(_REMEMBERED_VALUES)(self._answers_for)
        self._situation = lru_cache(_REMEMBERED_SITUATIONS)(self._situation_for)

    def of(self, cells: Cells) -> Situation:
        values = cells.values
        between = _answers(self._of_two, cells) if self._of_two else b""
        return self._situation(tuple(values), tuple(starmap(self._answers, values.items())), between)

    def _answers_for(self, name: str, value: str) -> bytes:
        own = self._by_field.get(name)
        return _answers(own, Cells({name: value}, self._renderings)) if own else b""

    def _situation_for(self, names: tuple[str, ...], answers: tuple[bytes, ...], between: bytes) -> Situation:
        met = set(compress(self._of_two, between))
        met.update(one for one in self._when_empty if one.term.fields[0] not in names)
        for name, own in zip(names, answers, strict=True):
            met.update(compress(self._by_field.get(name, ()), own))
        return Situation(frozenset(names), frozenset(met))


def _answers(conditions: list[Condition], cells: Cells) -> bytes:
    """A byte for each, since bytes are quick to hash."""
    return bytes([bool(condition.answer(cells)) for condition in conditions])
