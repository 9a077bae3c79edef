"""English "a" and "an". A few categories often show only one, so this rule is not left to the pairs."""

import re
from collections.abc import Iterator, Sequence

from nlgtool.grounding.reading import Reading
from nlgtool.text.tokens import Surface
from nlgtool.thresholds import SLIPS

# For each, the openings whose spelling settles their sound: not "herb", "NASA", "£8" or "1800".
ARTICLES = {
    "an": re.compile(
        r"(?i:(?!eu|ewe|one|once|oui)[aeio]|h(?:our|eir|onest|ono))|[Uu](?:(?!k)[^\WA-Zaeiou]{2}\w*[aeiou]|n[aeo](?!n))"
        r"|[FHLMNRSX](?:[A-Z]{1,2})?(?![^\W\d])|8|1[18](?:\b|,\d{3}\b)"
    ),
    "a": re.compile(
        r"(?i:[bcdgjkpqtvwyz]|eu|ewe|one|once|u(?:k|[^\Wn][aeiou]|ni[cfoqstv]))|[Hh](?!erb)[aeiouy]"
        r"|[FLMNRSflmnrs][a-z]{0,2}[aeiouy]|U(?![a-z])|[2-79]|1(?![18])|1[18]\d\b"
    ),
}
# No other common language has these.
_ENGLISH_WORDS = frozenset("the and with from it its this that which are has for of by".split())  # noqa: SIM905
_IDENTIFIED = 50  # Texts that are enough to tell their language.


def article_for(words: str) -> str | None:
    return next((article for article, opening in ARTICLES.items() if opening.match(words)), None)


def with_fitting_articles(written: list[Surface], values: Sequence[int]) -> list[Surface]:
    """`values` are the places of the values. The model may not have seen them, so it cannot tell."""
    for at in (value - 1 for value in values if value and written[value - 1].text.lower() in ARTICLES):
        word, is_inner = written[at], at > 0 and written[at - 1].text[-1:].isalnum()
        if at in values or word.glues_left or word.glues_right or (is_inner and not word.text.islower()):
            continue
        if article := article_for(written[at + 1].text):
            written[at] = Surface(word.text[0] + article[1:])
    return written


def articles_in(reading: Reading) -> Iterator[tuple[int, int, str]]:
    """Each slot with an article right before it, the article's place, and the one that its sound takes."""
    for start, _, slot, _ in reading.mentions:
        if not start or reading.words[start - 1] not in ARTICLES or start - 1 not in reading.loose:
            continue
        word, article = reading.written[start - 1], article_for(reading.written[start])
        if not article or not word.isascii() or reading.has_inner_capital(start - 1):
            continue
        # Finding the spans is slow, so only a seeming fault is checked for a hyphen or mark in between.
        if (
            word.lower() == article
            or reading.plain[reading.spans[start - 1][1] : reading.spans[start][0]].isspace()
        ):
            yield slot, start - 1, article


def have_english_articles(readings: Sequence[Reading]) -> bool:
    """Whether the texts that have "a" or "an" before a value are English, and keep to the rule."""
    uses = [(one, one.words[place] == word) for one in readings for _, place, word in articles_in(one)]
    if not uses or sum(not is_right for _, is_right in uses) > SLIPS * len(uses):
        return False
    wording = (one.written[place] for one, _ in uses[:_IDENTIFIED] for place in one.loose)
    return is_english(" ".join(wording) + " ", "")


def is_english(sentence: str, others: str) -> bool:
    """One sentence is too short for a classifier, so its small words decide, or the `others` too."""
    words = set(re.findall(r"\w+", sentence.lower())) - ARTICLES.keys()
    if not _ENGLISH_WORDS.isdisjoint(words) or re.search(r"\b(?:is|was) an? ", sentence):
        return True
    return _classified_as_english(f"{sentence} {others}") or not (words or re.search(r"\w{3}", others))


def _classified_as_english(text: str) -> bool:
    import py3langid

    return bool(py3langid.classify(text)[0] == "en")
