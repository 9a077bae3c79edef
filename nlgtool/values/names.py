"""Parts of names, and words that change their ending or take a prefix."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

import regex
from rapidfuzz.distance import Prefix

from nlgtool.text.scripts import LETTERS
from nlgtool.thresholds import FEW_VALUES, RECURS
from nlgtool.values.edges import OF_ENDINGS, Chooser, best_trial
from nlgtool.values.rendering import Rendering, ValueExamples

_WORD = regex.compile(LETTERS, regex.V1)
_LONGEST_AFFIX, _MOST_DROPPED, _LONGEST_PREFIX, _SHORTEST_STEM = 5, 2, 3, 3  # In letters.
_MOST_ARTICLES = 3
_MOST_TRIED = 3  # Of the commonest prefixes, and of the words before a changed ending.
_LEAST_CHANGED = 0.125  # The share of the values whose ending must change.


class NamePart(Rendering, frozen=True, tag="part"):
    which: Literal["first word", "last word", "head", "after an article"]
    marks: tuple[str, ...] = ()  # The articles, or what ends the head.

    def write(self, value: str) -> str | None:
        first, *others = value.split() or [value]
        match self.which:
            case "first word":
                return first.rstrip(",") if others else None
            case "last word":
                return others[-1] if others else None
            case "after an article":
                return " ".join(others) if others and first in self.marks else None
        head, *rest = regex.split("|".join(map(regex.escape, self.marks)), value)
        return head if rest and head else None


class Prefixed(Rendering, frozen=True):
    prefix: str

    def write(self, value: str) -> str:
        return self.prefix + value


class Inflected(Rendering, frozen=True):
    changes: Chooser  # Each is "dropped>added".

    def write(self, value: str) -> str | None:
        dropped, is_known, added = (self.changes.choose(value) or "").partition(">")
        return value.removesuffix(dropped) + added if is_known and value.endswith(dropped) else None

    @classmethod
    def of(cls, endings: Mapping[str, str]) -> Inflected:
        """From what each ending becomes, or "?" where that is not known."""

        def change(old: str, new: str) -> str | None:
            return None if new == "?" else f"{old[(same := Prefix.similarity(old, new)) :]}>{new[same:]}"

        choices = (("|".join(OF_ENDINGS["ending"](old)), change(old, new)) for old, new in endings.items())
        return cls(Chooser("ending", tuple(sorted(choices))))

    @property
    def endings(self) -> dict[str, str]:
        """Of the choices that depend on the last letters alone."""
        listed = ("".join(reversed(node.split("|")[1:])) for node, _ in self.changes.choices)
        return {old: self.write(old) or "?" for old in listed if old}


def name_renderings(examples: ValueExamples) -> Iterator[Rendering]:
    values = {value for value, _ in examples}
    if len(values) > FEW_VALUES:
        openings = Counter(value.split()[0] for value in values if " " in value)
        articles = sorted(word for word, n in openings.items() if n >= RECURS)
        if 0 < len(articles) <= _MOST_ARTICLES:
            yield NamePart("after an article", tuple(articles))
        links = Counter(f" {word} " for value in sorted(values) for word in value.split()[1:-1])
        yield NamePart("head", (", ", " ("))
        yield from (NamePart("head", (link,)) for link, n in links.most_common(1) if n > FEW_VALUES)
        yield from (NamePart("last word"), NamePart("first word"))
    prefixes = Counter(
        match[1]
        for value, text in examples
        if value in text and _WORD.match(value) and (match := _prefix(value, text))
    )
    yield from (Prefixed(prefix) for prefix, _ in prefixes.most_common(_MOST_TRIED))
    yield from _inflections(examples)


def _prefix(value: str, text: str) -> regex.Match[str] | None:
    before = regex.search(rf"(?<!\p{{L}})(\p{{L}}{{1,{_LONGEST_PREFIX}}})$", text[: text.index(value)])
    return before if before and _WORD.fullmatch(before[1]) else None


def _inflections(examples: ValueExamples) -> Iterator[Inflected]:
    """One for all the texts, and one after each common word, since a preposition picks the case."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for value, text in examples:
        for before, change in _changes(value, text):
            found[before].append((value, change))
    common = sorted(found.values(), key=len, reverse=True)[:_MOST_TRIED]
    for group in ([pair for pairs in found.values() for pair in pairs], *common):
        distinct = list(dict.fromkeys(group))
        changed = [pair for pair in distinct if pair[1] != ">"]
        if len(changed) > RECURS and len(changed) > _LEAST_CHANGED * len(distinct):
            trial = best_trial(OF_ENDINGS, distinct)
            if trial.worth > 0:
                yield Inflected(Chooser.learn(trial.edge, group))


def _changes(value: str, text: str) -> Iterator[tuple[str, str]]:
    """Wherever the text has the value with some ending: the word before, and the change."""
    stem = value[: max(len(value) - _MOST_DROPPED, _SHORTEST_STEM, value.rfind(" ") + _SHORTEST_STEM)]
    start = text.find(stem) if _WORD.fullmatch(value[-_MOST_DROPPED:]) else -1
    while start >= 0:
        ending = _WORD.match(text, start + len(stem))
        written = stem + (ending[0] if ending else "")
        shared = Prefix.similarity(value, written)
        if not text[start - 1 : start].isalpha() and len(written) - shared <= _LONGEST_AFFIX:
            yield "".join(text[:start].lower().split()[-1:]), f"{value[shared:]}>{written[shared:]}"
        start = text.find(stem, start + len(stem))
