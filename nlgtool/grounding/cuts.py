"""Finding how much to cut around an unsupported span so that the sentence still reads well.

"a mug made of glass with a lid" should lose "made of glass", since "a mug with a lid" is a join that
the corpus makes too. Joins are judged by trigram counts.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from nlgtool.grounding.audit import Reader, Reading, claim_spans
from nlgtool.text.tokens import Token, Tokenizer, symbol
from nlgtool.text.words import Span, word_spans

_NEARLY_ALWAYS = 0.9
_REACH = 7  # Tokens that a cut may take on each side.
_MIN_JOINS = 2
_MIN_PROBABILITY = 0.02
_COST_OF_A_TOKEN = 0.8
_TOKENIZER = Tokenizer()
_EDGE = symbol("edge")
_OPENERS, _CLOSERS = frozenset("([{（「“"), frozenset(")]}）」”")


class Doubt(NamedTuple):
    """A stretch of text around claims that the record does not support."""

    start: int
    end: int
    claims: tuple[Span, ...]
    removable: bool  # Whether the text reads well without it. If not, it is just the claim.


class Cutter:
    """Cuts only for fields that hardly any text does without.

    A cut can be clumsy, so it is worth making only where a model would otherwise never see how to
    leave the field out.
    """

    def __init__(self, texts: Sequence[tuple[Reader, str, Reading]]):
        self._counts: Counter[tuple[str, ...]] = Counter()
        mentioned: Counter[str] = Counter()
        claimed: set[str] = set()
        for reader, _, reading in texts:
            claims = {claim.meaning[0][0] for claim in reading.claims if claim.meaning}
            mentioned.update(claims.union(reader.slots[slot].field for slot in reading.stated))
            claimed |= claims
        self._fields = {name for name in claimed if mentioned[name] >= _NEARLY_ALWAYS * len(texts)}
        for reader, text, reading in texts if self._fields else ():
            pieces = [token.piece for token in self._tokens(reader, text, reading)[0]]
            self._counts.update(pairwise(pieces))
            self._counts.update(zip(pieces, pieces[1:], pieces[2:], strict=False))

    @property
    def ever_cuts(self) -> bool:
        return bool(self._fields)

    def doubts(self, reader: Reader, text: str, reading: Reading) -> list[Doubt]:
        claims = claim_spans(text, reading.claims)
        worth_cutting = [
            claim for claim in reading.claims if claim.meaning and claim.meaning[0][0] in self._fields
        ]
        cuts = (
            list(self._cuts(reader, text, reading, claim_spans(text, worth_cutting))) if worth_cutting else []
        )
        inside = {cut: tuple((a, b) for a, b in claims if a < cut[1] and cut[0] < b) for cut in cuts}
        doubts = [Doubt(*cut, spans, removable=True) for cut, spans in inside.items()]
        rest = set(claims).difference(*inside.values())
        return sorted(doubts + [Doubt(*claim, (claim,), removable=False) for claim in rest])

    def _cuts(self, reader: Reader, text: str, reading: Reading, claims: list[Span]) -> Iterator[Span]:
        tokens, kept = self._tokens(reader, text, reading)
        every_claim = claim_spans(text, reading.claims)
        claimed = [any(token.start < b and a < token.end for a, b in every_claim) for token in tokens]
        for start, end in claims:
            inside = [index for index, token in enumerate(tokens) if token.start < end and start < token.end]
            if cut := self._best_cut(tokens, kept, claimed, inside[0], inside[-1] + 1):
                kept.update(range(cut[0], cut[1] + 1))  # The token after it now carries this join.
                yield tokens[cut[0]].start, tokens[cut[1] - 1].end

    def _tokens(self, reader: Reader, text: str, reading: Reading) -> tuple[list[Token], set[int]]:
        """Tokens with open values replaced by their fields, and the positions that no cut may take."""
        spans = word_spans(text)
        stated: dict[int, str | None] = {}
        for start, end, slot, _ in reading.mentions:
            name = None if reader.fields[slot].closed else symbol(reader.slots[slot].field)
            stated.update(dict.fromkeys(range(spans[start][0], spans[end - 1][1]), name))
        tokens, kept = [Token(_EDGE, 0, 0)] * 2, {0, 1}
        for token in _TOKENIZER.units(text):
            name = stated.get(token.start)
            if name == tokens[-1].piece:
                tokens[-1] = tokens[-1]._replace(end=token.end)
                continue
            if token.start in stated:
                kept.add(len(tokens))
            tokens.append(token._replace(piece=name) if name else token)
        return tokens + [Token(_EDGE, len(text), len(text))] * 2, kept | {len(tokens), len(tokens) + 1}

    def _best_cut(
        self, tokens: Sequence[Token], kept: set[int], claimed: Sequence[bool], first: int, last: int
    ) -> Span | None:
        if not kept.isdisjoint(range(first, last)):
            return None
        lowest = max(first - _REACH, max(index for index in kept if index < first) + 1)
        highest = min(last + _REACH, min(index for index in kept if index >= last))
        pieces, best, best_score = [token.piece for token in tokens], None, 0.0
        for start in range(first, lowest - 1, -1):
            for end in range(last, highest + 1):
                if claimed[end] or not _is_balanced(pieces[start:end]):
                    continue
                probability = self._join(*pieces[start - 2 : start], *pieces[end : end + 2])
                score = probability * _COST_OF_A_TOKEN ** claimed[start:end].count(False)
                if probability >= _MIN_PROBABILITY and score > best_score:
                    best, best_score = (start, end), score
        return best

    def _join(self, *pieces: str) -> float:
        """The smaller of P(third | first two) and P(second | last two)."""
        forward, backward = self._counts[pieces[:3]], self._counts[pieces[1:]]
        if min(forward, backward) < _MIN_JOINS:
            return 0.0
        return min(forward / self._counts[pieces[:2]], backward / self._counts[pieces[2:]])


def _is_balanced(pieces: Sequence[str]) -> bool:
    depth = 0
    for piece in pieces:
        if (depth := depth + (piece in _OPENERS) - (piece in _CLOSERS)) < 0:
            return False
    return depth == 0


def without(text: str, doubts: Iterable[Doubt]) -> str:
    """The text with these stretches removed, and one of the gaps around each."""
    for doubt in sorted(doubts, reverse=True):
        left, right = text[: doubt.start], text[doubt.end :]
        gaps = sorted((left[len(left.rstrip()) :], right[: len(right) - len(right.lstrip())]), key=len)
        left, right = left.rstrip(), right.lstrip()
        touches = left[-1:] in _OPENERS or not right[:1].isalnum()
        text = left + gaps[0 if touches else 1] + right
    return text.strip()
