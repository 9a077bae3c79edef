"""From the record to the text: whether it states the required facts, and gives a win to the right side."""

from itertools import product

from nlgtool.auditing.judging.hearing import LIKELY, SURE, Answer, Asking, Hearing
from nlgtool.auditing.judging.passages import premise, statement, text_passages
from nlgtool.auditing.rules.figures import Figures
from nlgtool.auditing.rules.stated import Stated, owner_in_brackets
from nlgtool.data.outputs import Finding
from nlgtool.data.record import SUBJECT, Fact
from nlgtool.text.words import words_of
from nlgtool.values.kinds import NUMERIC, kind_of

_ROOM = 600  # Characters of the text in a premise.


def required_facts(hearing: Hearing) -> Asking:
    """A fact that the rules missed may be there in other words, and one that they found be untied."""
    text, indexed = hearing.text, hearing.text.reading.indexed
    if hearing.is_verified and not text.reading.unsaid:
        return
    facts = [_as_written(hearing, slot) for slot in indexed.required if indexed.slots[slot].field != SUBJECT]
    passages, claims = text_passages(text) if facts else [], [statement(one, text.language) for one in facts]
    answers = yield [(premise(passages, text.telling(words_of(one)), _ROOM), one) for one in claims]
    hearing.entailed += [answer.entailed for answer in answers]
    judged = list(zip(facts, answers, strict=True))
    _clear_omissions(hearing, judged)
    noted = {one.field for one in hearing.findings}
    for (key, value, subject), answer in judged:
        if subject and answer.contradicted >= SURE and key not in noted:
            reason = f"the text goes against the fact that the {key} of {subject} is {value}"
            hearing.findings.append(Finding("contradicted", 0, 0, key, reason))


def _as_written(hearing: Hearing, slot: int) -> Fact:
    """With the text's own spelling of its number, since the judge takes 1,095 and 1095.0 to differ."""
    fact, stated = hearing.text.reading.indexed.fact_of(slot), hearing.ruling.numbers.stated
    spans = (one.span for one in stated if any(f.slot == slot and f.is_whole_cell for f in one.figures))
    span = next(spans, None) if kind_of(fact.value) in NUMERIC else None
    return fact._replace(value=hearing.said(span)) if span else fact


def _clear_omissions(hearing: Hearing, judged: list[tuple[Fact, Answer]]) -> None:
    doubted = {fact.key for fact, answer in judged if answer.entailed < SURE or not answer.is_whole}
    cleared = {fact.key for fact, _ in judged} - doubted | (set() if doubted else {SUBJECT})
    hearing.findings[:] = [
        one for one in hearing.findings if one.kind != "missing" or one.field not in cleared
    ]


def outcomes(hearing: Hearing) -> Asking:
    """Where a text first sets two owners' numbers against each other, it must not say that the lower won."""
    text, numbers, slots = hearing.text, hearing.ruling.numbers, hearing.text.reading.indexed.slots
    # Numbers in an owner's brackets are both its own.
    pairs = (
        two
        for two in numbers.roles.pairs
        if owner_in_brackets(text, numbers.figures, two[0].places.start) is None
    )
    scores = ((pair, rivals) for pair in pairs if (rivals := _rivals(numbers.figures, *pair)))
    if not (score := next(scores, None)):
        return
    (first, second), (lower, higher) = score
    said, orders = (
        hearing.said(text.span(text.sentence(first.places.start))),
        ((higher, lower), (lower, higher)),
    )
    right, wrong = yield [(said, f"{slots[a].value} beat {slots[b].value}.") for a, b in orders]
    if right.contradicted > max(SURE, wrong.contradicted) or wrong.entailed > LIKELY > right.entailed:
        key = text.reading.indexed.fact_of(higher).key
        reason = f"the higher number is that of {slots[higher].value}, but the text says otherwise"
        hearing.findings.append(Finding("contradicted", first.amount.start, second.amount.end, key, reason))


def _rivals(figures: Figures, first: Stated, second: Stated) -> tuple[int, int] | None:
    """The owners of the lower and the higher number, if there is no doubt about them."""
    ways = [sorted(way, key=lambda one: one.amount) for way in product(first.figures, second.figures)]
    alike = [
        (low, high) for low, high in ways if figures.are_of_a_kind(low, high) and low.amount < high.amount
    ]
    owners = {(figures.owner(low.slot), figures.owner(high.slot)) for low, high in alike}
    rivals = [(low, high) for low, high in owners if low is not None and high is not None and low != high]
    return rivals[0] if len(rivals) == 1 else None
