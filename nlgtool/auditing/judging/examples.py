"""Examples, as in "dishes including soup": a summary may reword a record, but not add to its things."""

from collections.abc import Iterator

from nlgtool.auditing.english import ARTICLES, INCLUDING, VAGUE
from nlgtool.auditing.judging.hearing import RULED_OUT, Asking, Hearing
from nlgtool.auditing.judging.passages import RECORD_ROOM, premise
from nlgtool.auditing.negation import polarity
from nlgtool.auditing.parsed import LONGEST_ITEM, ParsedText


def added_examples(hearing: Hearing) -> Asking:
    """Those with no word of the record's, unless the judge finds them there in other words. English only."""
    text = hearing.text
    openings = (text.places(cue.span()).stop for cue in INCLUDING.finditer(text.plain))
    items = [item for start in openings for item in _items(text, start) if _is_new(hearing, item)]
    about = (text.telling(text.at(text.sentence(item.start))) for item in items)
    answers = yield [
        (premise(hearing.passages, stems, RECORD_ROOM), f"There is {hearing.said(text.span(item))}.")
        for item, stems in zip(items, about, strict=True)
    ]
    for span, answer in zip(map(text.span, items), answers, strict=True):
        if answer.entailed <= RULED_OUT and not hearing.findings_in(span):
            hearing.findings.append(text.invention(span))


def _items(text: ParsedText, start: int) -> Iterator[range]:
    """Up to the first phrase that is no short noun phrase, or the first mark that is no comma."""
    small, end = (text.grammar.function_words | text.grammar.verbs) - ARTICLES, text.clause(start - 1).stop
    while start < end:
        if text.written(start) == "," or text.words[start] in text.grammar.joiners:
            start += 1
            continue
        item = range(start, text.phrase(range(start, start)).stop)
        if not 0 < len(item) <= LONGEST_ITEM or not small.isdisjoint(text.at(item)):
            return
        yield item
        start = item.stop


def _is_new(hearing: Hearing, item: range) -> bool:
    """What people are said to have felt is summed up in any words, so it does not count."""
    text = hearing.text
    own = {at for at in item if text.words[at] not in ARTICLES}
    is_new = own.issubset(hearing.ruling.unexplained) and own.isdisjoint(hearing.verified)
    is_a_thing = VAGUE.isdisjoint(text.at(item)) and not text.words[item[-1]].endswith("ing")
    is_claimed = not text.is_reported(item.start) and polarity(text, item) == "affirmed"
    return bool(own) and is_new and is_a_thing and is_claimed
