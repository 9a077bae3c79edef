"""Japanese words and their parts of speech, from MeCab with the UniDic dictionary."""

from functools import cache
from typing import Any, NamedTuple

import regex

from nlgtool.errors import UserError

_RUN = regex.compile(r"[^\s\x00-\x1f]+")


class Morpheme(NamedTuple):
    start: int
    end: int
    tag: str


def uses_mecab(lang: str | None) -> bool:
    """Whether a code such as `ja`, `JA` or `ja-JP` names Japanese."""
    return language_of(lang) in ("ja", "jpn")


def language_of(code: str | None) -> str:
    return regex.split(r"[-_]", (code or "en").strip().lower())[0]


def morphemes(text: str) -> list[Morpheme]:
    """Together they cover all but the whitespace. A tag has UniDic's first two levels."""
    found = []
    for run in _RUN.finditer(text):
        start = run.start()
        for word in _tagger()(run[0]):
            tag = "-".join(level for level in word.feature_raw.split(",", 2)[:2] if level != "*")
            found.append(Morpheme(start, start + len(word.surface), tag))
            start += len(word.surface)
    return found


def japanese_words(text: str) -> list[str]:
    return [text[start:end] for start, end, _ in morphemes(text)]


@cache
def _tagger() -> Any:
    try:
        import fugashi
        import unidic_lite
    except ImportError as error:
        raise UserError(
            "--lang ja needs MeCab, whose package fugashi has no build for Python 3.15. "
            "With Python 3.14, run this in nlgtool's folder: pip install '.[ja]'"
        ) from error
    # Named outright, so that another dictionary on the machine cannot change a model's tokens.
    return fugashi.GenericTagger(f'-r "{unidic_lite.DICDIR}/mecabrc" -d "{unidic_lite.DICDIR}"')
