"""Choosing the n-grams that best explain the values which no words state so far."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nlgtool.grounding.dependence import CAUTION, dependence, lift
from nlgtool.grounding.evidence import Evidence, Meanings
from nlgtool.grounding.lexicon import Category, Lexicon
from nlgtool.text.words import Words, contains
from nlgtool.thresholds import HALF, NEARLY_ALL, RECURS

_STRENGTH = 0.4  # How far from chance towards certainty a phrase must take us, at the least.
_SOME_USES = 0.2
_HANDICAP = 0.15


class Cue(NamedTuple):
    phrase: Words
    meaning: tuple[Category, ...]


def best_cues(
    evidence: Evidence, lexicon: Lexicon, meanings: Meanings, seeds: Meanings, per_field: int
) -> Iterator[Cue]:
    chosen: list[Cue] = []
    for flags in sorted({field.flag for field in lexicon.fields.values()}):
        taken: Counter[str] = Counter()
        covered: dict[Category, set[int]] = defaultdict(set)
        for cue in _ranked_cues(evidence, lexicon, flags):
            name = cue.meaning[0][0]
            if taken[name] >= per_field or cue.phrase in meanings:
                continue
            if any(contains(cue.phrase, other) or contains(other, cue.phrase) for other, _ in chosen):
                continue
            pairs = set(evidence.pairs_with(cue.phrase).tolist())
            if len(pairs & covered[cue.meaning[0]]) > 0.2 * len(pairs):
                continue  # It may be explaining the same texts as a better one.
            if len({id(evidence.pairs[pair][0]) for pair in pairs}) < RECURS:
                continue
            if _hides_a_value(evidence, cue, seeds):
                continue
            for category in cue.meaning:
                covered[category] |= pairs
            taken[name] += 1
            chosen.append(cue)
            yield cue


def _hides_a_value(evidence: Evidence, cue: Cue, seeds: Meanings) -> bool:
    """Whether the phrase holds another field's value, with no sign that it means something else there."""
    for start, end in combinations(range(len(cue.phrase) + 1), 2):
        part = cue.phrase[start:end]
        if part in seeds and (category := seeds[part][0])[0] != cue.meaning[0][0]:
            usually = evidence.held_share(part, category)
            if usually < 0.3 or evidence.held_share(cue.phrase, category) > 0.75 * usually:
                return True
    return False


def _ranked_cues(evidence: Evidence, lexicon: Lexicon, flags: bool) -> Iterator[Cue]:
    counts = evidence.counts(flags)
    fields = list(lexicon.fields.values())
    if not counts.explains.nnz:
        return
    ngram, category, explained = counts.explains.row, counts.explains.col, counts.explains.data
    field = evidence.field_of[category]
    is_overstated = np.array([name in evidence.overstated for name in lexicon.fields])
    totals = np.where(is_overstated, counts.with_field, len(evidence.pairs))
    telling = np.where(is_overstated[field], counts.uses_with_field[ngram, field], counts.uses[ngram])
    share = explained / telling
    # A phrase may state several values of a closed field ("big"), if each is well above chance.
    several = np.array([f.closed and not f.flag for f in fields])[field]
    chosen, above_chance = np.flatnonzero(several & (share >= _SOME_USES)), np.zeros(len(share), bool)
    some = (explained[chosen], telling[chosen], counts.unexplained[category][chosen], totals[field][chosen])
    twice = some[2] / np.maximum(1, some[3] - some[2])  # The strength of twice the chance.
    above_chance[chosen] = dependence(*some, twice, -np.log(some[3]), CAUTION) > 0
    kept = (np.array([f.flag for f in fields])[field] == flags) & (explained >= RECURS)
    kept &= ((share > HALF) if flags else (share >= HALF)) | above_chance
    if not kept.any():
        return
    ngram, category, explained, field = ngram[kept], category[kept], explained[kept], field[kept]
    _, first, group = np.unique(
        ngram.astype(np.int64) * len(fields) + field, return_index=True, return_inverse=True
    )
    ngram, field = ngram[first], field[first]
    hits, chance = np.bincount(group, explained), np.bincount(group, counts.unexplained[category])
    uses, among = telling[kept][first], counts.uses_with_field[ngram, field]
    strength = lift(hits, uses, chance / totals[field])
    depends, holders = (
        dependence(hits, uses, chance, totals[field], _STRENGTH, 0, CAUTION),
        counts.with_field[field],
    )
    if flags:  # Texts may state a field whether or not records hold it, and then only its value tells.
        strength = np.maximum(strength, lift(hits, among, chance / holders) - _HANDICAP)
        depends += dependence(hits, among, chance, holders, _STRENGTH + _HANDICAP, 0, CAUTION)
    # A phrase must also tell its values from the field's others, or it is only a habit of one writer.
    held = np.bincount(group, evidence.held_counts[category])
    counted, is_known = (hits, among, held, holders), -np.log(holders)  # That it goes with the field.
    tells_apart = (dependence(*counted, HALF, is_known) > 0) & (
        dependence(*counted, 0, is_known, CAUTION - 1) > 0
    )
    tells_apart |= held > NEARLY_ALL * holders
    score = hits * np.maximum(strength, 0) ** 2
    passing = np.flatnonzero((hits >= HALF * uses) & (depends > 0) & tells_apart)
    meanings = defaultdict(list)
    for index, member in zip(group.tolist(), category.tolist(), strict=True):
        meanings[index].append(evidence.categories[member])
    for index in passing[np.argsort(-score[passing], kind="stable")].tolist():
        yield Cue(evidence.ngrams[ngram[index]], tuple(sorted(meanings[index])))
