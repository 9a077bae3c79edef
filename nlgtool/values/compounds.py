"""Quantities that texts split over several units: 135 minutes as "2 hours 15 minutes", and 60 as "1 hour"."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import regex

from nlgtool.text.languages import guess_language
from nlgtool.values.amounts import Amount, Part, amounts_in
from nlgtool.values.numbers import quantity_of
from nlgtool.values.rendering import Rendering, ValueExamples
from nlgtool.values.units import PLURAL_SAMPLES, WIDTHS, converted, written_unit

Names = tuple[tuple[str, str], ...]  # What follows a number, for each of the language's plural forms.
_RATIOS = (7, 12, 14, 16, 24, 60, 100, 1000)  # Between a unit and the next.


class Compound(Rendering, frozen=True):
    language: str = "en"
    sizes: tuple[int, ...] = ()  # Of each unit in the cell's own, largest first.
    names: tuple[Names, ...] = ()
    between: str = " "
    last: str = " "

    def write(self, value: str) -> str | None:
        quantity = quantity_of(value)
        if not quantity or quantity.amount < 0 or quantity.amount % self.sizes[-1]:
            return None
        left, parts = int(quantity.amount), list[str]()
        for size, names in zip(self.sizes, self.names, strict=True):
            count, left = divmod(left, size)
            if count or (size == self.sizes[-1] and not parts):
                if (name := dict(names).get(_plural_form(count, self.language))) is None:
                    return None
                parts.append(f"{count}{name}")
        return self.last.join(filter(None, (self.between.join(parts[:-1]), parts[-1])))


def compound_renderings(examples: ValueExamples) -> Iterator[Compound]:
    """One, in the commonest words, if some texts give the cell's amount in two units or more."""
    cells = [(int(one.amount), text) for value, text in examples if (one := quantity_of(value))]
    if not any(_may_be_split(cell, text) for cell, text in cells):
        return
    language = guess_language(" ".join(text for _, text in cells))
    read = [(cell, text, amount) for cell, text in cells for amount in amounts_in(text, language)]
    units = Counter(min(one.units) for cell, _, one in read if len(one.parts) > 1 and one.amount == cell)
    for unit, _ in units.most_common(1):
        yield _compound([(text, one) for cell, text, one in read if _is(one, cell, unit)], unit, language)


def _may_be_split(cell: int, text: str) -> bool:
    """A quick test, which spares most columns the guess of a language and the loading of its units."""
    numbers = map(int, regex.findall(r"\d{1,9}", text)) if str(cell) not in text else ()
    return any(
        0 < small == cell % ratio and 0 < large in (cell // ratio, cell // ratio % ratio)
        for large, small in pairwise(numbers)
        for ratio in _RATIOS
    )


def _is(amount: Amount, cell: int, unit: str) -> bool:
    return (
        amount.form == "digits"
        and all(_size(part, unit) for part in amount.parts)
        and cell == sum(part.number * _size(part, unit) for part in amount.parts)
    )


def _size(part: Part, unit: str) -> int:
    """How many of `unit` make one of the part's, or 0 if no whole number does."""
    sizes = (converted(1, own, unit) or 0 for own in sorted(part.units))
    return next((round(size) for size in sizes if size >= 1 and abs(size - round(size)) < 1e-6), 0)


def _compound(found: list[tuple[str, Amount]], unit: str, language: str) -> Compound:
    parts: dict[int, list[tuple[Part, str]]] = defaultdict(list)
    inner, final = Counter[str](), Counter[str]()
    for text, amount in found:
        for part in amount.parts:
            parts[_size(part, unit)].append((part, text[part.unit_start : part.end]))
        gaps = [text[first.end : second.start] for first, second in pairwise(amount.parts)]
        inner.update(gaps[:-1])
        final.update(gaps[-1:])
    sizes = tuple(sorted(parts, reverse=True))
    last = max(final, key=final.__getitem__, default=" ")
    between = max(inner, key=inner.__getitem__, default=last)
    return Compound(language, sizes, tuple(_names(parts[size], language) for size in sizes), between, last)


def _names(parts: list[tuple[Part, str]], language: str) -> Names:
    """Plural forms that no text shows come from Babel, if it spells the others as the texts do."""
    counts = Counter((_plural_form(part.number, language), name) for part, name in parts)
    seen = dict(entry for entry, _ in reversed(counts.most_common()))
    unit = min(parts[0][0].units)
    for width in WIDTHS if not unit.startswith("other") else ():
        forms = {
            _plural_form(n, language): written_unit(n, unit, width, language) for n in PLURAL_SAMPLES[::-1]
        }
        space = parts[0][1].removesuffix(parts[0][1].lstrip())
        if all(forms.get(form, "").strip() == name.strip() for form, name in seen.items()):
            seen = {form: space + name.strip() for form, name in forms.items()} | seen
            break
    return tuple(sorted(seen.items()))


def _plural_form(count: float, language: str) -> str:
    from babel import Locale

    return str(Locale.parse(language).plural_form(count))
