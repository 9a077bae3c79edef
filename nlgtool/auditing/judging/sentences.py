"""From the text to the record: whether each sentence follows from it, or goes against it.

The judge cannot compare numbers, and finds most free wording unproven. So words count as an invention only
if their sentence follows from the record without them and not with them, or if it states no fact at all.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from nlgtool.auditing.judging.hearing import LIKELY, RULED_OUT, SURE, Answer, Asking, Hearing
from nlgtool.auditing.judging.passages import RECORD_ROOM, Passage, premise, statement
from nlgtool.auditing.negation import negates
from nlgtool.auditing.table import is_a_label
from nlgtool.data.outputs import Finding
from nlgtool.grounding.reading import UnsupportedClaim, merged_claims
from nlgtool.text.words import Span, words_of

_TRIED = 4  # The most stretches or passages for one sentence, or values that one name may stand for.
_SAME_TOPIC = 0.5  # The share of a sentence's words that prose must have, to contradict it.


def sentence_checks(hearing: Hearing) -> Iterator[Asking]:
    """Without the asides at a sentence's ends. A line's label is read with its value."""
    text = hearing.text
    labels = {at for one in text.layout.labelled for at in text.places(one.label)}
    for sentence in text.reading.sentences:
        own = [at for at in sentence if at not in text.asides]
        if text.telling(text.words[at] for at in own if at not in hearing.verified):
            start = sentence.start if sentence.start in labels else own[0]
            yield _Sentence(hearing, range(start, own[-1] + 1)).check()


class _Sentence:
    def __init__(self, hearing: Hearing, places: range):
        self._hearing, self._text, self._places = hearing, hearing.text, places
        self._span, self._stems = self._text.span(places), self._text.telling(self._text.at(places))

    @cached_property
    def _premise(self) -> str:
        return premise(self._hearing.passages, self._stems, RECORD_ROOM)

    def check(self) -> Asking:
        hearing, earlier = self._hearing, self._hearing.findings_in(self._span)
        names = list(filter(self._is_a_new_name, earlier))
        if self._draws_on_prose and not names and (earlier or not self._rivals):
            return  # No answer could make or clear a finding.
        (answer,) = yield [(self._premise, hearing.said(self._span))]
        hearing.entailed.append(answer.entailed)
        if not answer.is_whole:
            hearing.findings.append(
                Finding("unsure", *self._span, None, "this is too long for the judge to read")
            )
        elif earlier:
            for name in names:
                yield from self._alias(name, answer)
        elif answer.entailed <= RULED_OUT:
            yield from self._contradiction()
            if not hearing.findings_in(self._span) and not self._draws_on_prose:
                yield from self._invention()

    @cached_property
    def _draws_on_prose(self) -> bool:
        """Any summary has words of its own, so those show no invention."""
        return self._text.retells(self._places.start) or not self._stems.isdisjoint(self._text.prose_stems)

    @cached_property
    def _rivals(self) -> list[Passage]:
        """The passages that are most about the same thing."""
        about = filter(self._is_about, self._hearing.passages)
        return sorted(about, key=lambda one: -len(one.stems & self._stems))[:_TRIED]

    def _is_a_new_name(self, finding: Finding) -> bool:
        """Not a number, nor a name that looks like one of the record's, which the judge takes for it."""
        written = self._text.plain[finding.start : finding.end].casefold()
        values = (slot.value.casefold() for slot in self._text.reading.indexed.slots)
        is_a_lookalike = any(value in written or written in value for value in values if value[3:])
        is_a_name = self._text.places((finding.start, finding.end)).start in self._hearing.ruling.unexplained
        return finding.kind == "unsupported" and is_a_name and not is_a_lookalike

    def _alias(self, name: Finding, sentence: Answer) -> Asking:
        """It may be another name for one of the record's values, as a country has several."""
        hearing, indexed, language = self._hearing, self._text.reading.indexed, self._text.language
        unstated = (at for at in range(len(indexed.slots)) if at not in hearing.ruling.stated)
        worded = (indexed.fact_of(at) for at in unstated if is_a_label(indexed.slots[at].value))
        facts, alias = (
            islice(worded, _TRIED * (sentence.entailed < SURE)),
            hearing.said((name.start, name.end)),
        )
        answers = yield [
            (statement(one, language), statement(one._replace(value=alias), language)) for one in facts
        ]
        if sentence.entailed >= SURE or any(one.entailed > LIKELY for one in answers):
            hearing.findings[:] = [one for one in hearing.findings if one != name]

    def _contradiction(self) -> Asking:
        """By the first of its rivals, unless another bears it out."""
        rivals = self._rivals
        answers = yield [(one.text, self._hearing.said(self._span)) for one in rivals]
        if answers and answers[0].contradicted >= SURE and all(one.entailed < LIKELY for one in answers):
            key = self._text.reading.indexed.record.facts[rivals[0].fact].key
            reason = f"{self._text.quote(self._span)} goes against the record: {rivals[0].text}"
            self._hearing.findings.append(Finding("contradicted", *self._span, key, reason))

    def _is_about(self, passage: Passage) -> bool:
        """Prose has most of the sentence's words. A cell is named in the sentence, and its value is not."""
        if passage.is_prose:  # Opinions differ, so one that is passed on may go against another.
            is_opinion = self._text.is_reported(self._places.start)
            return not is_opinion and len(passage.stems & self._stems) >= max(
                2, _SAME_TOPIC * len(self._stems)
            )
        text, indexed, names = self._text, self._text.reading.indexed, self._hearing.ruling.names
        label, value = names.labels[passage.fact], indexed.record.facts[passage.fact].value
        if not indexed.is_row or not is_a_label(value) or names.labels.count(label) > 1:
            return False
        is_named = any(own.start in self._places for own in names.in_text(names.name(label)))
        return is_named and text.telling(words_of(value)).isdisjoint(text.stems)

    def _invention(self) -> Asking:
        hearing, text, stretches = self._hearing, self._text, list(self._stretches())
        telling = {at for at in self._places if text.telling([text.words[at]])}
        if stretches and telling <= {*hearing.ruling.unexplained, *hearing.ruling.framing}:
            hearing.findings.append(text.invention(self._span, "does not follow from the record"))
        elif stretches:
            answers = yield [(self._premise, hearing.said(self._span, cut)) for cut, _ in stretches]
            best = max(range(len(answers)), key=answers.__getitem__)
            if answers[best].entailed >= SURE:
                hearing.findings.append(text.invention(stretches[best][1], "does not follow from the record"))

    def _joins_two_names(self, start: int, end: int) -> bool:
        """As a verb does. The sentence cannot stand without it, so cutting it shows nothing."""
        text, after = self._text, end + (self._text.word(end) in self._text.grammar.function_words)
        return all(at in text.quoted and text.written(at)[0].isupper() for at in (start - 1, after))

    def _stretches(self) -> Iterator[tuple[Span, Span]]:
        """Each run of unexplained words, with and without the small words that lead up to it."""
        reading, small = self._text.reading, self._text.grammar.function_words | self._text.grammar.verbs
        left = (
            at
            for at in self._hearing.ruling.unexplained
            if at in self._places and not negates(self._text, at)
        )
        runs = merged_claims([UnsupportedClaim(at, at + 1) for at in left if reading.words[at] not in small])
        for start, end, _ in sorted(runs, key=lambda run: run.start - run.end)[:_TRIED]:
            if self._joins_two_names(start, end):
                continue
            lead = start
            while (
                lead > self._places.start and reading.words[lead - 1] in small and lead - 1 in reading.loose
            ):
                lead -= 1
            for first in dict.fromkeys((start, lead)):
                yield reading.span(first, end), reading.span(start, end)
