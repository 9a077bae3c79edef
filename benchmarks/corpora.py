"""Made-up corpora with the size and vocabulary of real ones."""

import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

_LETTERS = "etaoinshrdlcumwfgypb"
_LINE_WORDS = 55
_INFOBOX_WORDS, _INFOBOX_FIELDS, _FUNCTION_WORDS = 400_000, 7000, 3000


def zipf_words(types: int, seed: int, ending: str = "a") -> Iterator[str]:
    """Word n comes in proportion to about 1 / (n + 3)."""
    rng = np.random.default_rng(seed)
    words = np.array([spelt(n) + ending for n in range(types)], object)
    while True:
        yield from words[(3 * (types / 3 + 1) ** rng.random(100_000) - 3).astype(int)].tolist()


def zipf_lines(tokens: int, types: int) -> Iterator[str]:
    words = zipf_words(types, seed=0)
    return (" ".join(islice(words, _LINE_WORDS)) for _ in range(tokens // (_LINE_WORDS + 1)))


def write_infoboxes(stem: Path, count: int, seed: int) -> None:
    boxes, sentences, counts = (stem.with_suffix(suffix) for suffix in (".box", ".sent", ".nb"))
    with boxes.open("w") as box_file, sentences.open("w") as sentence_file:
        for cells, words in islice(_infoboxes(seed), count):
            box_file.write("\t".join(cells) + "\n")
            sentence_file.write(" ".join(words) + "\n")
    counts.write_text("1\n" * count)


def _infoboxes(seed: int) -> Iterator[tuple[list[str], list[str]]]:
    """Like WikiBio's, each has 12 fields of 53 tokens, 7 empty ones, and a text of 26 tokens."""
    rng, values = random.Random(seed), zipf_words(_INFOBOX_WORDS, seed)
    keys, glue = zipf_words(_INFOBOX_FIELDS, seed + 1, "k"), zipf_words(_FUNCTION_WORDS, seed + 2, "o")
    while True:
        name = list(islice(values, 2))
        born = [str(rng.randint(1, 28)), next(glue), str(rng.randint(1800, 1999))]
        fields = {"name": name, "born": born}
        while len(fields) < 12:
            fields[next(keys)] = list(islice(values, rng.randint(1, 9)))
        cells = [f"{key}_{at}:{word}" for key, words in fields.items() for at, word in enumerate(words, 1)]
        cells += [f"{key}:<none>" for key in islice(keys, 7)]
        first, second = list(fields.values())[2:4]
        opening = [*name, "-lrb-", "born", *born, "-rrb-", "is", *islice(glue, 3)]
        yield cells, [*opening, *first, ",", *islice(glue, 2), *second[:5], next(values), "."]


def spelt(number: int) -> str:
    return _LETTERS[number % 20] + (spelt(number // 20) if number >= 20 else "")
