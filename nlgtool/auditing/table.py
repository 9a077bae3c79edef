"""What the first rows of a file show: its language, and what each column may hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import regex

from nlgtool.auditing.english import SUBJECT_ARTICLES
from nlgtool.auditing.grammar import NO, YES, grammar_of
from nlgtool.auditing.habits import Habits, cells_in, habits_in
from nlgtool.data.record import Pair, Record, field_name
from nlgtool.text.languages import guess_language
from nlgtool.text.words import BREAK, Words, phrase_of, words_of
from nlgtool.thresholds import HALF, USUAL
from nlgtool.values.days import ORDERS, days_in
from nlgtool.values.kinds import kind_of
from nlgtool.values.markup import masked

_LONGEST_CATEGORY = 4  # In words.
_LONGEST_LABEL = 60  # In characters.
_GUESSED_FROM = 100  # Texts.


@dataclass(frozen=True)
class Table:
    language: str = "en"
    rows: int = 0
    worded: frozenset[str] = frozenset()  # The fields that have something else than yes or no in some row.
    flags: frozenset[str] = frozenset()  # Those that have yes or no in some row, and their parents.
    categories: dict[Words, list[str]] = field(default_factory=dict)  # Values, each with its fields.
    date_orders: dict[str, int] = field(default_factory=dict)  # Places in `ORDERS`, where a date shows it.
    wording: frozenset[str] = frozenset()  # The words that most texts have.
    subjects: frozenset[str] = frozenset()  # The nouns among them, for what a row is.
    habits: Habits = field(default_factory=dict)

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Table:
        records = {record.facts for record, _ in pairs}
        cells = {(field_name(key), value) for facts in records for key, value, _ in facts}
        table = cls(worded=_with_parents({name for name, value in cells if answer_in(value) is None}))
        answered = {name for name, value in cells if table.answer(name, value) is not None}
        texts = [words_of(text) for _, text in pairs] if len(records) >= USUAL else []
        return cls(
            guess_language(" ".join(_own_wording(*pair) for pair in pairs[:_GUESSED_FROM])),
            len(records),
            table.worded,
            _with_parents(answered),
            _categories([pair for pair in pairs if pair[0].is_row], answered),
            dict(sorted(_date_orders(cells))),
            wording := _wording(texts),
            wording & _nouns(texts),
            habits_in(pairs),
        )

    def habitual_words(self, record: Record) -> set[str]:
        return set[str]().union(*(self.habits.get(cell, ()) for cell in cells_in(record) if self.habits))

    def language_of(self, record: Record, text: str) -> str:
        wording = _own_wording(record, text)
        small = grammar_of(self.language).function_words.intersection(words_of(wording))
        is_plainly_usual = sum(len(word) > 2 for word in small) > 1
        return self.language if is_plainly_usual else guess_language(wording, self.language)

    def answer(self, name: str, value: str) -> bool | None:
        """Among other values, N is north and NO is Norway."""
        is_a_code = name in self.worded and len(value) <= 2 and (value.isupper() or value in ("y", "n"))
        return None if is_a_code else answer_in(value)

    def is_a_flag(self, name: str) -> bool:
        """Whether an empty field stands for an unknown yes or no. Of a few rows, none may show it."""
        may_be_one = self.rows < USUAL or name.rpartition(".")[0] in self.flags
        return name in self.flags or (name not in self.worded and may_be_one)


def answer_in(value: str) -> bool | None:
    word = value.casefold()
    return True if word in YES else False if word in NO else None


def is_a_label(value: str) -> bool:
    """A name or a category: a few words, with no number, that are not yes or no."""
    return len(value) <= _LONGEST_LABEL and not any(map(str.isdecimal, value)) and answer_in(value) is None


def items_in(value: str) -> list[Words]:
    return [phrase for item in regex.split(r"[;|、，\x1e]|,(?!\d)", value) if (phrase := phrase_of(item))]


def _with_parents(names: set[str]) -> frozenset[str]:
    return frozenset(part for name in names for part in accumulate(name.split("."), "{}.{}".format))


def _own_wording(record: Record, text: str) -> str:
    """Without markup or the record's values, whose names may be from any language."""
    text = masked(text)
    for value in sorted((slot.value for slot in record.slots() if slot.value[1:]), key=len, reverse=True):
        text = text.replace(value, " ")
    return regex.sub(r"[\W\d]+", " ", text).lower()


def _categories(pairs: Sequence[Pair], answered: set[str]) -> dict[Words, list[str]]:
    """Short values in words, of columns that texts state. Not those that are also the texts' own wording."""
    held: list[dict[str, set[Words]]] = [_items(record) for record, _ in pairs]
    fields: dict[Words, set[str]] = defaultdict(set)
    for name, item in {(name, item) for own in held for name, items in own.items() for item in items}:
        fields[item].add(name)
    holders, stating, rightly, loosely = Counter[str](), Counter[str](), Counter[Words](), Counter[Words]()
    for own, (_, text) in zip(held, pairs, strict=True):
        said, items = phrases_in(words_of(text)).keys() & fields.keys(), set[Words]().union(*own.values())
        holders.update(own.keys())
        stating.update(name for name in own if own[name] & said)
        rightly.update(said & items)
        loosely.update(said - items)
    stated = {name for name in holders if stating[name] >= HALF * holders[name] - 1} - answered
    return {
        item: sorted(names & stated) for item, names in fields.items() if loosely[item] <= rightly[item] + 1
    }


def phrases_in(words: Words) -> dict[Words, range]:
    """Each run of words that is short enough for a category, with its first place."""
    runs = (
        range(at, at + size) for at in reversed(range(len(words))) for size in range(1, _LONGEST_CATEGORY + 1)
    )
    return {words[run.start : run.stop]: run for run in runs if run.stop <= len(words)}


def _items(record: Record) -> dict[str, set[Words]]:
    items: dict[str, set[Words]] = defaultdict(set)
    for key, value, _ in record.facts:
        own = items_in(value) if kind_of(value) == "text" else []
        if own and all(len(item) <= _LONGEST_CATEGORY and BREAK not in item for item in own):
            items[field_name(key)].update(item for item in own if "".join(item).isalpha())
    return items


def _wording(texts: Sequence[Words]) -> frozenset[str]:
    counts = Counter(word for words in texts for word in set(words))
    return frozenset(word for word, count in counts.items() if count > HALF * len(texts))


def _nouns(texts: Sequence[Words]) -> set[str]:
    return {word for words in texts for before, word in pairwise(words) if before in SUBJECT_ARTICLES}


def _date_orders(cells: set[tuple[str, str]]) -> Iterator[tuple[str, int]]:
    """25/03/2026 can only have its day first, and so the rest of its column has."""
    for name, value in cells:
        if (parts := regex.match(r"(\d\d?)[-./]\d", value)) and kind_of(value) == "date":
            for readings in (day.readings for day in days_in(value, "en")):
                if len(readings) == 1 and readings[0].day != readings[0].month:
                    yield (
                        name,
                        ORDERS.index("day first" if readings[0].day == int(parts[1]) else "month first"),
                    )
