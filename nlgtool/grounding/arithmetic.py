"""Working out a derived fact from a row's cells."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal

from nlgtool.data.record import Fact, field_name
from nlgtool.grounding.lexicon import Derived, Field, Lexicon, Measure, value_key
from nlgtool.values.dates import Date, moment_of
from nlgtool.values.lists import Listing, items_of
from nlgtool.values.numbers import Number, quantity_of


class Cells:
    def __init__(self, facts: Iterable[Fact], lexicon: Lexicon):
        self.values: Mapping[str, str] = {field_name(fact.key): fact.value for fact in facts}
        self._fields = lexicon.fields
        self._amounts: dict[tuple[str, Measure], Decimal | None] = {}

    def derive(self, derived: Derived) -> str | None:
        if derived.measure == "text":
            keys = [value_key(self.values[name]) for name in derived.operands if name in self.values]
            return _answer(keys[0] == keys[1]) if keys[1:] else None
        if (size := self.size(derived)) is None:
            return None
        if derived.kind in ("difference", "count"):
            return f"{size:f}"
        if derived.kind == "order":
            return "above" if size > 0 else "below" if size < 0 else "equal"
        return _answer(size == 0 if derived.kind == "same" else float(size) >= derived.limit)

    def is_a_guess(self, derived: Derived) -> bool:
        """Whether the true limit may as well lie on the other side of this row's number."""
        low, high = derived.untried
        return low < high and (size := self.size(derived)) is not None and low < float(size) < high

    def size(self, derived: Derived) -> Decimal | None:
        """Its one amount, or the gap between its two. Only an order's gap has a sign."""
        first, *others = (self._amount(name, derived.measure) for name in derived.operands)
        if first is None or not others:
            return first
        if others[0] is None:
            return None
        return first - others[0] if derived.kind == "order" else abs(first - others[0])

    def _amount(self, name: str, measure: Measure) -> Decimal | None:
        if (name, measure) not in self._amounts:
            value = self.values.get(name)
            amount = _measured(value, self._fields[name], measure) if value else None
            self._amounts[name, measure] = None if amount is None else Decimal(amount)
        return self._amounts[name, measure]


def _measured(value: str, field: Field, measure: Measure) -> Decimal | int | None:
    if measure == "number":
        point = next((one.cell_point for one in field.renderings if isinstance(one, Number)), None)
        return quantity.amount if (quantity := quantity_of(value, point)) else None
    if measure == "items":
        mark = next((one.cell_mark for one in field.renderings if isinstance(one, Listing)), "")
        return len(items_of(value, mark))
    style = next((one for one in field.renderings if isinstance(one, Date)), Date())
    moment = moment_of(value, style.cell_order, style.months)
    if not (moment and moment.year and moment.month):
        return None
    if measure == "day":
        return date(moment.year, moment.month, moment.day).toordinal() if moment.day else None
    return moment.year if measure == "year" else 12 * moment.year + moment.month


def _answer(holds: bool) -> str:
    return "yes" if holds else "no"
