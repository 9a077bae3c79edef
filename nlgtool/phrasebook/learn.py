"""Learning a phrasebook from the pairs, as they were written and not as repair would cut them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from nlgtool.collector import no_cycle_collection
from nlgtool.data.record import Record, field_name
from nlgtool.grounding.alignment import align_all
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.conditions import Condition, When, combined, one_of
from nlgtool.grounding.learn import sample_pairs, with_own_lists
from nlgtool.grounding.lexicon import Lexicon, Rule
from nlgtool.grounding.patterns import Pattern, Sketch
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.terms import Term, cell, value_key
from nlgtool.phrasebook.answers import TableColumns, with_answers
from nlgtool.phrasebook.book import Phrasebook, Sentence
from nlgtool.phrasebook.examples import Examples
from nlgtool.phrasebook.templates import Template, has_a_stop, template_of
from nlgtool.phrasebook.windows import learn_windows, whole_sentences
from nlgtool.text.words import BREAK
from nlgtool.thresholds import HALF
from nlgtool.values.lists import Listing

_MOST_SENTENCES = 3000
_NAMING = 0.1
_STOPPED = 0.75  # Where so many sentences end in a stop, the others are slips or scraps.


class _Use(NamedTuple):
    reading: Reading
    sketch: Sketch
    position: float  # From 0 for a text's first sentence to below 1.
    opens: bool


@no_cycle_collection()
def learn_phrasebook(
    records: Sequence[Record], lexicon: Lexicon, table: TableColumns | None = None
) -> Phrasebook:
    """For a `table` whose user will read the sentences, it also guesses at the yes-or-no columns."""
    compiled = CompiledLexicon(lexicon)
    readings = align_all(pairs := with_own_lists(sample_pairs(records), lexicon), compiled)
    windows = learn_windows(examples := Examples(readings), compiled, scraps := _scraps(readings))
    headings = {field_name(fact.key): fact.key for record in records for fact in record.facts}
    maker = _SentenceMaker(examples, compiled, {window.pattern: window for window in windows}, headings)
    commonest = sorted(_whole_uses(readings).values(), key=len, reverse=True)
    made = [
        (sentence, uses)
        for uses in commonest
        if uses[0].sketch.pattern not in scraps and (sentence := maker.sentence(uses))
    ]
    kept = sorted(made, key=lambda entry: entry[0].vouched is None)[:_MOST_SENTENCES]
    sentences = [one for one, _ in sorted(kept, key=lambda entry: fmean(use.position for use in entry[1]))]
    sentences = [*_heading(sentences, readings, lexicon, headings), *sentences]
    read = [(record, reading) for (record, _), reading in zip(pairs, readings, strict=True)]
    return Phrasebook(with_answers(sentences, read, table) if table else sentences, windows)


def _scraps(readings: Sequence[Reading]) -> set[Pattern]:
    """The sentences without a stop, if most have one."""
    sketches = [(sketch, reading.text) for reading in readings for sketch in sketches_of(reading)]
    bare = [one for one, text in sketches if not _is_finished(one, text)]
    return {one.pattern for one in bare} if len(bare) <= (1 - _STOPPED) * len(sketches) else set()


def _is_finished(sketch: Sketch, text: str) -> bool:
    start, end = sketch.tokens[0].start, sketch.tokens[-1].end
    return sketch.tokens[-2].text == "." or has_a_stop(text[start:end]) or text.startswith(("\n", "\r"), end)


def _whole_uses(readings: Sequence[Reading]) -> dict[object, list[_Use]]:
    """Of the sentences that could be written for another row."""
    uses: dict[object, list[_Use]] = defaultdict(list)
    for reading in (one for one in readings if one.indexed.is_row):
        counts = Counter(slot.field for slot in reading.indexed.slots)
        first = next((sketch for sketch in sketches_of(reading) if sketch.fields), None)
        for place, sketch in enumerate(sketches_of(reading)):
            if not any(token.is_stray or counts[token.field] > 1 for token in sketch.tokens):
                reworded = (
                    reading.text[one.start : one.end]
                    for one in sketch.tokens
                    if one.field and not one.rendering
                )
                uses[sketch.pattern, *reworded].append(
                    _Use(reading, sketch, place / len(sketches_of(reading)), sketch is first)
                )
    return uses


class _SentenceMaker:
    def __init__(
        self,
        examples: Examples,
        compiled: CompiledLexicon,
        windows: dict[Pattern, Rule],
        headings: dict[str, str],
    ):
        self._compiled, self._windows, self._headings = compiled, windows, headings
        self._examples = examples
        self._predicted, self._served = whole_sentences(compiled), set[When]()

    def sentence(self, uses: list[_Use]) -> Sentence | None:
        """They come commonest first, and of the alternatives that one condition predicts only one is kept."""
        text, sketch = self._usual_spelling(uses)
        predicted = self._predicted.get(sketch.pattern)
        always = bool(predicted) and not (predicted and predicted.when and predicted.when in self._served)
        if not sketch.fields and not always:
            return None
        self._served.update([predicted.when] if predicted else [])
        rules = [rule for rule, _ in self._compiled.rules_in(sketch)]
        when = self._conditions(uses, rules)
        if any(not condition.values for condition in when):
            return None
        windows = [self._windows.get(tuple(token.text for token in one)) for one in sketch.windows()]
        known = [] if any(rule.ban for rule in rules) or not all(windows) else list(filter(None, windows))
        return Sentence(
            text,
            when,
            self._states(sketch, when),
            examples=len({id(use.reading.indexed) for use in uses}),
            vouched=combined(one for window in known for one in window.when) if known else None,
            support=min((window.support for window in known), default=0),
            opens=sum(use.opens for use in uses) >= HALF * len(uses),
            always=always,
        )

    def _usual_spelling(self, uses: list[_Use]) -> tuple[str, Sketch]:
        """Only a list of several items shows how they are joined."""
        most = max(map(_lists_in, uses))
        spelled = [
            (template_of(one.sketch, one.reading.text, self._headings), one.sketch)
            for one in uses
            if _lists_in(one) == most
        ]
        counts = Counter(text for text, _ in spelled)
        return max(spelled, key=lambda entry: counts[entry[0]])

    def _conditions(self, uses: list[_Use], rules: list[Rule]) -> When:
        """Its cues', and that each paraphrase has a value that it has stated.

        One that the slots and the others imply, in all the examples, is left out.
        """
        sketch = uses[0].sketch
        reworded = {token.field for token in sketch.tokens if token.field and token.rendering is None}
        meant = (
            one_of(cell(name), {value_key(use.reading.indexed.cells.values[name]) for use in uses})
            for name in sorted(reworded)
        )
        when = combined([*meant, *(one for rule in rules for one in rule.when)])
        given = [one_of(Term("presence", (name,)), ["given"]) for name in sketch.fields]
        kept, needed = list(when), {*reworded, *self._compiled.steering}
        for condition in sorted(when, key=_likelihood_of_being_the_reason):
            others = [one for one in kept if one != condition]
            is_implied = self._examples.meeting((*given, *others)) == self._examples.meeting((*given, *kept))
            if is_implied and not (condition.term.kind == "value" and condition.term.fields[0] in needed):
                kept = others
        return tuple(kept)

    def _states(self, sketch: Sketch, when: When) -> tuple[str, ...]:
        """Besides a paraphrase, one of two equal cells states the other."""
        stated = {token.field for token in sketch.tokens if token.field and token.rendering is None}
        for condition in filter(_is_equality, when):
            if not set(condition.term.fields).isdisjoint(sketch.fields):
                stated.update(set(condition.term.fields) - set(sketch.fields))
        return tuple(sorted(stated))


def _likelihood_of_being_the_reason(condition: Condition) -> tuple[bool, bool, int]:
    return condition.term.kind != "presence", condition.term.kind != "value", -len(condition.values)


def _lists_in(use: _Use) -> int:
    lists = (token.field for token in use.sketch.tokens if isinstance(token.rendering, Listing))
    return sum(len(use.reading.indexed.cells.items(name)) > 1 for name in lists)


def _is_equality(condition: Condition) -> bool:
    return condition.term.kind == "order" and condition.values == ("equal",)


def _heading(
    sentences: Sequence[Sentence], readings: Sequence[Reading], lexicon: Lexicon, headings: dict[str, str]
) -> Iterator[Sentence]:
    """Where hardly a sentence can name the subject, as in a shop's free prose, the name may stand alone."""
    naming = (one for one in sentences if lexicon.subject in Template(one.text, lexicon.fields).needs)
    if not lexicon.subject or sum(one.examples for one in naming) >= _NAMING * len(readings):
        return
    stop = Counter(one.written[-1] for one in readings if one.words[-1:] == (BREAK,)).most_common(1)
    name = f"{{{headings[lexicon.subject]}}}"
    text = f"<p>{name}</p>" if lexicon.escapes else name + (stop[0][0] if stop else ".")
    yield Sentence(text, vouched=(), support=1)
