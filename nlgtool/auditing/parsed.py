"""A text made ready for the checks: its words, their stems, its clauses, and the parts that claim nothing."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from nlgtool.auditing.english import COURTESY, NOT_GIVEN, REPORTING
from nlgtool.auditing.grammar import Grammar, grammar_of, stemmer_of
from nlgtool.auditing.layout import Layout
from nlgtool.data.outputs import Finding
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK, Span, Words, words_of
from nlgtool.thresholds import HALF
from nlgtool.values.kinds import NUMERIC, kind_of

LONGEST_ITEM = 4  # Of a list, in words.
_CAPITALISES_NOUNS = ("de", "lb")
_SENTENCE, _PARAGRAPH = 6, 50  # The fewest words of a cell that is free text, with a full stop and without.


def is_prose(value: str) -> bool:
    return len(words_of(value)) >= (_SENTENCE if value.endswith(tuple(".!?。")) else _PARAGRAPH)


def doubt(finding: Finding) -> Finding:
    """One on weak evidence. It raises the text's risk, and is not reported."""
    return replace(finding, kind="unverified")


@dataclass
class ParsedText:
    """A *place* counts words, and a *span* the characters of `plain`."""

    reading: Reading
    layout: Layout
    language: str

    @property
    def plain(self) -> str:
        return self.reading.plain

    @property
    def words(self) -> Words:
        return self.reading.words

    @cached_property
    def grammar(self) -> Grammar:
        return grammar_of(self.language)

    @cached_property
    def stems(self) -> Words:
        return self.stemmed(self.words)

    def stemmed(self, words: Iterable[str]) -> Words:
        return tuple(map(stemmer_of(self.language), words))

    def telling(self, words: Iterable[str]) -> set[str]:
        """The stems of those that are not small words."""
        small = self.grammar.function_words
        return set(self.stemmed(word for word in words if word != BREAK and word not in small))

    @cached_property
    def record_stems(self) -> set[str]:
        return set(self.stemmed(self.reading.indexed.words))

    def places(self, span: Span) -> range:
        """The words that the span touches."""
        spans = self.reading.spans
        first = bisect_right(spans, span[0], key=lambda own: own[1])
        return range(first, bisect_left(spans, span[1], key=lambda own: own[0]))

    def span(self, places: range) -> Span:
        return self.reading.span(places.start, places.stop)

    def at(self, places: range) -> Words:
        return self.words[max(0, places.start) : places.stop]

    def word(self, place: int) -> str:
        return self.words[place] if 0 <= place < len(self.words) else BREAK

    def written(self, place: int) -> str:
        return self.reading.written[place] if 0 <= place < len(self.words) else ""

    def is_a_name(self, place: int) -> bool:
        """To judge by its capital."""
        is_a_word = 0 <= place < len(self.words)
        return is_a_word and self.language not in _CAPITALISES_NOUNS and self.reading.has_inner_capital(place)

    def quote(self, span: Span) -> str:
        return f"'{' '.join(self.plain[span[0] : span[1]].split())}'"

    def sentence(self, place: int) -> range:
        sentences = self.reading.sentences
        return sentences[bisect_right(sentences, place, key=lambda own: own.start) - 1]

    def phrase(self, places: range) -> range:
        """Out to the nearest punctuation, joiner or turn on each side."""
        start, stop = places.start, places.stop
        while not self.divides(start - 1):
            start -= 1
        while not self.divides(stop):
            stop += 1
        return range(start, stop)

    def divides(self, place: int) -> bool:
        word = self.word(place)
        is_a_divider = word == BREAK or word in self.grammar.joiners or word in self.grammar.turns
        return is_a_divider and place not in self.quoted and place not in self._in_figures

    def clause(self, place: int) -> range:
        """Out to the nearest turn, semicolon or end of the sentence on each side."""
        sentence, written = self.sentence(place), self.reading.written
        ends = [at for at in sentence if self.words[at] in self.grammar.turns or written[at] == ";"]
        start = max((at for at in ends if at <= place), default=sentence.start)
        return range(start, min((at for at in ends if at > place), default=sentence.stop))

    @cached_property
    def quoted(self) -> set[int]:
        """The words of a name, a date or a phrase that the text has as the record or the lexicon does."""
        slots = self.reading.indexed.slots
        worded = (
            m for m in self.reading.matches if not m.own or kind_of(slots[m.own[0]].value) not in NUMERIC
        )
        return {place for match in worded for place in range(match.start, match.end)}

    @cached_property
    def _in_figures(self) -> set[int]:
        """Punctuation with no space beside it, as in 9:30."""
        spans = enumerate(self.reading.spans)
        return {
            at
            for at, (a, b) in spans
            if self.plain[a - 1 : a].isdecimal() and self.plain[b : b + 1].isdecimal()
        }

    @cached_property
    def absences(self) -> set[int]:
        """The words which say that something is not given, with the list of what is not."""
        found = NOT_GIVEN.finditer(self.plain) if self.language == "en" else ()
        cues = (self.places(match.span()) for match in found)
        return set[int]().union(
            *(self._with_list(self.phrase(cue)) for cue in cues if cue[-1] not in self.quoted)
        )

    def _with_list(self, places: range) -> range:
        """Out over the short phrases on each side that have no verb, and over all that "whether" opens."""
        clause, start, stop = self.clause(places.start), places.start, places.stop
        while start > clause.start and self._is_an_item(item := self.phrase(range(start - 1, start - 1))):
            start = item.start
        while stop < clause.stop and self._is_an_item(item := self.phrase(range(stop + 1, stop + 1))):
            stop = item.stop
        asks = not {"whether", "if"}.isdisjoint(self.at(range(start, stop)))
        return range(start, clause.stop if asks else stop)

    def _is_an_item(self, phrase: range) -> bool:
        is_short = len(phrase) <= LONGEST_ITEM and self.grammar.verbs.isdisjoint(self.at(phrase))
        return is_short or self.word(phrase.start - 1) in self.grammar.alternatives

    @cached_property
    def courtesies(self) -> list[range]:
        """Only up to a colon or "which", since claims may follow those."""
        found = []
        for sentence in self.reading.sentences if self.language == "en" else ():
            if COURTESY.match(self.plain[slice(*self.span(sentence))]):
                ends = (at for at in sentence if self.written(at) in (":", "which"))
                found.append(range(sentence.start, next(ends, sentence[-1]) + 1))
        return found

    @cached_property
    def asides(self) -> set[int]:
        """The words that claim nothing about the record's subject."""
        return set[int]().union(*map(self.places, self.layout.headings), *self.courtesies, self.absences)

    def is_reported(self, place: int) -> bool:
        """Whether its sentence passes on what someone said or felt."""
        return not self.telling(self.at(self.sentence(place))).isdisjoint(self.stemmed(REPORTING))

    @cached_property
    def prose_stems(self) -> set[str]:
        """Those that the record has only in its free text."""
        stems = {True: set[str](), False: set[str]()}
        for _, value, _ in self.reading.indexed.record.facts:
            stems[is_prose(value)] |= self.telling(words_of(value))
        return stems[True] - stems[False]

    def retells(self, place: int) -> bool:
        """Whether its sentence is mostly taken from the record's free text, or passes on what that says."""
        stems = self.telling(self.at(self.sentence(place)))
        is_taken = len(stems & self.prose_stems) > HALF * len(stems)
        return bool(self.prose_stems) and (is_taken or self.is_reported(place))

    def contradiction(self, span: Span, slot: int, reason: str) -> Finding:
        key, value, _ = self.reading.indexed.fact_of(slot)
        return Finding("contradicted", *span, key, f"{self.quote(span)} {reason}: {key} is {value}")

    def invention(self, span: Span, reason: str = "is not in the record") -> Finding:
        return Finding("unsupported", *span, None, f"{self.quote(span)} {reason}")
