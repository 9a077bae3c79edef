"""Cutting from a text what its record does not support, so that what is left still reads well.

"a mug made of glass with a lid" should lose "made of glass", since "a mug with a lid" is a junction that
the corpus makes too. Junctions are judged by trigram counts.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, product
from operator import itemgetter
from typing import NamedTuple

from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.matching import NEGATION_REACH
from nlgtool.grounding.reading import Reading, UnsupportedClaim
from nlgtool.text.tokens import Tokenizer, symbol
from nlgtool.text.words import BREAK, Span, spans_in
from nlgtool.thresholds import HALF
from nlgtool.values.markup import TAG, references_in, unbalanced, without_empty_elements, without_references

_FURTHEST = 7  # Tokens that a cut may take on each side of what has to go.
_CLOSING_MARKS = "\"'”’»*_"
_LEAST_LIKELY_JUNCTION = 0.02
_COST_OF_A_TOKEN = 0.8  # What a junction is worth for each sound token that it loses.
_TOKENIZER = Tokenizer()
_EDGE = symbol("edge")
_COMMAS, _STOPS = frozenset(",;、，；،؛"), frozenset((*".!?。！？।॥؟۔።", _EDGE))
_CLAUSE_STARTS, _CLAUSE_ENDS = _COMMAS | {"("}, _COMMAS | _STOPS | {")"}


class Cut(NamedTuple):
    text: str
    removed: list[Span]


class _SentenceTokens(NamedTuple):
    pieces: list[str]  # Between two edges on each side, and with each open value as its field.
    spans: list[Span]
    kept: list[int]  # The tokens that no cut may take.


class Cutter:
    def __init__(self, readings: Iterable[Reading]):
        references, texts = Counter[str](), 0
        counts, held, claimed = Counter[tuple[str, ...]](), Counter[str](), Counter[str]()
        for reading in readings:
            texts += 1
            references.update(references_in(reading.text))
            held.update(fields := {slot.field for slot in reading.indexed.slots})
            claimed.update({claim.meaning[0][0] for claim in reading.unsupported if claim.meaning} - fields)
            for sentence in reading.sentences:
                pieces = _tokens(reading, sentence, ()).pieces
                counts.update(chain(pairwise(pieces), zip(pieces, pieces[1:], pieces[2:], strict=False)))
        self._counts = {run: count for run, count in counts.items() if count > 1}  # Once is no evidence.
        self._usual_references = {one for one, count in references.items() if count > HALF * texts}
        # A known value that the record lacks is better added to the record, unless a model would then
        # never see how to leave its field out.
        self._everywhere = {name for name, count in claimed.items() if count > HALF * (texts - held[name])}

    def supported(self, reading: Reading) -> Cut:
        """A sentence goes whole if it has no fact, or, unless it has them all, more strays than facts."""
        indexed, spans = reading.indexed, list[Span]()
        dropped = {indexed.slots[slot].field for slot in reading.unsaid}
        unwanted = [claim for claim in reading.unsupported if self._is_cut(claim, reading, dropped)]
        allowed = (match.start for match in reading.matches if not match.own and not match.meaning)
        wanted = {claim.start for claim in reading.unsupported if claim not in unwanted}
        wanted.update(allowed, (mention.start for mention in reading.mentions))
        for sentence in reading.sentences:
            facts, own = len(wanted.intersection(sentence)), [c for c in unwanted if c.start in sentence]
            cuts = list(self._cuts(reading, sentence, own)) if own and facts else []
            strays = sum(not _is_within(reading.spans[c.start], cuts) for c in own if not c.meaning)
            has_words = any(reading.words[place] != BREAK for place in sentence)
            is_hopeless = has_words and not indexed.record.act and (not facts or strays > facts < len(wanted))
            spans += [_whole(reading, sentence)] if is_hopeless else cuts
        text, removed = _without(reading, spans)
        return Cut(self._with_own_references(text, indexed) if indexed.compiled.escapes else text, removed)

    def _with_own_references(self, text: str, indexed: IndexedRecord) -> str:
        """A link or picture is as much a claim as a word, unless it is a value or most texts have it."""
        own = {form.text for forms in indexed.forms for form in forms}
        foreign = references_in(text) - own - self._usual_references
        return without_references(text, foreign) if foreign else text

    def without(self, reading: Reading, field: str) -> str | None:
        """The text without a field, if it can lose that and nothing else."""
        own = [one for one in reading.mentions if reading.indexed.slots[one.slot].field == field]
        spans = []
        for sentence in reading.sentences:
            inside = [UnsupportedClaim(one.start, one.end) for one in own if one.start in sentence]
            # Its other values must have been stated before.
            earlier = {
                one.slot for one in (*own, *reading.mentions) if one in own or one.start < sentence.start
            }
            is_alone = all(one.slot in earlier for one in reading.mentions if one.start in sentence)
            if inside and is_alone and sentence.start > reading.mentions[0].start:
                spans.append(_whole(reading, sentence))
            elif inside:
                spans += list(self._cuts(reading, sentence, inside)) or _last_link(reading, sentence, inside)
        is_gone = all(_is_within(reading.spans[one.start], spans) for one in own)
        return _without(reading, spans).text if own and is_gone else None

    def _is_cut(self, claim: UnsupportedClaim, reading: Reading, dropped: set[str]) -> bool:
        if reading.indexed.record.act:  # An act may be put in any words.
            return False
        if (
            not claim.meaning
            or not reading.indexed.compiled.lexicon.fields[name := claim.meaning[0][0]].closed
        ):
            return True
        return name in self._everywhere and name not in dropped

    def _cuts(
        self, reading: Reading, sentence: range, unwanted: Collection[UnsupportedClaim]
    ) -> Iterator[Span]:
        """At most one between each two facts."""
        pieces, spans, kept = _tokens(reading, sentence, unwanted)
        going = [reading.span(claim.start, claim.end) for claim in unwanted]
        marked = sorted(at for start, end in going for at in _overlapping(spans, start, end))
        for before, after in pairwise(kept):
            if inside := [at for at in marked if before < at < after]:
                starts = range(inside[0], max(before + 1, inside[0] - _FURTHEST) - 1, -1)
                ends = range(inside[-1] + 1, min(after - 1, inside[-1] + _FURTHEST) + 2)
                cuts = self._smooth_cuts(pieces, starts, ends) + _clause(pieces, before + 1, after, inside)
                spans_of_cuts = ((spans[start][0], spans[end - 1][1]) for start, end in cuts)
                yield from islice((span for span in spans_of_cuts if _is_closed(reading.text, span)), 1)

    def _smooth_cuts(self, pieces: Sequence[str], starts: range, ends: range) -> list[tuple[int, int]]:
        """The cuts that leave a junction which the corpus makes too, best first.

        Its probability is the smaller of P(third | first two) and P(second | last two).
        """
        counts, scores = self._counts, {}
        for start, end in product(starts, ends):
            a, b, c, d = pieces[start - 2], pieces[start - 1], pieces[end], pieces[end + 1]
            if (forward := counts.get((a, b, c))) and (backward := counts.get((b, c, d))):
                probability = min(forward / counts[a, b], backward / counts[c, d])
                if probability > _LEAST_LIKELY_JUNCTION:
                    scores[start, end] = probability * _COST_OF_A_TOKEN ** (end - start)
        return sorted(scores, key=scores.__getitem__, reverse=True)


def _overlapping(spans: Sequence[Span], start: int, end: int) -> range:
    return range(bisect_right(spans, start, key=itemgetter(1)), bisect_left(spans, end, key=itemgetter(0)))


def _clause(pieces: Sequence[str], first: int, stop: int, inside: list[int]) -> list[tuple[int, int]]:
    """Brackets around these tokens, or else all from the comma before them to the next comma or stop.

    Only the tokens from `first` up to `stop` may go.
    """
    before = [at for at in range(first, inside[0]) if pieces[at] in _CLAUSE_STARTS]
    after = [at for at in range(inside[-1] + 1, stop + 1) if pieces[at] in _CLAUSE_ENDS]
    if not before or not after:
        return []
    start, end = before[-1], after[0]
    # After a bare name, the two commas enclose it, and without a second the clause has the verb.
    follows_a_name = not any(map(str.isalpha, pieces[:start]))
    if follows_a_name and pieces[end] in _STOPS:
        return []
    return [(start, end + (follows_a_name or pieces[end] == ")"))]


def _last_link(reading: Reading, sentence: range, unwanted: Sequence[UnsupportedClaim]) -> list[Span]:
    """A value that ends a sentence, with the one word that ties it on: "Ann is a nurse [from Leeds]"."""
    *others, last = [one for one in reading.mentions if one.start in sentence]
    if len(others) < 2 or [one.start for one in unwanted] != [last.start] or last.start - others[-1].end != 1:
        return []
    is_range = all(reading.indexed.fields[one.slot].is_numeric for one in (others[-1], last))
    span = reading.span(last.start - 1, last.end)
    is_final = set(reading.words[last.end : sentence.stop]) <= {BREAK}
    return [span] if is_final and not is_range and _is_closed(reading.text, span) else []


def _is_closed(text: str, span: Span) -> bool:
    lost = text[span[0] : span[1]]
    splits_a_mark = any(at > 0 and text[at - 1 : at + 1] in ("**", "__") for at in span)
    return not (unbalanced(lost) or splits_a_mark) and lost.count("<") == lost.count(">")


def _whole(reading: Reading, sentence: range) -> Span:
    """With the marks around it, but not its line end."""
    start, end = reading.span(sentence.start, sentence.stop)
    before, after = reading.plain[:start], reading.plain[end:]
    if reading.written[sentence.stop - 1] == "\n":
        end -= 1
    else:
        end += len(after) - len(after.lstrip(_CLOSING_MARKS))
    opening = before[reading.spans[sentence.start - 1][1] if sentence.start else 0 :]
    if sentence.start:
        opening = opening.lstrip(_CLOSING_MARKS)
    return start - len(opening.lstrip()), end


def _tokens(reading: Reading, sentence: range, unwanted: Collection[UnsupportedClaim]) -> _SentenceTokens:
    indexed, going = reading.indexed, {claim.start for claim in unwanted}
    start, end = reading.span(sentence.start, sentence.stop)
    units = _TOKENIZER.bare_units(reading.plain[start:end])
    places = spans_in(reading.plain, units, start)
    starts = [first for first, _ in places]
    names: dict[int, str | None] = {}  # For each unit that has to stay.

    def keep(first: int, last: int, name: str | None) -> None:
        left, right = reading.span(first, last)
        for at in range(bisect_left(starts, left), bisect_left(starts, right)):
            names[at] = name

    for match in reading.matches:
        if match.start in sentence and match.start not in going:
            # The negator stands somewhere before its phrase.
            keep(max(sentence.start, match.start - (NEGATION_REACH + 1) * match.negated), match.end, None)
    for first, last, slot, _ in reading.mentions:
        if first in sentence and first not in going:
            keep(first, last, None if indexed.fields[slot].closed else symbol(indexed.slots[slot].field))
    pieces, spans, kept = [_EDGE] * 2, [(start, start)] * 2, [0, 1]
    for at, unit in enumerate(units):
        if (name := names.get(at)) == pieces[-1]:
            spans[-1] = spans[-1][0], places[at][1]
            continue
        if at in names:
            kept.append(len(pieces))
        pieces.append(name or unit.lower())
        spans.append(places[at])
    return _SentenceTokens(pieces + [_EDGE] * 2, spans + [(end, end)] * 2, [*kept, len(pieces)])


def _is_within(span: Span, cuts: Sequence[Span]) -> bool:
    return any(start <= span[0] < end for start, end in cuts)


def _without(reading: Reading, spans: list[Span]) -> Cut:
    """Tags stay, and so does one of the gaps around each span. A sentence keeps its opening capital."""
    text, is_html = reading.text, bool(reading.indexed.compiled.escapes)
    openings = {reading.spans[sentence.start][0]: sentence for sentence in reading.sentences} if spans else {}
    values = {reading.spans[mention.start][0] for mention in reading.mentions} if spans else set()
    for start, end in sorted(spans, reverse=True):
        left, lost, right = text[:start], text[start:end], text[end:]
        gaps = sorted((left[len(left.rstrip()) :], right[: len(right) - len(right.lstrip())]), key=len)
        resumes, left, right = end + len(right) - len(right.lstrip()), left.rstrip(), right.lstrip()
        if start in openings and lost[:1].isupper() and resumes not in values:
            right = right[:1].upper() + right[1:]
        tags = "".join(match[0] for match in TAG.finditer(lost)) if is_html else ""
        touches = not gaps[0] and (left[-1:] in tuple("([{（「“>") or not right[:1].isalnum())
        gap = "\n" if "\n" in gaps[0] and not is_html and "\n\n" not in gaps[1] else gaps[not touches]
        text = left + gap + tags + right
    text = without_empty_elements(text) if is_html and spans else text
    return Cut(text.strip() if spans else text, spans)
