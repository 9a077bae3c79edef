"""The numbers in running text: in digits, words or both, with their signs, fractions and scales."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import regex

from nlgtool.text.scripts import UNSPACED
from nlgtool.text.words import SIGN
from nlgtool.values.digits import DIGITS, amount_of
from nlgtool.values.number_words import NumberWords, number_words

_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_DIGITS = (
    rf"(?<![[{_LETTER}\d]--x])(?P<digits>{DIGITS}|(?<![\w.])\.\d{{1,30}})(?:[eE](?P<power>[-+]?\d\d?)(?!\w))?"
)
_VULGAR = r"[¼-¾⅐-⅞]"
_PROPER = r"(?<![\d/.,])(?P<above>[1-9])[/⁄](?P<below>[2348]|16)(?![\d/]|[.,]\d)"
_MINUS = regex.compile(rf"(?:{SIGN}|\b(?i:minus) )(?=\p{{Sc}}?$)", regex.V1 | regex.REVERSE)
_LONGEST = 31  # Characters. A longer run of digits is a code.
_EXACT = 1e-3  # The step of a fraction, which is not rounded.


class Value(NamedTuple):
    """An amount, and the step of its last digit: 1.2 million is to the nearest 100,000."""

    amount: float
    step: float

    def times(self, factor: float) -> Value:
        return Value(self.amount * factor, self.step * abs(factor))


class Numeral(NamedTuple):
    start: int
    end: int
    values: tuple[Value, ...]  # Likeliest first: in German, 1.200 may be either of two.
    form: Literal["digits", "words", "fraction"]
    scale: float = 1  # That which it ends in, such as a million.


class _Piece(NamedTuple):
    start: int
    end: int
    kind: Literal["digits", "words", "scale", "fraction"]
    values: tuple[Value, ...]


def numerals_in(text: str, language: str) -> Iterator[Numeral]:
    words = number_words(language)
    pieces, at = list(_pieces(text, language)), 0
    while at < len(pieces):
        run = [pieces[at]]
        while at + len(run) < len(pieces) and _goes_on(run, pieces[at + len(run)], text, words):
            run.append(pieces[at + len(run)])
        at += len(run)
        if _is_a_number(run, text):
            yield _signed(_numeral(run), text)


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    """A word counts only if it is made of number words alone, as zweihundertzehn is."""
    words = number_words(language)
    return regex.compile(
        rf"(?i){_PROPER}|{_DIGITS}|(?P<vulgar>{_VULGAR})"
        rf"|(?<!{_LETTER})(?P<word>\L<words>)+(?!{_LETTER})(?!(?<!{UNSPACED})-\L<ordinals>)",
        regex.V1,
        words=[*words.values, *words.scales, *words.fractions],
        ordinals=["first", "second", "third"],
    )


def _pieces(text: str, language: str) -> Iterator[_Piece]:
    words = number_words(language)
    for match in _pattern(language).finditer(text):
        if match["above"] or match["vulgar"]:
            share = (
                unicodedata.numeric(match[0])
                if match["vulgar"]
                else int(match["above"]) / int(match["below"])
            )
            yield _Piece(*match.span(), "fraction", (Value(share, _EXACT),))
        elif match["digits"] and (values := _values_of(match["digits"], match["power"], language)):
            yield _Piece(*match.span(), "digits", values)
        for start, end in match.spans("word"):
            word = text[start:end].casefold()
            if word in words.scales:
                yield _Piece(start, end, "scale", (Value(words.scales[word], 0),))
            elif word in words.fractions:
                yield _Piece(start, end, "fraction", (Value(words.fractions[word], _EXACT),))
            elif word in words.values:
                yield _Piece(start, end, "words", (Value(words.values[word], 1),))


def _values_of(digits: str, power: str | None, language: str) -> tuple[Value, ...]:
    from babel.numbers import get_decimal_symbol

    # Cells are often typed with a full stop, so a language with the other mark leaves 1.200 in doubt.
    points = ",." if get_decimal_symbol(language) == "," else ".,"
    whole = f"0{digits}" if digits[0] == "." else digits
    read = [one for point in points if not whole[_LONGEST:] and (one := amount_of(whole, point)) is not None]
    values = (Value(float(one), 10.0 ** int(one.as_tuple().exponent)) for one in read[: 1 + (points == ",.")])
    return tuple(dict.fromkeys(value.times(10.0 ** int(power or 0)) for value in values))


def _goes_on(run: list[_Piece], piece: _Piece, text: str, words: NumberWords) -> bool:
    last = run[-1]
    gap = text[last.end : piece.start].strip(" \u00a0\u202f").casefold()
    is_joined = gap == "" or (gap == "-" and last.kind != "digits")
    if piece.kind == "scale":
        return gap in ("", "-")
    if piece.kind == "fraction":
        return last.kind in ("digits", "words") and (is_joined or gap in words.links)
    is_smaller = piece.values[0].amount < last.values[0].amount
    has_room = last.kind == "scale" or (last.kind == "words" and last.values[0].amount % 100 == 0)
    # After "2 million" a number in digits is another, but 3万2500 is one.
    is_alike = piece.kind == "words" or bool(regex.match(UNSPACED, text[last.end - 1]))
    return has_room and is_smaller and is_alike and (is_joined or gap in words.links)


def _is_a_number(run: list[_Piece], text: str) -> bool:
    """One character of an unspaced script is more often part of a word, and so is a scale with no count."""
    if regex.match(UNSPACED, text[run[0].start]):
        return run[0].kind == "words" and run[-1].end - run[0].start > 1
    return run[0].kind != "scale" or len(run) > 1


def _numeral(run: list[_Piece]) -> Numeral:
    values = tuple(_total(run, first) for first in run[0].values)
    is_a_share = run[-1].kind == "fraction" and values[0].amount < 1
    form: Literal["digits", "words"] = "digits" if run[0].kind == "digits" else "words"
    scale = run[-1].values[0].amount if run[-1].kind == "scale" else 1
    return Numeral(run[0].start, run[-1].end, values, "fraction" if is_a_share else form, scale)


def _total(run: list[_Piece], first: Value) -> Value:
    """A scale multiplies all before it that is smaller, as in "two hundred and five thousand"."""
    terms, step = [first.amount], first.step or first.amount
    for last, piece in pairwise(run):
        amount = piece.values[0].amount
        if piece.kind == "scale":
            count = terms.pop()
            while terms and terms[-1] < amount:
                count += terms.pop()
            terms.append(count * amount)
            step *= amount
        elif piece.kind == "fraction" and last.kind == "words" and piece.start - last.end <= 1:
            terms[-1], step = terms[-1] * amount, _EXACT  # As in "three quarters".
        else:
            terms[-1:] = [terms[-1] + amount] if piece.kind == "fraction" else [terms[-1], amount]
            step = piece.values[0].step
    return Value(sum(terms), step)


def _signed(numeral: Numeral, text: str) -> Numeral:
    if not (sign := _MINUS.search(text, max(0, numeral.start - len("x minus $")), numeral.start)):
        return numeral
    return numeral._replace(start=sign.start(), values=tuple(value.times(-1) for value in numeral.values))
