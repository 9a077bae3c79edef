"""Learning which phrases state which values.

Values start out as their own phrases. Each round then adds the n-grams that best explain values which
records hold and no words state so far. Counting only those keeps out phrases that merely go with a
value, and a longer phrase overrides one inside it ("average price" over "average").
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nlgtool.data.record import Pair, field_name
from nlgtool.grounding.audit import key_words
from nlgtool.grounding.evidence import MIN_COUNT, Array, Evidence
from nlgtool.grounding.lexicon import YES, Category, Lexicon
from nlgtool.grounding.matching import words_before
from nlgtool.text.words import BREAK, Words, contains, is_number, phrase_of

_MAX_ROUNDS = 14
_MIN_PRECISION = 0.5
_MIN_LIFT = 0.4  # How far from chance towards certainty a phrase must take us, at the least.


Meanings = dict[Words, tuple[Category, ...]]


class _Cue(NamedTuple):
    phrase: Words
    meaning: tuple[Category, ...]


def learn_phrases(pairs: Sequence[Pair], lexicon: Lexicon) -> None:
    """Fill in the phrases and negators of the lexicon's fields."""
    evidence = Evidence(pairs, lexicon)
    if not evidence.categories or not evidence.ngrams:
        return
    seeds = _own_phrases(evidence, lexicon)
    meanings = _flag_names(evidence, lexicon) | seeds
    _write(meanings, lexicon)
    evidence.reread(lexicon, range(len(pairs)))
    for number in range(_MAX_ROUNDS):
        while negators := _add_negators(evidence, lexicon, meanings):
            _update(evidence, lexicon, meanings, negators)
        # Early choices shape the later ones, so they are made one at a time.
        cues = list(_best_cues(evidence, lexicon, meanings, seeds, per_field=1 + number * number // 2))
        meanings.update(cues)
        _update(
            evidence,
            lexicon,
            meanings,
            [cue.phrase for cue in cues] + _share_with_synonyms(evidence, seeds, meanings),
        )
        if not cues:
            break
    for phrase in _unreliable(evidence, meanings) - set(seeds):
        del meanings[phrase]
    _write(meanings, lexicon)
    lexicon.ignored_phrases = sorted(" ".join(phrase) for phrase in _other_senses(evidence, seeds))


def _own_phrases(evidence: Evidence, lexicon: Lexicon) -> Meanings:
    """Values that texts often use as they stand. One that two fields share goes to the field it fits best."""
    total = len(evidence.pairs)
    best: dict[Words, tuple[int, Category]] = {}
    for name, value in evidence.categories:
        phrase, field = phrase_of(value), lexicon.fields[name]
        holders, users = evidence.holders((name, value)), evidence.pairs_with(phrase)
        both = len(np.intersect1d(holders, users, assume_unique=True))
        recall, otherwise = both / max(1, len(holders)), (len(users) - both) / max(1, total - len(holders))
        telling = not field.flag and not all(map(is_number, phrase)) and len(holders) < total
        if telling and recall >= max(0.2 if field.closed else 0.5, 2 * otherwise):
            best[phrase] = max(best.get(phrase, (0, ("", ""))), (both, (name, value)))
    return {phrase: (category,) for phrase, (_, category) in best.items()}


def _flag_names(evidence: Evidence, lexicon: Lexicon) -> Meanings:
    """A yes/no field's own name, such as "waterproof", says yes unless it is negated."""
    keys = {fact.key for record, _ in evidence.pairs for fact in record.facts}
    meanings: Meanings = {}
    for key in sorted(keys):
        field, phrase = lexicon.field(key), key_words(key)
        if (
            field.flag
            and (yes := field.key_for(YES[0])) in field.phrases
            and len(evidence.pairs_with(phrase))
        ):
            meanings[phrase] = ((field_name(key), yes),)
    return meanings


def _best_cues(
    evidence: Evidence, lexicon: Lexicon, meanings: Meanings, seeds: Meanings, per_field: int
) -> Iterator[_Cue]:
    chosen: list[_Cue] = []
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
            if len({id(evidence.pairs[pair][0]) for pair in pairs}) < MIN_COUNT:
                continue
            if _hides_a_value(evidence, cue, seeds):
                continue
            for category in cue.meaning:
                covered[category] |= pairs
            taken[name] += 1
            chosen.append(cue)
            yield cue


def _hides_a_value(evidence: Evidence, cue: _Cue, seeds: Meanings) -> bool:
    """Whether the phrase holds another field's value, with no sign that it means something else there."""
    for start, end in combinations(range(len(cue.phrase) + 1), 2):
        part = cue.phrase[start:end]
        if part in seeds and (category := seeds[part][0])[0] != cue.meaning[0][0]:
            usually = evidence.held_share(part, category)
            if usually < 0.3 or evidence.held_share(cue.phrase, category) > 0.75 * usually:
                return True
    return False


def _ranked_cues(evidence: Evidence, lexicon: Lexicon, flags: bool) -> Iterator[_Cue]:
    counts = evidence.counts(flags)
    fields = list(lexicon.fields.values())
    ngram, category, explained = counts.explains.row, counts.explains.col, counts.explains.data
    field = evidence.field_of[category]
    share = explained / counts.uses[ngram]
    # A phrase may state several values of a closed field ("cheap"), if each is well above chance.
    several = np.array([f.closed and not f.flag for f in fields])[field]
    surely = _lower_bound(explained, counts.uses[ngram])
    above_chance = (share >= 0.2) & (surely >= 2 * counts.unexplained[category] / len(evidence.pairs))
    kept = (np.array([f.flag for f in fields])[field] == flags) & (explained >= MIN_COUNT)
    kept &= (share >= _MIN_PRECISION) | (several & above_chance)
    if not kept.any():
        return
    ngram, category, explained, field = ngram[kept], category[kept], explained[kept], field[kept]
    _, first, group = np.unique(
        ngram.astype(np.int64) * len(fields) + field, return_index=True, return_inverse=True
    )
    ngram, field = ngram[first], field[first]
    hits, chance = np.bincount(group, explained), np.bincount(group, counts.unexplained[category])
    uses, among = counts.uses[ngram], counts.uses_with_field[ngram, field]
    lift = _lift(hits, uses, chance / len(evidence.pairs))
    # Texts may state a field whether or not records hold it, and then only its value tells.
    among_holders = _lift(hits, among, chance / counts.with_field[field])
    lift = np.maximum(lift, among_holders - 0.15) if flags else lift
    # A phrase must also tell its values from the field's others, or it is only a habit of one writer.
    prior = np.bincount(group, evidence.held_counts[category]) / counts.with_field[field]
    tells_apart = (hits / among >= (1 + prior) / 2) & (_lower_bound(hits, among, z=1.5) >= prior)
    lift = np.where(tells_apart | (prior > 0.9), lift, 0)
    score = hits * np.maximum(lift, 0) ** 2
    passing = np.flatnonzero((hits >= _MIN_PRECISION * uses) & (lift >= _MIN_LIFT))
    meanings = defaultdict(list)
    for index, member in zip(group.tolist(), category.tolist(), strict=True):
        meanings[index].append(evidence.categories[member])
    for index in passing[np.argsort(-score[passing], kind="stable")].tolist():
        yield _Cue(evidence.ngrams[ngram[index]], tuple(sorted(meanings[index])))


def _lift(hits: Array, trials: Array, chance: Array) -> Array:
    return np.asarray((_lower_bound(hits, trials) - chance) / np.maximum(1 - chance, 1e-9))


def _lower_bound(hits: Array | int, trials: Array | int, z: float = 2.5) -> Array:
    """The lower end of Wilson's interval for a proportion."""
    spread = z * np.sqrt(np.maximum(hits * (trials - hits) / trials, 0) + z * z / 4)
    return np.asarray((hits + z * z / 2 - spread) / (trials + z * z))


def _add_negators(evidence: Evidence, lexicon: Lexicon, meanings: Meanings) -> list[Words]:
    """For each flag, the word before its phrases that most surely means the other value."""
    flags = {name for name, field in lexicon.fields.items() if field.flag and len(field.phrases) > 1}
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    adjacent: Counter[str] = Counter()
    for pair, reading in evidence.readings.items() if flags else ():
        for match in reading.matches:
            if match.meaning and not match.negated and (name := match.meaning[0][0]) in flags:
                held = [value for field, value in evidence.readers[pair].categories if field == name]
                before, field = words_before(reading.words, match.start, 0), lexicon.fields[name]
                if (
                    len(held) == 1
                    and held[0] in list(field.phrases)[:2]
                    and set(before).isdisjoint(field.negators)
                ):
                    seen[name].update(set(before))
                    wrong[name].update(set(before) if held[0] != match.meaning[0][1] else ())
                    adjacent.update(before[-1:])
    added: list[Words] = []
    for name in sorted(wrong):
        bounds = {word: float(_lower_bound(count, seen[name][word])) for word, count in wrong[name].items()}
        sure = [word for word, bound in bounds.items() if bound >= 0.5 and not is_number(word)]
        if sure:
            # Words that come with the negator are just as sure, so of those take the one next to the phrase.
            surest = max(bounds[word] for word in sure)
            word = max((adjacent[word], word) for word in sure if bounds[word] >= surest - 0.05)[1]
            lexicon.fields[name].negators = [*lexicon.fields[name].negators, word]
            for phrase in [p for p, meaning in meanings.items() if word in p and meaning[0][0] == name]:
                del meanings[phrase]
            added.append((word,))
    return added


def _share_with_synonyms(evidence: Evidence, seeds: Meanings, meanings: Meanings) -> list[Words]:
    """Values that share most of their paraphrases, as "cheap" and "under $20" may, can state each other."""
    paraphrases: dict[Category, set[Words]] = defaultdict(set)
    alike: dict[Category, set[Category]] = defaultdict(set)
    for phrase, meaning in meanings.items():
        for category in () if phrase in seeds else meaning:
            paraphrases[category].add(phrase)
            alike[category].update(set(meaning) - {category})

    def also_states(phrase: Words, own: Category, other: Category) -> bool:
        fewer = min(len(paraphrases[own]), len(paraphrases[other]))
        if len(paraphrases[own] & paraphrases[other]) < max(3, 0.4 * fewer):
            return False
        return evidence.held_share(phrase, other) >= 0.05

    changed = []
    for phrase, (own, *others) in meanings.items():
        if not others and (
            synonyms := sorted(other for other in alike[own] if also_states(phrase, own, other))
        ):
            meanings[phrase] = (own, *synonyms)
            changed.append(phrase)
    return changed


def _other_senses(evidence: Evidence, seeds: Meanings) -> set[Words]:
    """Where a value is also an everyday word, the two-word phrases in which it is only that."""
    uses: dict[Words, list[tuple[set[Words], bool]]] = defaultdict(list)
    for reading in evidence.readings.values():
        wrong = {claim.start for claim in reading.claims}
        for start, end, *_ in reading.matches:
            if (phrase := reading.words[start:end]) in seeds:
                around = {reading.words[max(0, start - 1) : end], reading.words[start : end + 1]} - {phrase}
                uses[phrase].append(({words for words in around if BREAK not in words}, start in wrong))
    senses: set[Words] = set()
    for found in uses.values():
        seen = Counter(words for around, _ in found for words in around)
        misused = Counter(words for around, is_wrong in found if is_wrong for words in around)
        other = {words for words, count in misused.items() if _lower_bound(count, seen[words]) >= 0.65}
        rest = [is_wrong for around, is_wrong in found if other.isdisjoint(around)]
        if len(rest) >= 0.25 * len(found) and sum(rest) <= 0.25 * len(rest):
            senses |= other
    return senses


def _unreliable(evidence: Evidence, meanings: Meanings) -> set[Words]:
    """Phrases that are mostly wrong now that longer ones have taken their good uses, or that have no word
    which belongs to their field, and so merely go with it."""
    balance: Counter[Words] = Counter()
    uses: Counter[str] = Counter()
    uses_near: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in evidence.readings.values():
        wrong = {claim.start for claim in reading.claims if claim.meaning}
        uses.update(reading.words)
        for start, end, _, meaning, _ in reading.matches:
            balance[reading.words[start:end]] += -1 if start in wrong else 1
            if meaning:
                uses_near[meaning[0][0]].update(reading.words[max(0, start - 1) : end + 1])
    return {
        phrase
        for phrase, ((name, _), *_) in meanings.items()
        if balance[phrase] <= 0 or all(uses_near[name][word] < 0.25 * uses[word] for word in phrase)
    }


def _update(evidence: Evidence, lexicon: Lexicon, meanings: Meanings, changed: list[Words]) -> None:
    if changed:
        _write(meanings, lexicon)
        evidence.reread(lexicon, np.unique(np.concatenate(list(map(evidence.pairs_with, changed)))).tolist())


def _write(meanings: Meanings, lexicon: Lexicon) -> None:
    for field in lexicon.fields.values():
        field.phrases = {value: [] for value in field.phrases}
    for phrase, meaning in meanings.items():
        for name, value in meaning:
            lexicon.fields[name].phrases[value].append(" ".join(phrase))
