"""Conditions on a row, such as `mass > 4500` or `kind = hotel | inn`."""

import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import msgspec

from nlgtool.grounding.terms import Cells, Term, amount_of, value_key
from nlgtool.values.numbers import quantity_of

YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_ENDING, _SHORT_WORD = 3, 3  # In letters.
_HAIR = Decimal("1e-9")
Relation = Literal["=", "!=", "<", "<=", ">", ">=", "contains", "like"]
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(msgspec.Struct, frozen=True, array_like=True, tag="condition", cache_hash=True):
    """An empty cell meets none, unless the term asks whether it is given."""

    term: Term
    relation: Relation
    values: tuple[str, ...]  # Any of them, or one limit.
    untried: tuple[float, float] = (0.0, 0.0)  # The nearest training numbers on each side of the limit.

    def answer(self, cells: Cells) -> bool | None:
        """None if the row lacks what it is about."""
        if self.relation in _COMPARISONS:
            amount, limit = cells.amount(self.term), amount_of(self.values[0])
            return None if amount is None else _COMPARISONS[self.relation](amount, limit)
        if (text := cells.text(self.term)) is None:
            return None
        if self.relation == "like":
            return outline_of(text) in _outlines(self.values)
        if self.relation == "contains":
            return not _keys(self.values).isdisjoint(map(_key, cells.items(self.term.fields[0])))
        return (_key(text) in _keys(self.values)) == (self.relation == "=")

    def is_a_guess(self, cells: Cells) -> bool:
        """Whether the true limit may as well lie on the other side of this row's number."""
        low, high = self.untried
        return low < high and (amount := cells.amount(self.term)) is not None and low < float(amount) < high


When = tuple[Condition, ...]  # All of them must hold.


def holds(when: When, cells: Cells) -> bool:
    return all(condition.answer(cells) for condition in when)


def one_of(term: Term, values: Iterable[str]) -> Condition:
    return Condition(term, "=", tuple(sorted(values)))


def combined(conditions: Iterable[Condition]) -> When:
    """With one list of values, and one limit on each side, for each term."""
    kept: dict[object, Condition] = {}
    for new in conditions:
        key = new if new.relation in ("!=", "contains", "like") else (new.term, new.relation)
        old = kept.setdefault(key, new)
        if new.relation == "=":
            kept[key] = one_of(new.term, (value for value in old.values if _key(value) in _keys(new.values)))
        elif new.relation in _COMPARISONS:
            is_tighter = _COMPARISONS[new.relation](amount_of(new.values[0]), amount_of(old.values[0]))
            kept[key] = new if is_tighter else old
    return tuple(kept.values())


def can_hold(when: When, given: Iterable[str]) -> bool:
    """Whether some row that has the `given` fields could meet them all."""
    tested = {name for one in when if one.term.kind != "presence" for name in one.term.fields}
    when = combined((*when, *(one_of(Term("presence", (name,)), ["given"]) for name in tested.union(given))))
    return all(_can_be_met([one for one in when if one.term == term]) for term in {one.term for one in when})


def _can_be_met(conditions: list[Condition]) -> bool:
    """They share a term.

    If any value meets them, one of those that they name does, or one just beside a limit.
    """
    listed = next((one.values for one in conditions if one.relation == "="), None)
    limits = [
        amount
        for one in conditions
        if one.relation in _COMPARISONS and (amount := amount_of(one.values[0])) is not None
    ]
    if listed is None and not limits:
        return True
    beside = [f"{limit + step:f}" for limit in limits for step in (-_HAIR, 0, _HAIR)]
    plain = [
        msgspec.structs.replace(one, term=Term("value", ("",)))
        for one in conditions
        if not one.relation.isalpha()
    ]
    return any(
        holds(tuple(plain), Cells({"": value}, {})) for value in (beside if listed is None else listed)
    )


@lru_cache(maxsize=1 << 14)
def _key(value: str) -> str:
    """5 is 5.0."""
    quantity = quantity_of(value)
    return f"{quantity.amount.normalize():f}{quantity.unit}" if quantity else value_key(value)


@lru_cache(maxsize=1 << 12)
def _keys(values: tuple[str, ...]) -> frozenset[str]:
    """`yes` is also met by `true`, but `1` only by a number, and `y` by that letter."""
    keys = frozenset(map(_key, values))
    return keys.union(*(alike for alike in (YES, NO) if not keys.isdisjoint((alike[0], alike[2]))))


@lru_cache(maxsize=1 << 14)
def outline_of(value: str) -> tuple[object, ...]:
    """What decides where a value fits: a short first word, as in "in the north", or else its ending."""
    first, *others = value.split() or [""]
    if others and len(first) <= _SHORT_WORD:
        return (first,)
    return first[:1].isupper(), bool(others), value[-_ENDING:]


@lru_cache(maxsize=1 << 12)
def _outlines(values: tuple[str, ...]) -> frozenset[tuple[object, ...]]:
    return frozenset(map(outline_of, values))
