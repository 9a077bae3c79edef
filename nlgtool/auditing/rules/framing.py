"""Words that the record lacks, but that claim nothing of their own, and so are kept from the judge."""

from nlgtool.auditing.english import DOWNWARD, SUBJECT_ARTICLES, UPWARD
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.table import Table


def is_framing(text: ParsedText, table: Table, numbers: set[int], place: int) -> bool:
    """`numbers` are the places of the text's numbers."""
    if _compares(text, place) and not numbers.isdisjoint(text.sentence(place)):
        return True  # The judge cannot compare numbers.
    return _names_the_subject(text, table, place) or _leads_to_a_value(text, table, numbers, place)


def _compares(text: ParsedText, place: int) -> bool:
    return text.words[place] in UPWARD | DOWNWARD or "than" in text.at(range(place, place + 2))


def _names_the_subject(text: ParsedText, table: Table, place: int) -> bool:
    """As most of the file's texts do, in "this lamp" or "is a lamp that"."""
    ends_a_phrase = text.divides(place + 1) or text.word(place + 1) in text.grammar.function_words
    return text.words[place] in table.subjects and (ends_a_phrase or text.word(place - 1) in SUBJECT_ARTICLES)


def _leads_to_a_value(text: ParsedText, table: Table, numbers: set[int], place: int) -> bool:
    """As most of the file's texts do. "Opened in" may be all that says what a column `year` means."""
    values, phrase = numbers | text.quoted, text.phrase(range(place, place + 1))
    lead = text.at(range(place, next((at for at in range(place, phrase.stop) if at in values), place)))
    return bool(lead) and lead[-1] in text.grammar.function_words and table.wording.issuperset(lead)
