"""Learning a lexicon from records and their texts, with no knowledge of the domain."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from nlgtool.data.record import Pair, Record
from nlgtool.grounding.audit import Auditor, has_inner_capital, readers_for
from nlgtool.grounding.lexicon import Field, Lexicon, value_key
from nlgtool.grounding.steering import steering_fields
from nlgtool.text.words import BREAK, contains, is_number, phrase_of, words_of, written_words

MAX_CHARACTERS = 5_000_000  # Of text. A larger corpus is sampled, so that learning takes bounded time.
_USUAL_COUNT = 5  # Texts that a value needs before its phrases can be learned.
_MANY_VALUES = 12
_NEARLY_ALL = 0.9


def learn_lexicon(records: Sequence[Record]) -> Lexicon:
    from nlgtool.grounding.phrases import learn_phrases  # SciPy is slow to import.

    pairs = sample_pairs(records)
    lexicon = Lexicon(fields=_profile_fields(pairs), common_words=_common_words(pairs))
    steering = {name: lexicon.fields[name] for name in steering_fields(pairs, lexicon)}
    # For now they have no values, so that no phrases are sought for them.
    lexicon.fields |= {name: Field(closed=True, flag=True) for name in steering}
    lexicon.complete = _stated_shares(pairs, lexicon)[1] >= 0.5
    lexicon.full_stops = sum(words_of(text)[-1:] == (BREAK,) for _, text in pairs) >= _NEARLY_ALL * len(pairs)
    learn_phrases(pairs, lexicon)
    _decide_required(pairs, lexicon)
    lexicon.fields |= {name: replace(field, flag=True, stated=1.0) for name, field in steering.items()}
    _classify_words(pairs, lexicon)
    lexicon.implied_words = _implied_words(pairs, lexicon)
    return lexicon


def sample_pairs(records: Sequence[Record], characters: int = MAX_CHARACTERS) -> list[Pair]:
    pairs = [(record, text) for record in records for text in record.references]
    size = len(pairs) * characters // max(1, sum(len(text) for _, text in pairs))
    if size >= len(pairs):
        return pairs
    return [pairs[index] for index in sorted(random.Random(0).sample(range(len(pairs)), size))]


def _profile_fields(pairs: Sequence[Pair]) -> dict[str, Field]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    verbatim: dict[str, Counter[str]] = defaultdict(Counter)
    holders: Counter[str] = Counter()
    for record, text in pairs:
        words = words_of(text)
        holders.update({slot.field for slot in record.slots()})
        for field, value, _ in record.slots():
            key = value_key(value)
            counts[field][key] += 1
            verbatim[field][key] += contains(words, phrase_of(value))
    return {
        name: _profile(counts[name], verbatim[name], holders[name] / len(pairs)) for name in sorted(counts)
    }


def _profile(counts: Counter[str], verbatim: Counter[str], held: float) -> Field:
    usual = [value for value, count in counts.most_common() if count >= _USUAL_COUNT]
    # "Unknown" or an empty slot is a value of its own kind, even in a field of names.
    reworded = {value for value in usual if verbatim[value] < 0.1 * counts[value]}
    others = sum(count for value, count in counts.items() if value not in reworded)
    names = len(counts) > _MANY_VALUES and verbatim.total() >= _NEARLY_ALL * others > counts.total() / 2
    closed = (
        sum(counts[value] for value in usual[:_MANY_VALUES]) >= _NEARLY_ALL * counts.total() and not names
    )
    flag = closed and len(usual) <= 4 and verbatim.total() < 0.2 * counts.total()
    phrases: dict[str, list[str]] = {value: [] for value in usual if value in reworded or not names}
    return Field(held=round(held, 3), names=names, closed=closed, flag=flag, phrases=phrases)


def _common_words(pairs: Sequence[Pair]) -> list[str]:
    """Words that many texts use although their records do not."""
    counts: Counter[str] = Counter()
    for record, text in pairs:
        counts.update(set(words_of(text)).difference(*(phrase_of(slot.value) for slot in record.slots())))
    enough = max(3, 0.05 * len(pairs))
    return sorted(word for word, count in counts.items() if count >= enough and word != BREAK)


def _stated_shares(pairs: Sequence[Pair], lexicon: Lexicon) -> tuple[dict[str, tuple[int, int]], float]:
    """For each field, how many values are stated out of how many; and the share stated overall."""
    pairs = pairs[:: len(pairs) // 10_000 + 1]
    held: Counter[str] = Counter()
    stated: Counter[str] = Counter()
    for reader, (_, text) in zip(readers_for(Auditor(lexicon), pairs), pairs, strict=True):
        held.update(slot.field for slot in reader.slots)
        stated.update(reader.slots[slot].field for slot in reader.read(text).stated)
    return {name: (stated[name], held[name]) for name in held}, stated.total() / max(1, held.total())


def _decide_required(pairs: Sequence[Pair], lexicon: Lexicon) -> None:
    """Where texts state most of a record, an omission is a slip. Where they pick, it is a choice."""
    counts, overall = _stated_shares(pairs, lexicon)
    lexicon.complete = overall >= 0.6
    for name, field in lexicon.fields.items():
        stated, held = counts.get(name, (0, 0))
        field.stated = round(stated / max(1, held), 3)
        # A rare field leans towards the corpus as a whole.
        estimate = (stated + 3 * overall) / (held + 3)
        field.required = estimate >= (0.5 if lexicon.complete else _NEARLY_ALL)


def _implied_words(pairs: Sequence[Pair], lexicon: Lexicon) -> dict[str, list[str]]:
    """Names that seem made up but nearly always go with one word of the record, as "July" does with 07."""
    pairs = pairs[:: len(pairs) // 20_000 + 1]
    held: Counter[str] = Counter()
    users: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for reader, (record, text) in zip(readers_for(Auditor(lexicon), pairs), pairs, strict=True):
        in_record, reading = set[str]().union(*reader.phrases) - {BREAK}, reader.read(text)
        held.update(in_record)
        for claim in reading.claims:
            if not claim.meaning and not is_number(word := reading.words[claim.start]):
                users[word][id(record)] = in_record
    implied = defaultdict(list)
    for word, records in sorted(users.items()):
        counts = Counter(cause for in_record in records.values() for cause in in_record)
        causes = [cause for cause in counts if held[cause] <= 0.1 * len(pairs)]
        if len(records) >= _USUAL_COUNT and causes:
            cause = max(causes, key=lambda cause: (counts[cause], -held[cause], cause))
            if counts[cause] >= _NEARLY_ALL * len(records):
                implied[cause].append(word)
    return dict(implied)


def _classify_words(pairs: Sequence[Pair], lexicon: Lexicon) -> None:
    """Find the words that come from records' open fields; closed fields have their phrases."""
    used: Counter[str] = Counter()
    unsupported: Counter[str] = Counter()
    held: Counter[str] = Counter()
    lower_case: Counter[str] = Counter()
    whole_values: set[str] = set()
    capitalised: dict[str, set[int]] = defaultdict(set)
    for record, text in pairs:
        written, words = written_words(text), words_of(text)
        values = [phrase_of(slot.value) for slot in record.slots() if not lexicon.fields[slot.field].closed]
        in_record = set[str]().union(*values)
        whole_values.update(value[0] for value in values if len(value) == 1 and value[0] in words)
        held.update(in_record)
        used.update(set(words))
        unsupported.update(set(words) - in_record)
        lower_case.update({word for word, form in zip(words, written, strict=True) if form[0].islower()})
        for position, word in enumerate(words):
            if word not in in_record and has_inner_capital(written, position):
                capitalised[word].add(id(record))

    def comes_from_records(word: str) -> bool:
        supported, chance = 1 - unsupported[word] / used[word], held[word] / len(pairs)
        if word in whole_values and supported > 0.15 + 2 * chance:
            return True
        # Texts that pick from a record tend to add to it too: "German", say, where it has no nationality.
        if not lexicon.complete and word not in lexicon.common_words and supported > 2 * chance:
            return True
        return supported > 0.6 + 0.4 * chance and unsupported[word] < 0.02 * len(pairs) + 1

    def is_also_a_plain_word(word: str) -> bool:  # "House" in a name, and "house".
        return min(lower_case[word], unsupported[word]) >= 3 and lower_case[word] < used[word] / 2

    from_records = {
        word for word in used if word != BREAK and not is_number(word) and comes_from_records(word)
    }
    lexicon.value_words = sorted(word for word in from_records if not is_also_a_plain_word(word))
    enough = max(3, 0.02 * len({id(record) for record, _ in pairs}))
    habitual = {word for word, records in capitalised.items() if len(records) >= enough}
    lexicon.plain_words = sorted(habitual.union(lower_case) - from_records)
