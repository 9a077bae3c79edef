"""RNNLG's own references and BLEU. Its scores cannot be compared with any other BLEU."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from data_recipes.rnnlg.slot_error import SPECIAL, delexicalised
from nlgtool.files import read_lines

Rewrites = Mapping[str, str]
_SAME = {"true": "yes", "false": "no", "dont_care": "dontcare"}
_EDGE_APOSTROPHE = r"(?<!\S)'|'(?!\S)"


class Row(NamedTuple):
    act: str
    slots: list[tuple[str, str]]
    text: str

    @property
    def ordinary(self) -> list[tuple[str, str]]:
        return [(slot, value) for slot, value in self.slots if value and value not in SPECIAL]

    @property
    def group(self) -> tuple[str, ...]:
        """Rows that differ only in their ordinary values share their references."""
        kinds = (
            f"{slot}={_SAME.get(value, value) if value in SPECIAL else bool(value)}"
            for slot, value in self.slots
        )
        return self.act, *sorted(kinds)


def read_rewrites(path: Path) -> Rewrites:
    return dict(line.rstrip("\r\n").split("\t") for line in read_lines(path) if "\t" in line)


def read_rows(path: Path) -> list[Row]:
    """As they stand in the file, where the package's reader would join the split suffixes."""
    rows = []
    for act, text, *_ in json.loads("".join(line for line in read_lines(path) if not line.startswith("#"))):
        name, _, body = act[:-1].partition("(")
        pairs = (part.partition("=") for part in body.split(";") if part)
        rows.append(
            Row(name, [(re.sub("[ _]", "", slot), value.strip("'\"")) for slot, _, value in pairs], text)
        )
    return rows


def normalise(text: str, rewrites: Rewrites) -> str:
    """Bring a text to the benchmark's form, in which `rewrites` splits suffixes off."""
    text = re.sub(r" ?[.?!]$", "", text.strip()).lower()
    text = re.sub(r"\(?(\d{3})\)?[-.\s]?(\d{3})[-.\s]?(\d{4})", r"\1\2\3", text)
    text = re.sub(r'[":<>@]| - ', "", text.replace(";", ",").replace("/", " and "))
    text = re.sub(r"(?<!\d)([?.,!])|([?.,!])(?!\d)", r" \1\2 ", text)
    text = f" {re.sub(_EDGE_APOSTROPHE, '', text)} "
    for word, rewritten in rewrites.items():
        text = text.replace(f" {word} ", f" {rewritten} ")
    return re.sub(
        r"(?<!\S)\d+(?: \d+)+(?!\S)",
        lambda run: run[0].replace(" ", ""),
        " ".join(text.replace("'s", " 's ").split()),
    )


def references(rows: Sequence[Row], rewrites: Rewrites, domain: str) -> list[list[str]]:
    """Every text of a row's group, filled with the row's own values."""
    templates: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        templates.setdefault(row.group, []).append(delexicalised(normalise(row.text, rewrites), row.ordinary))
    return [[_filled(template, row, domain) for template in templates[row.group]] for row in rows]


def _filled(template: str, row: Row, domain: str) -> str:
    for slot, value in sorted(row.ordinary, key=lambda fact: -len(fact[0])):
        template = template.replace(f"SLOT_{slot.upper()}", value, 1)
    return template.replace("SLOT_TYPE", domain)


def bleu(outputs: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> float:
    """From 0 to 1. Each of a row's outputs counts as a segment of its own."""
    matched, totals, nearest = [0] * 4, [0] * 4, 0
    for texts, given in zip(outputs, references, strict=True):
        most: Counter[tuple[str, ...]] = Counter()
        for reference in set(given):
            most |= _ngrams(reference)
        lengths = [len(reference.split()) for reference in given]
        for text in texts:
            nearest += min(lengths, key=lambda length: abs(length - len(text.split())))
            for ngram, count in _ngrams(text).items():
                matched[len(ngram) - 1] += min(count, most[ngram])
                totals[len(ngram) - 1] += count
    precisions = (part / (whole + 1e-7) + 1e-7 for part, whole in zip(matched, totals, strict=True))
    return math.exp(min(0, 1 - nearest / totals[0])) * math.prod(precisions) ** 0.25


def _ngrams(text: str) -> Counter[tuple[str, ...]]:
    words = text.split()
    return Counter(
        tuple(words[start : start + n]) for n in range(1, 5) for start in range(len(words) - n + 1)
    )
