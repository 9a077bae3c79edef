"""Facts that follow from a row's numbers, where the texts depend on them: which is larger, and by how much.

A cue is a word, or a word or field that follows some field. It belongs to a derived fact if it keeps to
one of that fact's values far more than any value of the record itself explains.
Shapes: C cues and P pairs.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nlgtool.grounding.facts import amounts_in
from nlgtool.grounding.lexicon import Derived, Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, is_number, normalise
from nlgtool.thresholds import EVIDENCE, FEW_VALUES, HALF, RECURS, SLIPS, USUAL
from nlgtool.values.numbers import quantity_of

Array = NDArray[Any]


def cues_in(reading: Reading) -> Iterator[tuple[str, str, int]]:
    """Each derived field that the wording implies, with its value and the place."""
    if derived := reading.reader.auditor.lexicon.derived:
        for cue, place in _cues(reading):
            yield from ((name, one.cues[cue], place) for name, one in derived.items() if cue in one.cues)


def _cues(reading: Reading) -> Iterator[tuple[str, int]]:
    fields = {one.start: f"<{reading.reader.slots[one.slot].field}>" for one in reading.mentions}
    last, loose = "<>", set(reading.loose)
    for place, word in enumerate(reading.words):
        if place in fields:
            yield f"{last} {fields[place]}", place
            last = fields[place]
        elif place in loose and word != BREAK:
            yield from ((word, place), (f"{last} {word}", place))


def _numeric_fields(lexicon: Lexicon) -> list[str]:
    names = [
        name for name, field in lexicon.fields.items() if field.is_numeric and name not in lexicon.derived
    ]
    return sorted(names, key=lambda name: -lexicon.fields[name].held)[:FEW_VALUES]


def _units(reading: Reading) -> set[tuple[str, str]]:
    quantities = ((slot.field, quantity_of(slot.value)) for slot in reading.reader.slots)
    return {(name, quantity.unit) for name, quantity in quantities if quantity}


def _like_pairs(rows: Sequence[Reading], lexicon: Lexicon) -> list[tuple[str, str]]:
    """Of fields whose cells have the same units, or none."""
    units: dict[str, set[str]] = defaultdict(set)
    for (name, unit), count in Counter(entry for one in rows for entry in _units(one)).items():
        if count >= RECURS:
            units[name].add(unit)
    return [
        (one, other) for one, other in combinations(_numeric_fields(lexicon), 2) if units[one] == units[other]
    ]


def learn_differences(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    """Those that explain most of the numbers which their texts have and their records lack."""
    rows = [one for one in readings if one.reader.is_row]
    amounts = [amounts_in(list(one.reader.record.facts), lexicon) for one in rows]
    strays = [{one.words[c.start] for c in one.claims if is_number(one.words[c.start])} for one in rows]
    for operands in _like_pairs(rows, lexicon):
        derived = Derived("difference", operands)
        values = [normalise(derived.value(own) or BREAK) for own in amounts]
        hits = sum(value in own for value, own in zip(values, strays, strict=True))
        by_chance = sum(value in own for value, own in zip(values[1:], strays, strict=False))
        if hits >= max(USUAL, SLIPS * len(rows), RECURS * by_chance):
            lexicon.derived[name := " minus ".join(operands)] = derived
            lexicon.fields[name] = Field(kinds=["number"])


def learn_comparisons(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    rows, names = [one for one in readings if one.reader.is_row], _numeric_fields(lexicon)
    if not rows or not names:
        return
    cues, uses_CP = _cue_uses(rows, lexicon)
    amounts = [amounts_in(list(one.reader.record.facts), lexicon) for one in rows]
    columns = {name: np.array([float(own.get(name, "nan")) for own in amounts]) for name in names}
    explained_C = _explained_by_values(rows, uses_CP)
    differences = {pair: columns[pair[0]] - columns[pair[1]] for pair in _like_pairs(rows, lexicon)}
    sizes = {pair: abs(own) for pair, own in differences.items()} | {(n,): columns[n] for n in names}
    orders = [Derived("order", pair) for pair in differences]
    # Orders come first, since a limit near zero would explain the same cues less well.
    for is_limit in (False, True):
        # The gap between two numbers matters only if the texts compare them at all.
        compared = {derived.operands for derived in lexicon.derived.values()}
        bounded = (operands for operands in sizes if len(operands) == 1 or operands in compared)
        limits = (_limit(operands, sizes[operands], uses_CP, explained_C) for operands in bounded)
        if is_limit and not cues:
            break
        candidates = list(limits if is_limit else orders)
        gains = {index: _gains(one, amounts, uses_CP) for index, one in enumerate(candidates)}
        while gains:
            best = max(gains, key=lambda index: _news(gains[index], explained_C).sum())
            if not (news_C := _news(gains[best], explained_C)).any():
                break
            by_value, sides = gains.pop(best), _sides(candidates[best], amounts).values()
            own = {cues[at]: max(by_value, key=lambda v: by_value[v][at]) for at in np.flatnonzero(news_C)}
            _add(replace(candidates[best], cues=own), list(by_value), lexicon)
            explained_C = np.max([explained_C, *(_leaning(uses_CP, side_P) for side_P in sides)], 0)


def _add(derived: Derived, values: list[str], lexicon: Lexicon) -> None:
    name = " vs ".join(derived.operands)
    name += "" if derived.kind == "order" else f" {derived.kind} {derived.limit:g}"
    lexicon.derived[name] = derived
    lexicon.fields[name] = Field(closed=True, flag=True, phrases={value: [] for value in values})


def _cue_uses(rows: Sequence[Reading], lexicon: Lexicon) -> tuple[list[str], Array]:
    agreeing = {word for field in lexicon.fields.values() for one in field.agreements for word in one.words}
    agreeing = set(map(normalise, agreeing))
    found = [{cue for cue, at in _cues(one) if one.words[at] not in agreeing} for one in rows]
    counts = Counter(cue for own in found for cue in own)
    cues = sorted(cue for cue, count in counts.items() if count >= max(USUAL, SLIPS / 5 * len(rows)))
    uses_CP = np.array([[cue in own for own in found] for cue in cues], np.float32)
    return cues, uses_CP.reshape(len(cues), len(rows))


def _leaning(uses_CP: Array, side_P: Array) -> Array:
    """How unlikely, in nats, it is that each cue leans so far to or from this side by chance."""
    inside_C, all_C, share = uses_CP @ side_P.astype(np.float32), uses_CP.sum(1), side_P.mean()
    parts = ((inside_C, share), (all_C - inside_C, 1 - share))
    return np.sum([n_C * np.log(n_C.clip(1) / (all_C * chance).clip(1e-9)) for n_C, chance in parts], 0)


def _sides(derived: Derived, amounts: Sequence[Any]) -> dict[str, Array]:
    values_P = np.array([derived.value(own) or "" for own in amounts])
    return {value: values_P == value for value in sorted(set(values_P.tolist()) - {""})}


def _gains(derived: Derived, amounts: Sequence[Any], uses_CP: Array) -> dict[str, Array]:
    """For each value, the leaning of the cues that keep to it."""
    needed_C = (1 - SLIPS * HALF) * uses_CP.sum(1)
    sides = _sides(derived, amounts)
    # Only among the pairs that have the numbers, or merely having them would count.
    held_P = np.any([np.zeros(len(amounts), bool), *sides.values()], 0)
    return {
        value: _leaning(uses_CP[:, held_P], side_P[held_P]) * (uses_CP @ side_P >= needed_C)
        for value, side_P in sides.items()
    }


def _news(by_value: dict[str, Array], explained_C: Array) -> Array:
    """For each cue, what this fact explains that nothing did before, if that is enough."""
    news_C = np.max([np.zeros_like(explained_C), *by_value.values()], 0) - explained_C
    return np.where(news_C >= EVIDENCE, news_C, 0)


def _explained_by_values(rows: Sequence[Reading], uses_CP: Array) -> Array:
    """By a record's having or lacking one field, value or unit."""
    held = [
        {*one.reader.categories, *((slot.field, "") for slot in one.reader.slots), *_units(one)}
        for one in rows
    ]
    explained_C = np.zeros(len(uses_CP))
    for thing, count in Counter(thing for own in held for thing in own).most_common(FEW_VALUES**2):
        if count >= USUAL:
            side_P = np.array([thing in own for own in held])
            explained_C = np.max([explained_C, _leaning(uses_CP, side_P)], 0)
    return explained_C


def _limit(operands: tuple[str, ...], sizes_P: Array, uses_CP: Array, explained_C: Array) -> Derived:
    """The one that bounds some cue most tellingly, from below or from above."""
    ordered = np.append(np.sort(sizes_P[~np.isnan(sizes_P)]), np.inf)
    lowest_C = np.where(uses_CP > 0, np.nan_to_num(sizes_P, nan=-np.inf), np.inf).min(1)
    highest_C = np.where(uses_CP > 0, np.nan_to_num(sizes_P, nan=ordered[-1]), -np.inf).max(1)
    below_2C = np.stack([ordered.searchsorted(lowest_C), ordered[:-1].searchsorted(highest_C, "right")])
    shares_2C = np.stack([len(ordered) - 1 - below_2C[0], below_2C[1]]).clip(1) / max(1, len(ordered) - 1)
    news_2C = -uses_CP.sum(1) * np.log(shares_2C) - explained_C
    news_2C[(below_2C == 0) | (below_2C >= len(ordered) - 1)] = -np.inf
    limit = float(ordered[below_2C.flat[news_2C.argmax()]])
    return Derived("gap at least" if len(operands) > 1 else "at least", operands, limit)
