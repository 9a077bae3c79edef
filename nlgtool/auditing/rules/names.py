"""The words that nothing in the record explains, and the names among them."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import regex
from rapidfuzz.distance import OSA

from nlgtool.auditing.english import DEMONYM_ENDINGS, FORMATS
from nlgtool.auditing.parsed import ParsedText, doubt
from nlgtool.auditing.table import is_a_label
from nlgtool.data.outputs import Finding
from nlgtool.grounding.reading import UnsupportedClaim, merged_claims
from nlgtool.text.words import BREAK, is_number, words_of
from nlgtool.values.days import calendar_names

_LONGEST_ENDING = 3  # In letters.
_LONGEST_SHORT_FORM = 4  # In letters.
_ADJECTIVE_ENDINGS = ("an", "ese", "ish", "ic", "ern")
_LETTERS_FOR_A_SLIP = 5
_CODE = regex.compile(r"\b(?:\p{Lu}\.?){2,3}(?!\w)")


def unexplained(text: ParsedText, explained: set[int]) -> list[int]:
    """The words that are not the record's in any form, and that no other rule answers for."""
    left = [at for at in sorted(set(text.reading.loose) - explained - text.asides) if not _is_known(text, at)]
    forms = {
        at
        for name in _runs([at for at in left if text.is_a_name(at)])
        if _is_another_form(text, name)
        for at in name
    }
    return [at for at in left if at not in forms]


def _is_known(text: ParsedText, place: int) -> bool:
    """English does not inflect names, so Crown is not Crowne."""
    word, indexed = text.words[place], text.reading.indexed
    numbers = (word, word.removesuffix("s"), f"{word}s", f"{word}es", f"{word[:-1]}ies")
    if word in (BREAK, *FORMATS) or not indexed.words.isdisjoint(numbers):
        return True
    is_uninflected = text.language == "en" and text.is_a_name(place)
    return text.stems[place] in text.record_stems and not is_uninflected


def unknown_names(text: ParsedText, places: list[int]) -> Iterator[Finding]:
    for name in _runs([at for at in places if _is_a_name(text, at)]):
        span = text.span(name)
        finding = Finding("unsupported", *span, None, f"the record does not hold {text.quote(span)}")
        yield doubt(finding) if _may_sum_up_prose(text, name) else finding


def _may_sum_up_prose(text: ParsedText, name: range) -> bool:
    """A capital need not make a name: "Italian dishes" or "TVs" may be a writer's word for what it read."""
    if all(_is_respelled(text, text.stems[at]) for at in name):
        return True
    written = text.written(name.start)
    is_an_adjective = written.endswith(_ADJECTIVE_ENDINGS) and not text.divides(name.stop)
    beside = (at for at in (name.start - 1, name.stop) if text.is_a_name(at) or is_number(text.word(at)))
    fills_out = any(text.stems[at] in text.prose_stems for at in beside)  # As in "Highway 9".
    return (
        len(name) == 1 and bool(text.prose_stems) and (is_an_adjective or fills_out or written[:2].isupper())
    )


def _is_respelled(text: ParsedText, stem: str) -> bool:
    """Free text has slips, which a writer mends."""
    slips = len(stem) // _LETTERS_FOR_A_SLIP
    return any(OSA.distance(stem, own, score_cutoff=slips) <= slips for own in text.prose_stems)


def _runs(places: list[int]) -> Iterator[range]:
    return (
        range(start, end) for start, end, _ in merged_claims([UnsupportedClaim(at, at + 1) for at in places])
    )


def _is_a_name(text: ParsedText, place: int) -> bool:
    """With a lexicon and a text without capitals, any unknown word may be one."""
    reading, word, compiled = text.reading, text.words[place], text.reading.indexed.compiled
    if is_number(word) or (compiled.lexicon.wording is not None and reading.text.islower()):
        return any(claim.start == place for claim in reading.unsupported)
    if word in calendar_names(text.language).months and len(word) > len("may"):
        return True
    is_small = len(word) == 1 or (word in text.grammar.function_words and not text.written(place).isupper())
    return text.is_a_name(place) and not (is_small or word in compiled.capitals or _opens_a_cell(text, place))


def _opens_a_cell(text: ParsedText, place: int) -> bool:
    """Or a quotation, where any word has a capital."""
    start = text.reading.spans[place][0]
    is_alone = text.word(place + 1) == BREAK or text.reading.written[place + 1][0].isupper()
    return not is_alone and (text.reading.written[place - 1] == ";" or text.plain[start - 1] in '"“')


def _is_another_form(text: ParsedText, places: range) -> bool:
    """Of one of the record's values: California for CA, UK for United Kingdom, Kenyan for Kenya."""
    name, values = text.plain[slice(*text.span(places))], [slot.value for slot in text.reading.indexed.slots]
    codes = (
        code.replace(".", "")
        for value in values
        if is_a_label(value) or len(places) > 1
        for code in _CODE.findall(value)
    )
    if any(_abbreviates(code, name) for code in codes):
        return True
    if len(places) == 1 and _is_written_out(text, places.start):
        return True
    if _CODE.fullmatch(name):
        return any(name == "".join(regex.findall(r"\b\p{Lu}", value)) for value in values)
    word, own = text.words[places.start], text.reading.indexed.value_words
    if text.language != "en":  # A stemmer may take the end of a name for an ending.
        return len(places) == 1 and any(
            word[:-cut] in own for cut in range(1, _LONGEST_ENDING + 1) if word[cut + 3 :]
        )
    roots = [word.removesuffix(end) for end in DEMONYM_ENDINGS if word.endswith(end) and word[len(end) + 3 :]]
    is_an_adjective = len(places) == 1 and word not in _countries()
    return is_an_adjective and any(
        root in own or any(root + end in own for end in ("a", "e", "o", "y", "ey")) for root in roots
    )


def _is_written_out(text: ParsedText, place: int) -> bool:
    """As "Elm Avenue" is for Elm Ave: beside the same word, with the short one's letters in their order."""
    pairs = [two for phrase in text.reading.indexed.phrases for two in pairwise(phrase) if BREAK not in two]
    beside = [own for before, own in pairs if before == text.word(place - 1)]
    beside += (own for own, after in pairs if after == text.word(place + 1))
    short = (own for own in beside if len(own) <= _LONGEST_SHORT_FORM and own.isalpha())
    word, small = text.words[place], text.grammar.function_words
    return any(regex.match(".*".join(own), word) for own in short if own not in small)


def _abbreviates(code: str, name: str) -> bool:
    initials = "".join(word[0] for word in words_of(name)).upper()
    if len(initials) > 1:
        return code.startswith(initials)
    return len(code) == 2 and name[0] == code[0] and code[1] in name[1:].upper()


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    return frozenset(name.casefold() for name in Locale("en").territories.values())
