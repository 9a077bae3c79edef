"""Cutting from a text what its record does not support, so that what is left still reads well.

"a mug made of glass with a lid" should lose "made of glass", since "a mug with a lid" is a junction that
the corpus makes too. Junctions are judged by trigram counts.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice, pairwise, product
from typing import NamedTuple

from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.matching import NEGATION_REACH
from nlgtool.grounding.reading import Reading, UnsupportedClaim
from nlgtool.text.tokens import Token, Tokenizer, symbol
from nlgtool.text.words import BREAK, Span
from nlgtool.thresholds import HALF
from nlgtool.values.markup import TAG, references_in, unbalanced, without_empty_elements, without_references

_FURTHEST = 7  # Tokens that a cut may take on each side of what has to go.
_CLOSING_MARKS = "\"'”’»*_"
_LEAST_LIKELY_JUNCTION = 0.02
_COST_OF_A_TOKEN = 0.8  # What a junction is worth for each sound token that it loses.
_TOKENIZER = Tokenizer()
_EDGE = symbol("edge")
_COMMAS, _STOPS = frozenset(",;、，；،؛"), frozenset((*".!?。！？।॥؟۔።", _EDGE))


class Cut(NamedTuple):
    text: str
    removed: list[Span]


class _SentenceTokens(NamedTuple):
    tokens: list[Token]  # Between two edges on each side, and with each open value as its field.
    kept: set[int]  # The tokens that no cut may take.


class Cutter:
    def __init__(self, readings: Sequence[Reading]):
        self._counts: Counter[tuple[str, ...]] = Counter()
        held, claimed = Counter[str](), Counter[str]()
        for reading in readings:
            held.update(fields := {slot.field for slot in reading.indexed.slots})
            claimed.update({claim.meaning[0][0] for claim in reading.unsupported if claim.meaning} - fields)
            for sentence in reading.sentences:
                pieces = [token.piece for token in _tokens(reading, sentence, ()).tokens]
                self._counts.update(pairwise(pieces))
                self._counts.update(zip(pieces, pieces[1:], pieces[2:], strict=False))
        references = Counter(one for reading in readings for one in references_in(reading.text))
        self._usual_references = {one for one, count in references.items() if count > HALF * len(readings)}
        # A known value that the record lacks is better added to the record, unless a model would then
        # never see how to leave its field out.
        self._everywhere = {
            name for name, count in claimed.items() if count > HALF * (len(readings) - held[name])
        }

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
        tokens, kept = _tokens(reading, sentence, unwanted)
        spans = [reading.span(claim.start, claim.end) for claim in unwanted]
        marked = [any(token.start < end and start < token.end for start, end in spans) for token in tokens]
        for is_kept, run in groupby(range(len(tokens)), key=kept.__contains__):
            gap = list(run)
            if not is_kept and (inside := [index for index in gap if marked[index]]):
                starts = range(inside[0], max(gap[0], inside[0] - _FURTHEST) - 1, -1)
                ends = range(inside[-1] + 1, min(gap[-1], inside[-1] + _FURTHEST) + 2)
                cuts = self._smooth_cuts(tokens, starts, ends) + _clause(tokens, gap, inside)
                spans_of_cuts = ((tokens[start].start, tokens[end - 1].end) for start, end in cuts)
                yield from islice((span for span in spans_of_cuts if _is_closed(reading.text, span)), 1)

    def _smooth_cuts(self, tokens: Sequence[Token], starts: range, ends: range) -> list[tuple[int, int]]:
        """The cuts that leave a junction which the corpus makes too, best first."""
        pieces, scores = [token.piece for token in tokens], {}
        for start, end in product(starts, ends):
            probability = self._junction_probability(*pieces[start - 2 : start], *pieces[end : end + 2])
            if probability > _LEAST_LIKELY_JUNCTION:
                scores[start, end] = probability * _COST_OF_A_TOKEN ** (end - start)
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _junction_probability(self, *pieces: str) -> float:
        """The smaller of P(third | first two) and P(second | last two). Once is no evidence."""
        forward, backward = self._counts[pieces[:3]], self._counts[pieces[1:]]
        if min(forward, backward) < 2:
            return 0.0
        return min(forward / self._counts[pieces[:2]], backward / self._counts[pieces[2:]])


def _clause(tokens: Sequence[Token], gap: list[int], inside: list[int]) -> list[tuple[int, int]]:
    """Brackets around these tokens, or else all from the comma before them to the next comma or stop."""
    before = [at for at in gap if at < inside[0] and tokens[at].piece in (*_COMMAS, "(")]
    after = [
        at for at in (*gap, gap[-1] + 1) if at > inside[-1] and tokens[at].piece in (*_COMMAS, *_STOPS, ")")
    ]
    if not before or not after:
        return []
    start, end = before[-1], after[0]
    # After a bare name, the two commas enclose it, and without a second the clause has the verb.
    follows_a_name = not any(token.piece.isalpha() for token in tokens[:start])
    if follows_a_name and tokens[end].piece in _STOPS:
        return []
    return [(start, end + (follows_a_name or tokens[end].piece == ")"))]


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
    names: dict[int, str | None] = {}  # For each character that has to stay.
    for match in reading.matches:
        if match.start in sentence and match.start not in going:
            # The negator stands somewhere before its phrase.
            first = max(sentence.start, match.start - (NEGATION_REACH + 1) * match.negated)
            names.update(dict.fromkeys(range(*reading.span(first, match.end))))
    for start, end, slot, _ in reading.mentions:
        if start in sentence and start not in going:
            name = None if indexed.fields[slot].closed else symbol(indexed.slots[slot].field)
            names.update(dict.fromkeys(range(*reading.span(start, end)), name))
    start, end = reading.span(sentence.start, sentence.stop)
    tokens, kept = [Token(_EDGE, start, start)] * 2, {0, 1}
    for token in _TOKENIZER.units(reading.plain, start, end):
        if (name := names.get(token.start)) == tokens[-1].piece:
            tokens[-1] = tokens[-1]._replace(end=token.end)
            continue
        if token.start in names:
            kept.add(len(tokens))
        tokens.append(token._replace(piece=name or token.piece.lower()))
    return _SentenceTokens([*tokens, *[Token(_EDGE, end, end)] * 2], kept | {len(tokens), len(tokens) + 1})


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
