"""Whether a text affirms or denies some of its words."""

from typing import Literal

from nlgtool.auditing.parsed import LONGEST_ITEM, ParsedText
from nlgtool.text.words import BREAK

Polarity = Literal["affirmed", "denied", "unclear"]
_NEAR = 4  # Words, within which a negator surely bears on a thing.
_ANSWER_MARKS = ":：;("  # As in "Sauna: no", and between a table's cells.


def polarity(text: ParsedText, places: range) -> Polarity:
    """It is unclear in "no garden and free parking", or far into a long phrase."""
    if is_negated(text, places.start) or _is_answered_no(text, places):
        return "unclear" if is_in_doubt(text, places) else "denied"
    if (after := _negator_after(text, places)) is not None:
        # "The pool is not heated" does not deny the pool.
        rest = text.at(range(after + 1, text.phrase(range(after, after + 1)).stop))
        return (
            "denied"
            if not text.telling(rest) or text.grammar.permitting.intersection(rest[:_NEAR])
            else "unclear"
        )
    clause, phrase = text.clause(places.start), text.phrase(places)
    negator = next((at for at in range(places.start - 1, clause.start - 1, -1) if negates(text, at)), None)
    if negator is None or _opens_a_clause(text, range(negator, places.start)):
        return "unclear" if _is_hedged(text, places) or _may_be_denied_later(text, places) else "affirmed"
    is_apart = negator < phrase.start and text.word(phrase.start - 1) not in text.grammar.alternatives
    if is_apart and not text.grammar.verbs.isdisjoint(text.at(range(places.stop, phrase.stop))):
        return "affirmed"  # It is the subject of a clause of its own.
    is_listed = not text.grammar.alternatives.isdisjoint(text.at(range(phrase.start - 1, clause.stop)))
    return "denied" if is_listed and negator < phrase.start and len(phrase) <= LONGEST_ITEM else "unclear"


def is_in_doubt(text: ParsedText, places: range) -> bool:
    """As in "no booking is needed" and "she would not go back to Kiln"."""
    return not text.grammar.doubting.isdisjoint(text.at(text.phrase(places)))


def is_negated(text: ParsedText, place: int, earliest: int = 0) -> bool:
    """By a word shortly before it in its phrase."""
    start = max(text.phrase(range(place, place + 1)).start, place - _NEAR, earliest)
    return any(
        negates(text, at) and (text.words[at] != "non" or at == place - 1) for at in range(start, place)
    )


def negates(text: ParsedText, place: int) -> bool:
    word = text.word(place)
    is_contracted = word == "t" and text.word(place - 1).endswith("n")
    is_undone = text.word(place + 1) in text.grammar.affirming
    is_a_negator = is_contracted or not text.grammar.negators.isdisjoint(
        (word, f"{text.word(place - 1)}_{word}")
    )
    return (
        is_a_negator
        and not is_undone
        and not any(m.start <= place < m.end - 1 for m in text.reading.matches if m.own)
    )


def _opens_a_clause(text: ParsedText, places: range) -> bool:
    grammar = text.grammar
    joints = (at for at in places if text.divides(at) and text.words[at] not in grammar.alternatives)
    return any(not grammar.verbs.isdisjoint(text.words[at + 1 : min(at + 3, places.stop)]) for at in joints)


def _is_hedged(text: ParsedText, places: range) -> bool:
    lead = range(text.clause(places.start).start, places.start)
    openings = (at for at in lead if text.words[at] in text.grammar.supposing)
    is_supposed = any(not _opens_a_clause(text, range(at, places.start)) for at in openings)
    return is_supposed or not text.grammar.hedges.isdisjoint(text.at(text.phrase(places)))


def _may_be_denied_later(text: ParsedText, places: range) -> bool:
    """By any negator in its phrase, or by one that comes with the first verb of its clause."""
    clause = text.clause(places.start)
    for place in (at for at in range(places.stop, clause.stop) if negates(text, at)):
        if text.words[place] not in text.grammar.leading or text.divides(place + 1):
            start = text.phrase(range(place, place + 1)).start
            return start <= places.start or text.grammar.verbs.isdisjoint(text.at(range(clause.start, start)))
    return False


def _is_answered_no(text: ParsedText, places: range) -> bool:
    """As in "Pets: no", "sauna (absent)" and "gluten-free"."""
    mark = text.phrase(places).stop
    if text.plain.startswith("-free", text.span(places)[1]):
        return True
    if (
        mark == len(text.words)
        or text.reading.written[mark] not in _ANSWER_MARKS
        or not negates(text, mark + 1)
    ):
        return False
    return text.word(mark + 2) == BREAK or text.words[mark + 1] not in text.grammar.leading


def _negator_after(text: ParsedText, places: range) -> int | None:
    """As in "pets are not allowed" and "pets and bikes are not"."""
    phrase, clause, start, verbs = (
        text.phrase(places),
        text.clause(places.start),
        places.stop,
        text.grammar.verbs,
    )
    while verbs.isdisjoint(text.at(range(clause.start, phrase.stop))) and phrase.stop + 1 < clause.stop:
        start = phrase.stop + 1  # The list that it opens is the subject.
        phrase = text.phrase(range(start, start))
        if text.word(start) in verbs:
            return None
    after = range(start, min(phrase.stop, start + _NEAR + 1))
    return next(
        (at for at in after if negates(text, at) and text.words[at] not in text.grammar.leading), None
    )
