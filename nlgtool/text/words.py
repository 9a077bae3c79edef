"""Words for matching: what is left of a text when case, accents, spacing and number style are ignored."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

import regex

from nlgtool.text.scripts import LETTERS, NUMBER, UNSPACED

Words = tuple[str, ...]
Span = tuple[int, int]

REDACTED = "█"  # Stands where a training text stated a dropped column.
BREAK = "."  # Any punctuation that ends a phrase.
_BREAKS = ".,;:!?()。、，；：！？（）।॥،؛؟۔።\n"
# A dash is a minus sign unless it joins its number to a word or another number, as in "B-52" or "5°C-9°C".
SIGN = rf"(?<![[\p{{L}}\p{{N}})\]%°\-–]--{UNSPACED}]|\d\p{{L}})[-−–]"
# It follows a number's digits. Without a sign it needs a mantissa such as 1.5, since 12E3 may be a code.
EXPONENT = (
    r"(?=[eE])(?<=(?<![\p{L}\d.,])\d+(?:[.,]\d+)?)"
    r"(?:[eE](?:[-−]\d{1,3}|\+0?\d\d?)|(?<=[.,]\d+)[eE]\d\d?|(?<!\d\d)e\d\d?)(?![\d\p{Latin}]|-\w)"
)
_WITH_EXPONENT = regex.compile(rf"\d+(?:[.,]\d+)?{EXPONENT}")
_WORD = regex.compile(
    rf"{LETTERS}|(?:{SIGN})?{NUMBER}(?:{EXPONENT})?|{UNSPACED}\p{{M}}*|[\p{{Sc}}\p{{So}}\p{{No}}%{_BREAKS}]",
    regex.V1,
)
_THOUSANDS = regex.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_ACCENT = regex.compile(r"[\u0300-\u036f]")


@lru_cache(maxsize=1 << 15)
def normalise(word: str) -> str:
    if word in _BREAKS:
        return BREAK
    if word[0] in "-−–":
        return "-" + normalise(word[1:])
    if not is_number(word):  # The ² of m² stays as it is, and is no number.
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD" if word[0].isalpha() else "NFD", word))
        return unicodedata.normalize("NFC", plain).casefold() or word
    word = "".join(str(unicodedata.decimal(character, character)) for character in word)
    if _WITH_EXPONENT.fullmatch(word):
        word = f"{Decimal(word.replace(',', '.').replace('−', '-')):f}"
    whole, _, decimals = word.replace(",", "" if _THOUSANDS.fullmatch(word) else ".").partition(".")
    if "." in decimals:  # A date or a version.
        return word
    return f"{whole.lstrip('0') or '0'}.{decimals}".rstrip("0").rstrip(".")


def is_number(word: str) -> bool:
    return word.removeprefix("-")[:1].isdecimal()


def written_words(text: str) -> list[str]:
    words: list[str] = []
    for chunk in text.split(" "):
        if chunk.isalpha() and chunk.isascii():
            words.append(chunk)
        else:
            words += _chunk_words(chunk)
    return words


@lru_cache(maxsize=1 << 14)
def _chunk_words(chunk: str) -> list[str]:
    return _WORD.findall(chunk)


def words_of(text: str) -> Words:
    words: list[str] = []
    for chunk in text.split(" "):
        if chunk.isalpha() and chunk.isascii():
            words.append(chunk.lower())
        else:
            words += _normalised_chunk(chunk)
    return tuple(words)


@lru_cache(maxsize=1 << 15)
def _normalised_chunk(chunk: str) -> Words:
    return tuple(map(normalise, _WORD.findall(chunk)))


def word_spans(text: str) -> list[Span]:
    """Where each of `words_of(text)` stands."""
    return spans_in(text, written_words(text))


def spans_in(text: str, parts: Iterable[str], end: int = 0) -> list[Span]:
    """Of parts that follow each other in the text from `end` on, with nothing like them in between."""
    return [(start := text.find(part, end), end := start + len(part)) for part in parts]


@lru_cache(maxsize=1 << 14)
def phrase_of(value: str) -> Words:
    """A value's words, without the punctuation at its ends."""
    return without_edge_breaks(words_of(value))


def without_edge_breaks(words: Words) -> Words:
    if BREAK not in words:
        return words
    inner = [index for index, word in enumerate(words) if word != BREAK]
    return words[inner[0] : inner[-1] + 1] if inner else ()


def occurrences(phrase: Words, words: Sequence[str]) -> Iterator[int]:
    """Where `phrase` starts in `words`."""
    if phrase and phrase[0] in words:
        for start, word in enumerate(words):
            if word == phrase[0] and words[start : start + len(phrase)] == phrase:
                yield start


def contains(words: Words, phrase: Words) -> bool:
    return next(occurrences(phrase, words), None) is not None
