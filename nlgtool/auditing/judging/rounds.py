"""All the checks of many texts, side by side, with one batch of questions for each round."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from nlgtool.auditing.judging.examples import added_examples
from nlgtool.auditing.judging.facts import outcomes, required_facts
from nlgtool.auditing.judging.hearing import Answering, Asking, Hearing, Question
from nlgtool.auditing.judging.sentences import sentence_checks


def hear(judge: Answering, hearings: Sequence[Hearing]) -> None:
    """Only those in a language that the judge knows."""
    known = [hearing for hearing in hearings if judge.knows(hearing.text.language)]
    waiting: dict[Asking, list[Question] | None] = dict.fromkeys(one for own in known for one in _checks(own))
    while waiting:
        answers = judge.ask([question for own in waiting.values() for question in own or ()])
        asked, waiting = waiting, {}
        for check, own in asked.items():
            with suppress(StopIteration):
                waiting[check] = next(check) if own is None else check.send([answers[one] for one in own])
    for hearing in known:
        hearing.ruling.checks.append("judge")


def _checks(hearing: Hearing) -> Iterator[Asking]:
    yield from sentence_checks(hearing)
    yield required_facts(hearing)
    if hearing.text.language == "en" and not hearing.is_verified:
        yield outcomes(hearing)
        yield added_examples(hearing)
