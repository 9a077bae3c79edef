"""The rule for a change's direction, as in "rose to 6 from 13" and "down from 4". English only."""

from collections.abc import Iterator

from nlgtool.auditing.english import DOWNWARD, EARLIER, UPWARD
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.rules.figures import Figure, Figures
from nlgtool.auditing.rules.stated import Stated
from nlgtool.data.outputs import Finding
from nlgtool.text.words import BREAK


def wrong_directions(text: ParsedText, figures: Figures, stated: list[Stated]) -> Iterator[Finding]:
    words = text.words
    for start in (one for one in stated if text.word(one.places.start - 1) == "from"):
        opening = max((at for at in range(start.places.start) if words[at] == BREAK), default=0)
        closing = next((at for at in range(start.places.stop, len(words)) if words[at] == BREAK), len(words))
        verbs = [at for at in range(opening, start.places.start) if words[at] in UPWARD | DOWNWARD]
        others = [one for one in stated if one is not start and one.figures]
        end = _named_end(text, others, range(opening, closing)) or _unnamed_end(figures, start, others)
        if verbs and end:
            yield from _wrong_verb(text, verbs[-1], start.amount.amount, end)


def wrong_trends(text: ParsedText, figures: Figures, stated: list[Stated]) -> Iterator[Finding]:
    """As in "fell to 6", where only a column such as `previous level` has the start."""
    for one in (one for one in stated if text.word(one.places.start - 1) == "to" and len(one.figures) == 1):
        end, before = one.figures[0], range(text.phrase(one.places).start, one.places.start)
        verbs = [at for at in before if text.words[at] in (UPWARD | DOWNWARD) - {"up", "down"}]
        key = set(figures.key(end.slot))
        starts = [
            f for f in figures.cells if (own := set(figures.key(f.slot))) > key and own - key <= EARLIER
        ]
        if verbs and starts and "from" not in text.at(text.sentence(one.places.start)):
            yield from _wrong_verb(text, verbs[-1], starts[0].amount, end)


def _wrong_verb(text: ParsedText, verb: int, start: float, end: Figure) -> Iterator[Finding]:
    if (end.amount > start) != (text.words[verb] in UPWARD):
        key = text.reading.indexed.fact_of(end.slot).key
        reason = f"{key} went from {start:,.12g} to {end.amount:,.12g}"
        yield Finding("contradicted", *text.reading.spans[verb], key, reason)


def _named_end(text: ParsedText, others: list[Stated], clause: range) -> Figure | None:
    after_to = (
        one for one in others if one.places.start in clause and text.word(one.places.start - 1) == "to"
    )
    return next((one.figures[0] for one in after_to), None)


def _unnamed_end(figures: Figures, start: Stated, others: list[Stated]) -> Figure | None:
    """The column that "previous" is added to, or else the last such number in the text."""
    keys = [set(figures.key(figure.slot)) for figure in start.figures]
    base = (one for one in figures.cells if any(set(figures.key(one.slot)) < key for key in keys))
    earlier = [
        one.figures[0]
        for one in others
        if one.places.stop <= start.places.start and one.amount.units == start.amount.units
    ]
    return next(base, earlier[-1] if earlier else None)
