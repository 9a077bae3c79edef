"""What the judge is asked about a text, and what follows from its answers.

It cannot compare numbers, and finds most free wording unproven. So words count as an invention only if
their sentence follows from the record without them and not with them, or if it states no fact at all.
Each check is a generator that yields questions and is sent the answers, so that many texts share a batch.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, product
from typing import NamedTuple

import regex

from nlgtool.auditing.english import FUNCTION_WORDS
from nlgtool.auditing.numbers import Numbers
from nlgtool.data.outputs import Finding
from nlgtool.data.record import SUBJECT, Fact
from nlgtool.grounding.reader import key_words
from nlgtool.grounding.reading import Claim, Reading, merged_claims
from nlgtool.text.words import BREAK, Span
from nlgtool.thresholds import HALF, NEARLY_ALL, SLIPS


class Answer(NamedTuple):
    entailed: float
    contradicted: float


JudgeQuestion = tuple[str, str]
Asking = Generator[list[JudgeQuestion], list[Answer]]
_KEY_WORDS = 5  # Of a nested key, only the end tells.
_PREMISE = 350  # Characters, after which no fact is added. Time grows with its length.
_FACTS, _STRETCHES = 12, 4  # The most that go into a premise, and that are tried in one sentence.


@dataclass
class Hearing:
    """One text before the judge. `findings` start as those of the rules, and some may be dropped."""

    reading: Reading
    numbers: Numbers
    unexplained: list[int]
    findings: list[Finding]
    doubts: list[float] = field(default_factory=list)  # For each sentence and required fact, from 0 to 1.

    def checks(self) -> list[Asking]:
        sentences = [self._sentence(places) for places in self.reading.sentences]
        return [*sentences, self._required_facts(), self._outcomes()]

    def _sentence(self, places: range) -> Asking:
        reading = self.reading
        if all(reading.words[place] == BREAK for place in places):
            return
        whole, premise = reading.span(places.start, places.stop), self._premise(places)
        (answer,) = yield [(premise, _without(reading.plain, whole))]
        self.doubts.append(1 - answer.entailed)
        inside = [one for one in self.findings if whole[0] <= one.start < one.end <= whole[1]]
        names = [one for one in inside if one.kind == "unsupported" and self._is_a_new_name(one)]
        for name in names:
            # It may be another name for one of the record's values, as a country has several.
            alias = reading.plain[name.start : name.end]
            slots = reading.reader.slots
            unstated = (slot for slot in range(len(slots)) if slot not in reading.stated)
            worded = (slot for slot in unstated if not any(map(str.isdecimal, slots[slot].value)))
            facts = [reading.reader.fact_of(slot) for slot in islice(worded, _STRETCHES)]
            if answer.entailed >= NEARLY_ALL:
                facts = []
            answers = yield [(_statement(fact), _statement(fact._replace(value=alias))) for fact in facts]
            is_an_alias = answer.entailed >= NEARLY_ALL or any(one.entailed > HALF for one in answers)
            if is_an_alias and name in self.findings:
                self.findings.remove(name)
        stretches = list(self._stretches(places))
        if answer.entailed > SLIPS or inside or not stretches:
            return
        stating = self.numbers.places.union(mention.start for mention in reading.mentions)
        if reading.reader.words.isdisjoint(self._telling(places)) and stating.isdisjoint(places):
            self._add(whole)
            return
        answers = yield [(premise, _without(reading.plain, whole, cut)) for cut, _ in stretches]
        best = max(range(len(answers)), key=answers.__getitem__)
        if answers[best].entailed >= NEARLY_ALL:
            self._add(stretches[best][1])

    def _telling(self, places: range) -> set[str]:
        return set(self.reading.words[places.start : places.stop]) - FUNCTION_WORDS - {BREAK}

    def _is_a_new_name(self, finding: Finding) -> bool:
        """Not a number, nor a name that looks like one of the record's, which the judge takes for it."""
        written = self.reading.plain[finding.start : finding.end].casefold()
        values = (slot.value.casefold() for slot in self.reading.reader.slots)
        is_a_lookalike = any(value in written or written in value for value in values if value[3:])
        return not is_a_lookalike and all(one.numeral.start != finding.start for one in self.numbers.stated)

    def _add(self, span: Span) -> None:
        reason = f"'{self.reading.plain[span[0] : span[1]]}' does not follow from the record"
        self.findings.append(Finding("unsupported", *span, None, reason))

    def _stretches(self, places: range) -> Iterator[tuple[Span, Span]]:
        """Each run of unexplained words, with and without the small words that lead up to it."""
        reading, words = self.reading, self.reading.words
        telling = [
            Claim(at, at + 1) for at in self.unexplained if at in places and words[at] not in FUNCTION_WORDS
        ]
        runs = sorted(merged_claims(telling), key=lambda run: run.start - run.end)[:_STRETCHES]
        for start, end, _ in runs:
            lead = start
            while lead > places.start and words[lead - 1] in FUNCTION_WORDS and lead - 1 in reading.loose:
                lead -= 1
            for first in dict.fromkeys((start, lead)):
                yield reading.span(first, end), reading.span(start, end)

    def _premise(self, places: range) -> str:
        """The facts that share most words with the sentence, in the record's order."""
        reader, words = self.reading.reader, self._telling(places)
        shared = [0.0] * len(reader.record.facts)
        for slot, phrase in enumerate(reader.phrases):
            own = {*phrase, *key_words(reader.fact_of(slot).key)} - {BREAK}
            shared[reader.slots[slot].fact] += len(own & words) / (1 + len(own))
        ranked = sorted(range(len(shared)), key=lambda at: -shared[at])[:_FACTS]
        statements = {at: _statement(reader.record.facts[at]) for at in ranked}
        lengths = accumulate(map(len, statements.values()), initial=0)
        chosen = sorted(at for at, before in zip(ranked, lengths, strict=False) if before < _PREMISE)
        return " ".join(dict.fromkeys(statements[at] for at in chosen))

    def _required_facts(self) -> Asking:
        """A fact that the rules missed may be there in other words, and one that they found be untied."""
        reader = self.reading.reader
        slots = [reader.slots[slot] for slot in reader.required if reader.slots[slot].field != SUBJECT]
        facts = [reader.record.facts[slot.fact] for slot in slots]
        answers = yield [(self.reading.plain, _statement(fact)) for fact in facts]
        self.doubts += [1 - answer.entailed for answer in answers]
        doubted = {
            fact.key for fact, answer in zip(facts, answers, strict=True) if answer.entailed < NEARLY_ALL
        }
        cleared = {fact.key for fact in facts} - doubted | (set() if doubted else {SUBJECT})
        self.findings[:] = [one for one in self.findings if one.kind != "missing" or one.field not in cleared]
        noted = {one.field for one in self.findings}
        for fact, answer in zip(facts, answers, strict=True):
            if fact.subject and answer.contradicted >= NEARLY_ALL and fact.key not in noted:
                reason = (
                    f"the text goes against the fact that the {fact.key} of {fact.subject} is {fact.value}"
                )
                self.findings.append(Finding("contradicted", 0, 0, fact.key, reason))

    def _outcomes(self) -> Asking:
        """Where a text sets two owners' numbers against each other, it must not say that the lower won."""
        reading, figures, slots = self.reading, self.numbers.figures, self.reading.reader.slots
        for first, second in self.numbers.pairs:
            ways = [sorted(way) for way in product(first.figures, second.figures)]
            owners = [(figures.owner(low.slot), figures.owner(high.slot)) for low, high in ways]
            rivals = {two for two, way in zip(owners, ways, strict=True) if figures.are_of_a_kind(*way)}
            if len(rivals) != 1 or any(a == b for a, b in owners) or ways[0][0].amount == ways[0][1].amount:
                continue
            lower, higher = rivals.pop()
            if lower is None or higher is None:
                continue
            sentence = next(places for places in reading.sentences if first.first in places)
            said = _without(reading.plain, reading.span(sentence.start, sentence.stop))
            orders = ((higher, lower), (lower, higher))
            right, wrong = yield [(said, f"{slots[a].value} beat {slots[b].value}.") for a, b in orders]
            is_denied = right.contradicted > max(NEARLY_ALL, wrong.contradicted)
            if is_denied or wrong.entailed > HALF > right.entailed:
                key = reading.reader.fact_of(higher).key
                reason = f"the higher number is that of {slots[higher].value}, but the text says otherwise"
                span = first.numeral.start, second.numeral.end
                self.findings.append(Finding("contradicted", *span, key, reason))
            return


def _statement(fact: Fact) -> str:
    key = " ".join(word for word in key_words(fact.key)[-_KEY_WORDS:] if word != BREAK)
    return f"The {key} of {fact.subject} is {fact.value}." if fact.subject else f"The {key} is {fact.value}."


def _without(text: str, whole: Span, cut: Span | None = None) -> str:
    left = text[whole[0] : cut[0]] + text[cut[1] : whole[1]] if cut else text[whole[0] : whole[1]]
    return regex.sub(r" (?=[.,;])", "", " ".join(left.split()))
