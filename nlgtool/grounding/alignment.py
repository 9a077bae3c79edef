"""Aligning a text with its record: which words state which slot."""

import math
from collections import defaultdict
from collections.abc import Sequence

from nlgtool.data.record import SUBJECT, Pair
from nlgtool.grounding.compiled import CompiledLexicon, key_words
from nlgtool.grounding.indexed import IndexedRecord, index_each
from nlgtool.grounding.matching import Match
from nlgtool.grounding.reading import Mention, Reading, UnsupportedClaim, surroundings
from nlgtool.text.words import BREAK, Words, contains, is_number, words_of
from nlgtool.thresholds import HALF

# Two different phrases for one fact with at most this many words between are one mention.
_SAME_STATEMENT = 2
# The odds that a value which several slots have states a given one.
_HEADING_ODDS, _UNSEEN_HABIT, _REPEATED, _REPEATED_UNUSUALLY = 2.0, 0.01, 0.5, 0.000125


def align_all(pairs: Sequence[Pair], compiled: CompiledLexicon, in_part: bool = True) -> list[Reading]:
    return [align(indexed, text, in_part) for indexed, text in index_each(pairs, compiled)]


def align(indexed: IndexedRecord, text: str, in_part: bool = True) -> Reading:
    """With `in_part`, most of a value's words state it too."""
    words = words_of(plain := indexed.plain(text))
    matches = list(indexed.compiled.matcher.matches(words, indexed.by_first_word, indexed.own_phrases))
    reading = Reading(indexed, text, plain, words, matches, [], [], set(), [], [])
    if indexed.codes and text != text.lower():  # The state IN is not the word "in".
        codes = (one for one in matches if one.own and one.own[0] in indexed.codes)
        words_alike = [one for one in codes if not reading.written[one.start].isupper()]
        matches[:] = [one for one in matches if one not in words_alike]
    if indexed.is_row and indexed.compiled.has_constants:
        matches[:] = _without_constants(indexed, words, matches)
    _assign(indexed, reading, _supported(indexed, reading))
    if in_part and len(reading.stated) < len(indexed.slots):
        _find_parts(indexed, reading)
    _add_strays(indexed, reading)
    reading.mentions.sort()
    return reading


def _supported(indexed: IndexedRecord, reading: Reading) -> list[tuple[Match, Sequence[int]]]:
    """The matches with the slots that each may state. The reading gets the others, and the loose words."""
    supported, taken, in_names = [], set[int](), set[int]()
    for start, end, own, _, _ in reading.matches:
        if own and indexed.fields[own[0]].names:
            in_names.update(range(start, end))
    for match in reading.matches:
        start, end, own, meaning, _ = match
        if not own and in_names and not in_names.isdisjoint(range(start, end)):
            continue
        if slots := _slots_for(indexed, match) if meaning else own:
            supported.append((match, slots))
        elif meaning:
            if _is_part_of_a_value(indexed, reading.words[start:end]):
                continue
            reading.unsupported.append(UnsupportedClaim(start, end, meaning))
        taken.update(range(start, end))
    reading.loose = [place for place in range(len(reading.words)) if place not in taken]
    return supported


def _add_strays(indexed: IndexedRecord, reading: Reading) -> None:
    words, claims = reading.words, reading.unsupported
    foreign = [
        place for place in reading.loose if words[place] not in indexed.words and words[place] != BREAK
    ]
    if not (strays := [place for place in foreign if _strays(indexed, reading, place)]):
        return
    # Beside an unknown name, a known value with a capital is a part of that name.
    unknown = {place for place in strays if reading.has_inner_capital(place)} if claims else set()
    for index, (start, end, _) in enumerate(claims):
        if not unknown.isdisjoint((start - 1, end)) and reading.has_inner_capital(start):
            claims[index] = UnsupportedClaim(start, end)
    claims += [UnsupportedClaim(place, place + 1) for place in strays]
    claims.sort()


def _without_constants(indexed: IndexedRecord, words: Words, matches: list[Match]) -> list[Match]:
    """The 5 of "out of 5" is not the record's own 5, unless that is owed and stands nowhere else."""
    single = (one for one in matches if one.own and one.end == one.start + 1)
    constants = [
        one for one in single if is_number(words[one.start]) and _is_wording(indexed, words, one.start)
    ]
    if not constants:
        return matches
    elsewhere = {slot for one in matches if one not in constants for slot in one.own}
    owed = set(indexed.required).difference(elsewhere)
    return [one for one in matches if one not in constants or owed.intersection(one.own)]


def _is_wording(indexed: IndexedRecord, words: Words, place: int) -> bool:
    return indexed.compiled.is_usual(words, place, set())


def _slots_for(indexed: IndexedRecord, match: Match) -> Sequence[int]:
    meant = [slot for category in match.meaning for slot in indexed.categories.get(category, ())]
    return list(dict.fromkeys((*meant, *match.own)))


def _is_part_of_a_value(indexed: IndexedRecord, phrase: Words) -> bool:
    """Part of a name does not count: "Silver Star" does not say that a thing is silver."""
    return phrase[0] in indexed.words and any(
        contains(value, phrase) and (slot.field == SUBJECT or not field.names) and not field.flag
        for value, field, slot in zip(indexed.phrases, indexed.fields, indexed.slots, strict=True)
    )


def _assign(indexed: IndexedRecord, reading: Reading, supported: list[tuple[Match, Sequence[int]]]) -> None:
    """Give each match one of the slots that it may state, settling the unambiguous ones first."""
    words, used = reading.words, dict[int, Match]()
    for match, slots in sorted(supported, key=lambda entry: len(entry[1]) > 1):
        phrase = words[match.start : match.end]
        slot = slots[0] if len(slots) == 1 else _likeliest(indexed, reading, match, slots, used)
        mention = Mention(match.start, match.end, slot, slot in match.own)
        if (earlier := used.get(slot)) and (
            words[earlier.start : earlier.end] == phrase or _gap(earlier, match) > _SAME_STATEMENT
        ):
            reading.repeated.append(mention)
        used[slot] = match
        reading.mentions.append(mention)
        for other in slots:
            if (other == slot or _can_share(indexed, other)) and (other, phrase) not in indexed.fragments:
                reading.stated.add(other)


def _likeliest(
    indexed: IndexedRecord, reading: Reading, match: Match, slots: Sequence[int], used: dict[int, Match]
) -> int:
    unused = [slot for slot in slots if slot not in used]
    if match.meaning or not indexed.is_row:
        nearest = min(used.keys() & slots, key=lambda slot: _gap(used[slot], match), default=slots[0])
        # "not used for business" may be two phrases, but is one statement.
        goes_on = nearest in used and not match.own and _gap(used[nearest], match) <= _SAME_STATEMENT
        return unused[0] if unused and not (goes_on and indexed.fields[nearest].flag) else nearest
    around, words = surroundings(reading, match.start, match.end), reading.words

    def fit(slot: int) -> float:
        field = indexed.fields[slot]
        is_wanted = slot in unused or field.most_mentions > 1
        odds = [field.habits.get(thing, 0) + _UNSEEN_HABIT for thing in around]
        odds += (_heading_odds(words, match, key_words(indexed.fact_of(slot).key)),)
        return math.prod(odds) * (1 if slot in unused else _REPEATED if is_wanted else _REPEATED_UNUSUALLY)

    return max(slots, key=fit)


def _can_share(indexed: IndexedRecord, slot: int) -> bool:
    """One name may fill two fields, but one "red" is not both lid and handle, nor one 3 two numbers.

    It is if the texts have wording for their being equal, such as "all red".
    """
    if indexed.slots[slot].field in indexed.compiled.compared_fields:
        return True
    return not _is_category(indexed, slot) and not (indexed.is_row and indexed.fields[slot].is_numeric)


def _is_category(indexed: IndexedRecord, slot: int) -> bool:
    """A triple's object is a thing, however few values its predicate has."""
    return indexed.fields[slot].closed and not indexed.fact_of(slot).subject


def _find_parts(indexed: IndexedRecord, reading: Reading) -> None:
    """Values of which half or more of the telling words stand somewhere, as in a shortened name."""
    words, common = reading.words, indexed.compiled.common_words
    places: dict[str, list[int]] = defaultdict(list)
    for place in reading.loose if indexed.compiled.lexicon.complete else range(len(words)):
        places[indexed.uninflected(words[place])].append(place)
    used = places.keys() - common - {BREAK}
    for slot, phrase in enumerate(indexed.phrases):
        if slot in reading.stated:
            continue
        if not phrase and indexed.slots[slot].value and indexed.forms[slot][0].text in reading.text:
            reading.stated.add(slot)
        if used.isdisjoint(phrase):
            continue
        field, telling = indexed.fields[slot], set(phrase) - common - {BREAK}
        found = telling & used
        if field.flag or (field.is_list and len(found) < len(telling)):
            continue
        if indexed.is_row and field.kinds == ["date"] and len(found) < len(telling):
            continue
        share = len(found) / len(telling)
        if share > HALF or (share == HALF and not field.names and not _is_category(indexed, slot)):
            reading.stated.add(slot)
            reading.mentions += (Mention(at, at + 1, slot, False) for word in found for at in places[word])


def _strays(indexed: IndexedRecord, reading: Reading, place: int) -> bool:
    compiled, word = indexed.compiled, reading.words[place]
    if is_number(word):
        return not _is_wording(indexed, reading.words, place)
    if reading.has_inner_capital(place):
        is_wording = word in compiled.capitals
    else:
        is_wording = (word,) in compiled.wording or compiled.lexicon.wording is None
    return not is_wording and indexed.uninflected(word) not in indexed.words


def _heading_odds(words: Words, match: Match, heading: Words) -> float:
    """With too few texts for habits, "50 grams" or "a width of 50" still shows which column is meant."""
    if words[match.end : match.end + len(heading)] == heading:
        return _HEADING_ODDS**2
    return (
        _HEADING_ODDS if contains(words[max(0, match.start - len(heading) - 1) : match.start], heading) else 1
    )


def _gap(first: Match, second: Match) -> int:
    return max(second.start - first.end, first.start - second.end)
