"""The official scorers' tokenisers."""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from nlgtool.text.mecab import japanese_words
from nlgtool.text.scripts import UNSPACED
from nlgtool.text.words import Words

_TOKENIZER_13A = Tokenizer13a()
_LOWER_ASCII = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_UNSPACED = regex.compile(rf"{UNSPACED}\p{{M}}*|[\u3001-\u303f\uff01-\uff0f\uff1a-\uff20]")
_SPACE_BETWEEN_UNSPACED = regex.compile(rf"(?<={UNSPACED}\p{{M}}*) (?={UNSPACED})")

_ALNUM = r"[\p{L}\p{N}\p{M}]"  # A vowel sign or accent is a part of its word.
_CLITIC = rf"(?:n't|'(?:s|re|ve|ll|d|m))(?!{_ALNUM})"
_CAPTION_PATTERNS = [
    regex.compile(pattern)
    for pattern in (
        _CLITIC,
        r"[+-]?(?:\d*(?:[.,:]\d+)+|\d+)",
        rf"(?:[dol]'(?={_ALNUM}{{2}}))?{_ALNUM}+(?:[-_/]{_ALNUM}+)*(?:\.(?=[,;:]))?",
        rf"\p{{L}}{_ALNUM}*(?:[.!?]\p{{L}}{_ALNUM}*)+",
        r"[a-z0-9][a-z0-9.,]*(?:-[a-z0-9]+)+",
        r"-{2,}|[!?]{2,}",
        r".",
    )
]
_BRACKETS = zip("()[]{}", ("-lrb-", "-rrb-", "-lsb-", "-rsb-", "-lcb-", "-rcb-"), strict=True)
_CAPTION_REWRITES = {"£": "#", "€": "$", **dict(_BRACKETS)}
_CAPTION_DROPPED = frozenset(".,;:?!'\"`‘“”–—…")


def segmentation_of(texts: Iterable[str]) -> str:
    """`characters` for unspaced scripts as they are written, `given` if spaces part their words already."""
    joined = "\n".join(text for text in texts if not text.isascii())
    characters = len(_UNSPACED.findall(joined))
    if not characters:
        return "none"
    return "given" if len(_SPACE_BETWEEN_UNSPACED.findall(joined)) > 0.1 * characters else "characters"


def is_pretokenized(texts: Sequence[str]) -> bool:
    """Whether nearly all texts have their last punctuation mark split off already."""
    return sum(text[-2:] in (" .", " ?", " !") for text in texts) >= 0.9 * len(texts)


def segmented(text: str) -> str:
    """MeCab's words, whatever spaces stood between Japanese characters."""
    return " ".join(japanese_words(_SPACE_BETWEEN_UNSPACED.sub("", text)))


def split_characters(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def tokens_13a(text: str) -> Words:
    """mteval-v13a's tokens. It lower-cases only A to Z."""
    return tuple([token for chunk in text.split() for token in _chunk_13a(chunk)])


@lru_cache(maxsize=1 << 17)
def _chunk_13a(chunk: str) -> Words:
    return tuple(_TOKENIZER_13A(chunk).translate(_LOWER_ASCII).split())


def caption_tokens(text: str) -> Words:
    """The Penn Treebank tokens of the COCO caption scorers, without punctuation."""
    return tuple([token for chunk in text.split() for token in _caption_chunk(chunk)])


@lru_cache(maxsize=1 << 17)
def _caption_chunk(chunk: str) -> Words:
    chunk = re.sub(r"\bcannot\b", "can not", chunk.replace("&amp;", "&").lower().replace("’", "'"))
    tokens = []
    for part in regex.sub(rf"(?<={_ALNUM})(?={_CLITIC})", " ", chunk).split():
        position = 0
        while position < len(part):
            matches = (pattern.match(part, position) for pattern in _CAPTION_PATTERNS)
            end = max(match.end() for match in matches if match)
            tokens.append(part[position:end])
            position = end
    kept = (token for token in tokens if token.strip("-") and token not in _CAPTION_DROPPED)
    return tuple(_CAPTION_REWRITES.get(token, token) for token in kept)
