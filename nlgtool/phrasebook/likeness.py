"""Which values a place in a sentence vouches for: those like the ones that it has held.

A place that has held "northerly" may not take "north wind". Names and numbers are alike by their shape. Any
other two values are alike if the examples mostly put them between the same words.
"""

from collections import Counter, defaultdict
from functools import reduce
from operator import or_

from nlgtool.grounding.conditions import Condition, one_of, outline_of
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.patterns import Token
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.subjects import personal_values
from nlgtool.grounding.terms import Term, cell, value_key
from nlgtool.phrasebook.examples import Examples, Rows
from nlgtool.thresholds import FEW_VALUES, HALF, RECURS, SLIPS
from nlgtool.values.names import Inflected

_NAMES = 0.8  # A column of many values holds names if this share of them look like one.


class Likeness:
    def __init__(self, examples: Examples, lexicon: Lexicon):
        self._fields, self._personal = lexicon.fields, personal_values(examples.readings, repeated=True)
        places: dict[str, dict[str, Counter[tuple[str, str]]]] = defaultdict(lambda: defaultdict(Counter))
        self._holders: dict[str, dict[str, Rows]] = defaultdict(lambda: defaultdict(int))
        shapes: dict[str, Counter[str | None]] = defaultdict(Counter)
        for reading, row in zip(examples.readings, examples.rows, strict=True):
            for sketch in sketches_of(reading) if reading.indexed.is_row else ():
                for at in (at for at in sketch.anchors if sketch.tokens[at].rendering is not None):
                    before, token, after = sketch.tokens[at - 1 : at + 2]
                    value = self._key(reading, token)
                    places[token.field][value][before.cue, after.cue] += 1
                    self._holders[token.field][value] |= row
                    shapes[token.field][reading.indexed.cells.text(Term("shape", (token.field,)))] += 1
        closed = [name for name, own in shapes.items() if not self._is_open(name, own)]
        self._classes = {name: _classes(places[name]) for name in closed}

    def _is_open(self, name: str, shapes: Counter[str | None]) -> bool:
        field = self._fields[name]
        has_names = not field.closed and shapes["words"] <= (1 - _NAMES) * shapes.total()
        return field.is_typed or field.is_list or has_names

    def _key(self, reading: Reading, token: Token) -> str:
        """A phrase's capital shows where in a sentence it may stand."""
        value = reading.indexed.slots[token.slot].value
        return value_key(value) if self._fields[token.field].closed else value

    def rows_like(self, token: Token, held: set[str]) -> Rows:
        if token.field not in self._classes:
            return -1
        return reduce(or_, map(self._holders[token.field].__getitem__, self._alike(token.field, held)))

    def _alike(self, name: str, held: set[str]) -> set[str]:
        return held.union(*(self._classes[name].get(value, ()) for value in held))

    def held(self, reading: Reading, token: Token) -> str:
        """What is remembered of the value in a slot."""
        if token.field in self._classes:
            return self._key(reading, token)
        return reading.indexed.cells.text(Term("shape", (token.field,))) or ""

    def condition(self, token: Token, held: set[str], rows: Rows, may_count: bool) -> Condition:
        """A place may show that it takes any one value, by having held nearly all that such `rows` have."""
        name = token.field
        if name not in self._classes:
            numbers = {"one", "number"}  # "2 beds" does not show how to say 1.
            return one_of(
                Term("shape", (name,)), held | numbers if held & numbers and not may_count else held
            )
        alike = self._alike(name, held)
        counts = {value: (own & rows).bit_count() for value, own in self._holders[name].items()}
        takes_all = sum(counts[value] for value in alike) >= (1 - SLIPS) * sum(counts.values())
        # A new category may need words of its own as others do, or another ending.
        is_regular = not self._fields[name].reworded and not isinstance(token.rendering, Inflected)
        if takes_all and is_regular and len(alike) >= min(RECURS, max(2, len(counts))):
            return Condition(Term("shape", (name,)), "!=", ("list",))
        values = sorted(value for value in alike if (name, value_key(value)) not in self._personal)
        if self._fields[name].closed or not is_regular:
            return one_of(cell(name), values)
        return Condition(cell(name), "like", tuple({outline_of(value): value for value in values}.values()))


def _classes(places: dict[str, Counter[tuple[str, str]]]) -> dict[str, list[str]]:
    """For each value, all that are like it. The commonest values found the classes."""
    classes: list[tuple[list[str], Counter[tuple[str, str]]]] = []
    found = {}
    for value, own in sorted(places.items(), key=lambda entry: -entry[1].total()):
        if fitting := next((one for one in classes if _overlap(own, one[1]) >= HALF), None):
            fitting[0].append(value)
            fitting[1].update(own)
            found[value] = fitting[0]
        elif len(classes) < FEW_VALUES:
            classes.append((found.setdefault(value, [value]), own.copy()))
    return found


def _overlap(first: Counter[tuple[str, str]], second: Counter[tuple[str, str]]) -> float:
    one, other = first.total(), second.total()
    return sum(min(count / one, second[place] / other) for place, count in first.items())
