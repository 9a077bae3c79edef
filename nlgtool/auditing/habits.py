"""Names and numbers that the records lack, but that a file's texts always give for one value.

A team's phone number is one. It is the writer's own knowledge, and unlikely to be made up afresh each time.
"""

from collections import defaultdict
from collections.abc import Sequence

from nlgtool.data.record import Pair, Record, field_name
from nlgtool.text.words import words_of
from nlgtool.thresholds import HALF, NEARLY_ALL, RECURS

Cell = tuple[str, str]
Habits = dict[Cell, set[str]]


def cells_in(record: Record) -> set[Cell]:
    return {(field_name(key), value) for key, value, _ in record.facts}


def habits_in(pairs: Sequence[Pair]) -> Habits:
    """For each cell, the words that nearly all of its rows' texts have, and nearly no others."""
    rows = list({record.facts: (record, text) for record, text in pairs if record.is_row}.values())
    cells = [cells_in(record) for record, _ in rows]
    holding = defaultdict[Cell, set[int]](set)
    saying, adding = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for row, (record, text) in enumerate(rows):
        held = set(words_of(" ".join(fact.value for fact in record.facts)))
        for cell in cells[row]:
            holding[cell].add(row)
        for word in words_of(text):
            saying[word].add(row)
            adding[word].update(() if word in held else (row,))
    habits: Habits = defaultdict(set)
    for word, own in adding.items():
        for cell in cells[min(own)] | cells[max(own)] if RECURS <= len(own) <= HALF * len(rows) else ():
            is_only_there = len(own & holding[cell]) >= NEARLY_ALL * len(own)
            if is_only_there and len(saying[word] & holding[cell]) >= NEARLY_ALL * len(holding[cell]):
                habits[cell].add(word)
    return dict(habits)
