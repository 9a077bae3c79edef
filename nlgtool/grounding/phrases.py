"""Learning which phrases state which values.

Values start out as their own phrases. Each round then adds the n-grams that best explain values which
records hold and no words state so far. Counting only those keeps out phrases that merely go with a
value, and a longer phrase overrides one inside it ("light blue" over "light").
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from nlgtool.data.record import Pair, field_name
from nlgtool.grounding.candidates import best_cues
from nlgtool.grounding.compiled import key_words
from nlgtool.grounding.conditions import YES
from nlgtool.grounding.dependence import CAUTION, dependence
from nlgtool.grounding.evidence import Evidence, Meanings
from nlgtool.grounding.lexicon import Category, Lexicon, as_phrases
from nlgtool.grounding.negators import add_negators
from nlgtool.grounding.terms import value_key
from nlgtool.text.words import BREAK, Words, contains, is_number, phrase_of, words_of
from nlgtool.thresholds import HALF, RECURS, SLIPS, USUAL

_MAX_ROUNDS = 14
_CONSTANT_ODDS = 9  # Writers may take a field with one value for granted, so its phrases need these odds.
_LEAST_RECALL = 0.2


def with_phrases(pairs: Sequence[Pair], lexicon: Lexicon) -> Lexicon:
    """With the phrases and negators of its fields."""
    lexicon = replace(lexicon, fields={name: replace(field) for name, field in lexicon.fields.items()})
    evidence = Evidence(pairs, lexicon)
    if not evidence.categories or not evidence.ngrams:
        return lexicon
    flag_names = _flag_names(evidence, lexicon)
    evidence.overstated = set(_overstated(evidence, lexicon, flag_names))
    seeds = _own_phrases(evidence, lexicon)
    meanings = flag_names | seeds
    _write(meanings, lexicon)
    evidence.reread(lexicon, range(len(pairs)))
    for number in range(_MAX_ROUNDS):
        while negators := add_negators(evidence, lexicon, meanings):
            _update(evidence, lexicon, meanings, negators)
        # Early choices shape the later ones, so they are made one at a time.
        cues = list(best_cues(evidence, lexicon, meanings, seeds, per_field=1 + number * number // 2))
        meanings.update(cues)
        shared = _share_with_synonyms(evidence, seeds, meanings)
        _update(evidence, lexicon, meanings, [cue.phrase for cue in cues] + shared)
        if not cues:
            break
    doubtful = _unreliable(evidence, lexicon, meanings) | _of_elusive_values(evidence, lexicon, meanings)
    doubtful.update(_right_by_chance(evidence, meanings))
    for phrase in doubtful - set(seeds):
        del meanings[phrase]
    meanings |= dict(_inflected_values(evidence, meanings))
    meanings |= dict(_companions(evidence, meanings))
    _write(meanings, lexicon)
    _lend_to_third_values(pairs, lexicon)
    return replace(lexicon, ignored_phrases=sorted(" ".join(one) for one in _other_senses(evidence, seeds)))


def _inflected_values(evidence: Evidence, meanings: Meanings) -> Iterator[tuple[Words, tuple[Category, ...]]]:
    """A usual form of a value, as "warmly" is of "warm". It states its value already, so no round finds it,
    but it would be taught as wording where texts state the field although records lack it."""
    uses: Counter[tuple[str, Category]] = Counter()
    for reading in (reading for reading in evidence.readings.values() if reading.indexed.is_row):
        indexed = reading.indexed
        for start, _, slot, _ in reading.mentions:
            field, word = indexed.fields[slot], reading.words[start]
            is_inflected = start in reading.loose and word not in indexed.value_words
            if is_inflected and indexed.slots[slot].field in evidence.overstated:
                uses[word, (indexed.slots[slot].field, field.key_for(indexed.slots[slot].value))] += 1
    for (word, category), count in uses.items():
        is_new = (word,) not in meanings and category in evidence.category_ids
        if is_new and count >= max(USUAL, _LEAST_RECALL * len(evidence.holders(category))):
            alike = (other for other in evidence.categories if other[0] == category[0] and other != category)
            yield (
                (word,),
                (category, *(one for one in alike if evidence.held_share((word,), one) >= _LEAST_RECALL)),
            )


def _companions(evidence: Evidence, meanings: Meanings) -> Iterator[tuple[Words, tuple[Category, ...]]]:
    """A usual word of one value's texts alone, as "her" is. Most have "she" too, so no round finds it."""
    needed: Counter[tuple[str, Category]] = Counter()
    for reading in (reading for reading in evidence.readings.values() if reading.indexed.is_row):
        for category, (slot, *_) in reading.indexed.categories.items():
            if reading.indexed.fields[slot].flag and slot not in reading.stated:
                needed.update({(reading.words[place], category) for place in reading.loose})
    stated = {category for meaning in meanings.values() for category in meaning}
    for (word, category), count in needed.items():
        if count >= RECURS and category in stated and (word,) not in meanings:
            users, holders = evidence.pairs_with((word,)), evidence.holders(category)
            counts = (np.isin(users, holders).sum(), len(users), len(holders), len(evidence.pairs))
            if len(users) >= _LEAST_RECALL * len(holders) and dependence(*counts, strength=1):
                yield (word,), (category,)


def _lend_to_third_values(pairs: Sequence[Pair], lexicon: Lexicon) -> None:
    """A rare third value of a yes/no field, such as "unknown", is stated with the field's own words."""
    for name, field in lexicon.fields.items():
        answers = list(field.phrases.values())[:2]
        for value in list(field.phrases)[2:] if field.negators else ():
            lent = list(dict.fromkeys(phrase for own in answers for phrase in own))
            texts = (
                words_of(text)
                for r, text in pairs
                if any((s.field, value_key(s.value)) == (name, value) for s in r.slots())
            )
            if fmean(any(contains(words, phrase) for phrase in as_phrases(lent)) for words in texts) >= 0.7:
                field.phrases[value] = lent


def _overstated(evidence: Evidence, lexicon: Lexicon, flag_names: Meanings) -> Iterator[str]:
    """Closed fields whose values stand nearly as often in the texts of records that lack them."""
    for name, field in lexicon.fields.items():
        if field.closed and len(field.phrases) > 1 and field.held < 1:
            named = [phrase for phrase, meaning in flag_names.items() if meaning[0][0] == name]
            used, held = np.zeros(len(evidence.pairs), bool), evidence.have_field(name)
            for phrase in named if field.flag else as_phrases(field.phrases):
                if all(map(is_number, phrase)):
                    continue
                for pair in evidence.pairs_with(phrase).tolist():
                    # It may be there as a part of a name.
                    used[pair] |= held[pair] or not evidence.indexes[pair].value_words.issuperset(phrase)
            if not held.all() and used[~held].mean() > (1 - _LEAST_RECALL) * used[held].mean() > 0:
                yield name


def _own_phrases(evidence: Evidence, lexicon: Lexicon) -> Meanings:
    """Values that texts often use as they stand. One that two fields share goes to the field it fits best."""
    total = len(evidence.pairs)
    best: dict[Words, tuple[int, Category]] = {}
    for name, value in evidence.categories:
        phrase, field = phrase_of(value), lexicon.fields[name]
        holders, users = evidence.holders((name, value)), evidence.pairs_with(phrase)
        both = len(np.intersect1d(holders, users, assume_unique=True))
        recall = both / max(1, len(holders))
        is_evidence = evidence.have_field(name) if name in evidence.overstated else np.ones(total, bool)
        otherwise = (is_evidence[users].sum() - both) / max(1, is_evidence.sum() - len(holders))
        telling = not field.flag and not all(map(is_number, phrase)) and len(holders) < total
        if telling and recall >= max(0.2 if field.closed else 0.5, 2 * otherwise):
            best[phrase] = max(best.get(phrase, (0, ("", ""))), (both, (name, value)))
    return {phrase: (category,) for phrase, (_, category) in best.items()}


def _flag_names(evidence: Evidence, lexicon: Lexicon) -> Meanings:
    """A yes/no field's own name, such as "waterproof", says yes unless it is negated."""
    keys = {fact.key for record, _ in evidence.pairs for fact in record.facts}
    meanings: Meanings = {}
    for key in sorted(key for key in keys if field_name(key) in lexicon.fields):
        field, phrase = lexicon.field(key), key_words(key)
        if (
            field.flag
            and (yes := field.key_for(YES[0])) in field.phrases
            and len(evidence.pairs_with(phrase))
        ):
            meanings[phrase] = ((field_name(key), yes),)
    return meanings


def _share_with_synonyms(evidence: Evidence, seeds: Meanings, meanings: Meanings) -> list[Words]:
    """Values that share most of their paraphrases, as "large" and "XL" may, can state each other."""
    paraphrases: dict[Category, set[Words]] = defaultdict(set)
    alike: dict[Category, set[Category]] = defaultdict(set)
    for phrase, meaning in meanings.items():
        if phrase not in seeds:
            for category in meaning:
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
        wrong = evidence.wrong_places(reading)
        for start, end, *_ in reading.matches:
            beside = (place for place in (start - 1, end) if 0 <= place < len(reading.words))
            if (phrase := reading.words[start:end]) in seeds and not any(
                map(reading.has_inner_capital, beside)
            ):
                around = {reading.words[max(0, start - 1) : end], reading.words[start : end + 1]} - {phrase}
                uses[phrase].append(({words for words in around if BREAK not in words}, start in wrong))
    senses: set[Words] = set()
    for found in uses.values():
        seen = Counter(words for around, _ in found for words in around)
        misused = Counter(words for around, is_wrong in found if is_wrong for words in around)
        counts = (
            list(misused.values()),
            [seen[words] for words in misused],
            sum(one[1] for one in found),
            len(found),
        )
        other = set(compress(misused, dependence(*counts, HALF, caution=CAUTION)))
        rest = [is_wrong for around, is_wrong in found if other.isdisjoint(around)]
        if len(rest) >= 0.25 * len(found) and sum(rest) <= 0.25 * len(rest):
            senses |= other
    return senses


def _unreliable(evidence: Evidence, lexicon: Lexicon, meanings: Meanings) -> set[Words]:
    """Phrases that are mostly wrong now that longer ones have taken their good uses, or that have no word
    which belongs to their field, and so merely go with it."""
    constants = {name for name, field in lexicon.fields.items() if field.closed and len(field.phrases) == 1}
    balance: Counter[Words] = Counter()
    uses: Counter[str] = Counter()
    uses_near: dict[str, Counter[str]] = defaultdict(Counter)
    for reading in evidence.readings.values():
        wrong = evidence.wrong_places(reading)
        uses.update(reading.words)
        for start, end, _, meaning, _ in reading.matches:
            odds = _CONSTANT_ODDS if meaning and meaning[0][0] in constants else 1
            balance[reading.words[start:end]] += -odds if start in wrong else 1
            if meaning:
                uses_near[meaning[0][0]].update(reading.words[max(0, start - 1) : end + 1])
    return {
        phrase
        for phrase, ((name, _), *_) in meanings.items()
        if balance[phrase] <= 0 or all(uses_near[name][word] < 0.25 * uses[word] for word in phrase)
    }


def _right_by_chance(evidence: Evidence, meanings: Meanings) -> Iterator[Words]:
    """Where texts are silent about one of two values, any common word seems to explain it half the time."""
    uses, misuses = Counter[Words](), Counter[Words]()
    for reading in evidence.readings.values():
        wrong = evidence.wrong_places(reading)
        uses.update(reading.words[one.start : one.end] for one in reading.matches)
        misuses.update(reading.words[one.start : one.end] for one in reading.matches if one.start in wrong)
    for phrase in (phrase for phrase in meanings if misuses[phrase] >= SLIPS * len(evidence.pairs)):
        holders = sum(len(evidence.holders(category)) for category in meanings[phrase])
        if not dependence(uses[phrase] - misuses[phrase], uses[phrase], holders, len(evidence.pairs), 0):
            yield phrase


def _of_elusive_values(evidence: Evidence, lexicon: Lexicon, meanings: Meanings) -> set[Words]:
    """Where few texts state a value, its phrases merely go with it. A slot with no value, as in a question,
    is checked only if its phrases cover most ways to put it."""
    elusive = set()
    for category in {category for meaning in meanings.values() for category in meaning}:
        readings = [evidence.readings[pair] for pair in evidence.holders(category).tolist()]
        found = sum(any(category in match.meaning for match in reading.matches) for reading in readings)
        is_open = not lexicon.fields[category[0]].closed and all(one.indexed.is_row for one in readings)
        needed = 1 - _LEAST_RECALL if not category[1] else HALF if is_open else _LEAST_RECALL
        if found < needed * len(readings):
            elusive.add(category)
    return {phrase for phrase, meaning in meanings.items() if elusive.issuperset(meaning)}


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
