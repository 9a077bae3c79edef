"""A toy language with part-of-speech tags."""

import random
from importlib.util import find_spec

import pytest

needs_mecab = pytest.mark.skipif(not find_spec("fugashi"), reason="fugashi is not installed")


def grammar(count, seed):
    """Tagged sentences in which "fish" and "duck" are nouns or verbs, by their place."""
    rng = random.Random(seed)
    words = {
        "DT": ("the", "a"),
        "JJ": ("old", "red"),
        "NN": ("cat", "inn", "fish", "duck"),
        "VB": ("sees", "fish", "duck"),
        ".": (".",),
    }
    patterns = ("DT NN VB .", "DT JJ NN VB DT NN .", "DT NN VB DT JJ NN .")
    return [[(rng.choice(words[tag]), tag) for tag in rng.choice(patterns).split()] for _ in range(count)]


def write_conllu(path, sentences):
    rows = (
        "".join(
            f"{n}\t{word}\t_\t{'NOUN' if tag == 'NN' else 'X'}\t{tag}\t_\t{int(n > 1)}\tdep\t_\t_\n"
            for n, (word, tag) in enumerate(sentence, 1)
        )
        for sentence in sentences
    )
    path.write_text("\n".join(rows) + "\n", "utf-8")
    return path
