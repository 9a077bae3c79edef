"""Finding the conditions that the uses of some wording keep to.

Shapes: R rows, T terms that give a category, K categories of those terms, and A limits: a lower and an
upper one for each term that gives an amount.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from nlgtool.grounding.conditions import Condition, When, one_of
from nlgtool.grounding.dependence import Array, dependence, log_choices
from nlgtool.grounding.terms import Cells, Term, cell, value_key
from nlgtool.thresholds import FEW_VALUES, NEARLY_ALL, RECURS, SLIPS
from nlgtool.values.edges import PLURAL_SYSTEMS

_MOST_CONDITIONS = 3
_SLIP_RATE = 0.1  # A value whose rows use the wording so much less than the others' do is a slip.
_SLIPS_PAST_A_LIMIT = 0.03
_ONE_OF_TWO = 0.75  # Of rival words, such as two articles, neither serves more of the rows.
_REMEMBERED_TALLIES = 256
_RARE = "\0"  # Stands for every first word that few values have.
# In nats: how much likelier a term is for being about a value at hand, and how much less for the rest.
_EXPECTED, _AT_HAND, _A_LIMIT, _A_GAP, _A_RARER_LANGUAGE = 4.0, 1.0, 1.5, 4.0, 0.3


class Fit(NamedTuple):
    when: When
    evidence: float
    meeting_R: Array  # The rows that could have had the wording, and meet the conditions.


class _Tally(NamedTuple):
    """Of some rows. Most categories are names that none of them has, so only the others are listed."""

    rows: int
    codes_K: Array
    counts_K: Array
    starts_T: Array  # Where each term's categories start.
    sizes_T: Array
    lacking_T: Array  # The rows without what the term is about.


class Fitter:
    def __init__(
        self,
        rows: Sequence[Cells],
        categories: Sequence[Term],
        amounts: Sequence[Term],
        expected: Collection[Term],
    ):
        """On the `expected` terms, such as the language, most wording is known to depend."""
        self._expected = expected
        self._terms, self._measures, self._values = list(categories), list(amounts), list[str]()
        self._codes_RT, starts = np.zeros((len(rows), len(categories)), np.int32), []
        for term, codes_R in zip(categories, self._codes_RT.T, strict=True):
            texts = _categories(term, rows)
            codes = {text: code for code, text in enumerate(dict.fromkeys(["", *texts]), len(self._values))}
            codes_R[:] = [codes[text] for text in texts]
            starts.append(len(self._values))
            self._values += codes
        self._starts_T = np.array(starts, np.int64)  # Each term's first category is that of rows without it.
        measured = np.array([[row.amount(term) for row in rows] for term in amounts], float).reshape(
            -1, len(rows)
        )
        self._signed_AR = np.concatenate(
            [measured, -measured]
        )  # An upper limit is a lower one on the negatives.
        self._is_a_gap_A = np.array([len(term.fields) > 1 for term in amounts] * 2, bool)
        self._is_plural_T = np.array([term.kind.endswith("plural") for term in categories])
        # Some language has a form for any few odd numbers.
        self._is_foreign_plural_T = self._is_plural_T & [term.kind != "en plural" for term in categories]
        self._choice = math.log(sum(not term.is_an_edge for term in categories) + len(amounts))
        self._costs = cache(self._costs_near)
        self._tally_of_packed = lru_cache(_REMEMBERED_TALLIES)(self._unpacked_tally)

    def fit(self, users: Array, eligible_R: Array, near: Collection[str] = ()) -> Fit:
        """Each condition is the one that explains most of what those before it left.

        Words agree only with a value `near` them, so the edges of other fields are not tried. A name's last
        letter also gives its language away, so an edge that comes first is tried in second place too.
        """
        users = users[eligible_R[users]]
        best = self._extended(Fit((), 0.0, eligible_R), users, frozenset(near))
        if (
            best.when
            and best.when[0].term.is_an_edge
            and (first := self._step(users, eligible_R, frozenset()))
        ):
            return max(best, self._extended(first, users, frozenset(near)), key=lambda fit: fit.evidence)
        return best

    def _extended(self, fit: Fit, users: Array, near: frozenset[str]) -> Fit:
        while len(fit.when) < _MOST_CONDITIONS and (
            step := self._step(users[fit.meeting_R[users]], fit.meeting_R, near)
        ):
            fit = Fit(fit.when + step.when, fit.evidence + step.evidence, step.meeting_R)
        return fit

    def _step(self, users: Array, eligible_R: Array, near: frozenset[str]) -> Fit | None:
        if not 0 < len(users) < np.count_nonzero(eligible_R):
            return None
        costs_T, costs_A = self._costs(near)
        found = (*self._category(users, eligible_R, costs_T), *self._limit(users, eligible_R, costs_A))
        return max(found, key=lambda fit: fit.evidence, default=None)

    def _costs_near(self, near: frozenset[str]) -> tuple[Array, Array]:
        def cost(term: Term) -> float:
            if term in self._expected:
                return -_EXPECTED
            is_at_hand = term.fields[0] in near and len(term.fields) == 1 and term.kind != "presence"
            if term.is_an_edge and not is_at_hand:
                return math.inf
            language, _, kind = term.kind.partition(" ")
            rarity = 1 + _A_RARER_LANGUAGE * PLURAL_SYSTEMS.index(language) if kind == "plural" else 0
            return self._choice + rarity + _A_GAP * (term.kind == "difference") - _AT_HAND * is_at_hand

        return np.array(list(map(cost, self._terms))), _A_LIMIT + np.array(
            list(map(cost, self._measures * 2))
        )

    def _category(self, users: Array, eligible_R: Array, costs_T: Array) -> Iterator[Fit]:
        used, eligible = self._tally(users), self._tally_of_packed(np.packbits(eligible_R).tobytes())
        uses_K, rows_K = used.counts_K, eligible.counts_K[eligible.codes_K.searchsorted(used.codes_K)]
        rates_K = uses_K / rows_K
        usual_rate_T = np.add.reduceat(uses_K * rates_K, used.starts_T) / len(users)
        kept_K = rates_K >= _SLIP_RATE * usual_rate_T.repeat(used.sizes_T)
        kept_K[used.starts_T[used.lacking_T > 0]] = False
        parts = np.array([uses_K * kept_K, rows_K * kept_K, kept_K])
        (inside_T, meeting_T, listed_T), values_T = np.add.reduceat(parts, used.starts_T, 1), eligible.sizes_T
        # A row without the field is no evidence for a term about it, or any such term would seem to explain.
        rows_T = eligible.rows - (eligible.lacking_T - used.lacking_T)
        choice_T = costs_T + np.where(self._is_plural_T, 0, log_choices(values_T, listed_T))
        choice_T += np.where(values_T > FEW_VALUES, np.log(values_T), 0)
        # Related rows copy each other. So a long list is no reason, unless a word agrees with the value.
        is_at_hand_T = costs_T < self._choice
        choice_T[(listed_T > FEW_VALUES) & ~(is_at_hand_T & (meeting_T < _ONE_OF_TWO * rows_T))] = math.inf
        choice_T[self._is_foreign_plural_T & (meeting_T > (1 - SLIPS) * rows_T)] = math.inf
        evidence_T = dependence(inside_T, len(users), meeting_T, rows_T, NEARLY_ALL, choice_T)
        if evidence_T[best := int(evidence_T.argmax())]:
            held = eligible.codes_K[eligible.starts_T[best] :][: eligible.sizes_T[best]]
            held = held[held > self._starts_T[best]]
            is_kept = np.isin(held, used.codes_K[kept_K])
            kept, others = (
                [self._values[code] for code in held[side].tolist()] for side in (is_kept, ~is_kept)
            )
            meeting_R = eligible_R & np.isin(self._codes_RT[:, best], held[is_kept])
            yield Fit((_plainly(self._terms[best], kept, others),), evidence_T[best], meeting_R)

    def _tally(self, rows: Array) -> _Tally:
        counts = np.bincount(self._codes_RT[rows].ravel(), minlength=len(self._values))
        codes_K = np.flatnonzero(counts > 0)
        edges = np.append(codes_K.searchsorted(self._starts_T), len(codes_K))
        return _Tally(
            len(rows), codes_K, counts[codes_K], edges[:-1], edges[1:] - edges[:-1], counts[self._starts_T]
        )

    def _unpacked_tally(self, packed_rows: bytes) -> _Tally:
        return self._tally(np.flatnonzero(np.unpackbits(np.frombuffer(packed_rows, np.uint8))))

    def _limit(self, users: Array, eligible_R: Array, costs_A: Array) -> Iterator[Fit]:
        lacking_A = np.isnan(self._signed_AR[:, users]).sum(1)
        # Few limits can hold for nearly all the users, since they must have the amount at all.
        if not len(tried := np.flatnonzero(lacking_A <= (1 - NEARLY_ALL) * len(users) + 1e-6)):
            return
        signed_AR, costs_A = self._signed_AR[tried], costs_A[tried]
        used, eligible = np.sort(signed_AR[:, users]), signed_AR.compress(eligible_R, 1)
        rows_A = np.isfinite(eligible).sum(1) + lacking_A[tried]
        # Any two columns have a gap, and a few odd rows lie beyond some limit on one of them.
        fewest_A = np.maximum(RECURS, SLIPS * eligible.shape[1] * self._is_a_gap_A[tried])
        for slips in {0, int(_SLIPS_PAST_A_LIMIT * len(users))}:
            least = used[:, slips, None]
            counts = ((used >= least).sum(1), len(users), (eligible >= least).sum(1), rows_A)
            evidence_A = dependence(*counts, NEARLY_ALL, costs_A) * ((eligible < least).sum(1) >= fewest_A)
            if evidence_A[best := int(evidence_A.argmax())]:
                inner, outer = least[best, 0], eligible[best][eligible[best] < least[best]].max()
                is_upper, term = divmod(int(tried[best]), len(self._measures))
                low, high = (float(-inner), float(-outer)) if is_upper else (float(outer), float(inner))
                limit = Condition(
                    self._measures[term],
                    "<" if is_upper else ">=",
                    (f"{roundest(low, high):f}",),
                    (low, high),
                )
                yield Fit((limit,), evidence_A[best], eligible_R & (signed_AR[best] >= inner))


def _categories(term: Term, rows: Sequence[Cells]) -> list[str]:
    texts = [value_key(row.text(term) or "") for row in rows]
    if term.kind != "first word":
        return texts
    counts = Counter(
        text
        for text, _ in {(text, row.values.get(term.fields[0])) for text, row in zip(texts, rows, strict=True)}
    )
    return [text if not text or (counts[text] >= RECURS and text != "none") else _RARE for text in texts]


def _plainly(term: Term, kept: list[str], others: list[str]) -> Condition:
    if term.kind == "en plural":
        return Condition(cell(term.fields[0]), "=" if kept == ["one"] else "!=", ("1",))
    return Condition(term, "!=", tuple(sorted(others))) if _RARE in kept else one_of(term, kept)


def roundest(low: float, high: float) -> Decimal:
    """Above `low` and at most `high`. People set a limit at 100, though the nearest price is 100.80."""
    powers = count(math.ceil(math.log10(max(abs(low), abs(high)))), -1)
    steps = (Decimal(digit).scaleb(power) for power in powers for digit in (5, 1))
    limits = (math.floor(Decimal(str(high)) / step) * step for step in steps)
    return next(limit for limit in limits if float(limit) > low).normalize()
