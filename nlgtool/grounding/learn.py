"""Learning a lexicon from records and their texts, with no knowledge of the domain."""

import html
import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from nlgtool.data.record import Pair, Record, field_name
from nlgtool.grounding.agreement import learn_agreements
from nlgtool.grounding.articles import ARTICLES, have_english_articles
from nlgtool.grounding.columns import (
    keep_lists_whole,
    learn_habits,
    links_and_codes,
    profile_fields,
    typed_fields,
)
from nlgtool.grounding.conditions import conditional_sentences, learn_exemptions
from nlgtool.grounding.continuations import learn_continuations
from nlgtool.grounding.cuts import Cutter
from nlgtool.grounding.derived import learn_comparisons, learn_differences
from nlgtool.grounding.findings import doubled_words, ends_in_a_stop, unpartnered
from nlgtool.grounding.frames import rewritten
from nlgtool.grounding.guesses import guessed_words
from nlgtool.grounding.lexicon import Field, Lexicon, Prose
from nlgtool.grounding.prose import is_free_prose, learn_prose
from nlgtool.grounding.reader import Auditor
from nlgtool.grounding.reading import Reading, mention_counts
from nlgtool.grounding.steering import steering_fields
from nlgtool.grounding.wording import learn_wording
from nlgtool.text.words import BREAK
from nlgtool.thresholds import HALF, NEARLY_ALL, RECURS, SLIPS, USUAL
from nlgtool.values.markup import escapes_in

MAX_CHARACTERS = 5_000_000  # Of text. A larger corpus is sampled, so that learning takes bounded time.
_SOME_PAIRS = 3000  # Enough for what is learned about whole fields or the whole corpus.
_COMPLETE = 0.6  # Texts that state this share of all values mean to state every one.


def learn_lexicon(records: Sequence[Record], allowed: Sequence[str] = ()) -> Lexicon:
    """Free prose is first rewritten, and the lexicon is then learned from what is left of it."""
    pairs = sample_pairs(records)
    escapes = escapes_in([text for _, text in some_of(pairs)])
    unused = links_and_codes(some_of(pairs))
    pairs = _without_fields(pairs, unused)
    lexicon = _learned(pairs, escapes, allowed)
    if is_free_prose(Auditor(lexicon).read_all(some_of(pairs, _SOME_PAIRS // RECURS))):
        plain, readings = _profiled(pairs, escapes, is_prose=True)
        prose, used = learn_prose(some_of(readings), plain)
        for entry in allowed:
            plain.allow(entry)
        prose.sentences.extend(
            text for f in plain.fields.values() for own in f.phrases.values() for text in own
        )
        used.update(name for name, field in plain.fields.items() if any(field.phrases.values()))
        used.update(name for key in used & plain.derived.keys() for name in plain.derived[key].operands)
        texts = (rewritten(reading, prose)[0] for reading in readings)
        if kept := [(record, text) for (record, _), text in zip(pairs, texts, strict=True) if text]:
            unused |= plain.fields.keys() - plain.derived.keys() - used
            lexicon = _learned(_without_fields(kept, unused), escapes, allowed, prose)
    return replace(lexicon, unused=sorted(unused)) if unused else lexicon


def _without_fields(pairs: list[Pair], names: set[str]) -> list[Pair]:
    if not names:
        return pairs
    records = {
        id(record): replace(record, facts=tuple(f for f in record.facts if field_name(f.key) not in names))
        for record, _ in pairs
    }
    return [(records[id(record)], text) for record, text in pairs]


def _profiled(
    pairs: Sequence[Pair], escapes: dict[str, str], is_prose: bool
) -> tuple[Lexicon, list[Reading]]:
    """A lexicon that knows the values and how they are written, and the pairs as read with it."""
    some = some_of(pairs)
    unescaped = [(record, html.unescape(text)) for record, text in pairs] if escapes else pairs
    lexicon = Lexicon(fields=typed_fields(unescaped), escapes=escapes)
    # Where prose picks one value of several, that is for a reason which the record does not give.
    keep_lists_whole(unescaped, lexicon.fields, always=is_prose)
    learn_differences(Auditor(lexicon).read_all(some, in_part=False), lexicon)
    learn_habits(Auditor(lexicon).read_all(some, in_part=False), lexicon)
    profile_fields(readings := Auditor(lexicon).read_all(pairs, in_part=False), lexicon)
    lexicon.common_words = _common_words(readings)
    return lexicon, readings


def _learned(
    pairs: Sequence[Pair], escapes: dict[str, str], allowed: Sequence[str], prose: Prose | None = None
) -> Lexicon:
    """Each step reads the pairs with what the earlier ones learned."""
    from nlgtool.grounding.phrases import learn_phrases  # SciPy is slow to import.

    some = some_of(pairs)
    lexicon, readings = _profiled(pairs, escapes, is_prose=bool(prose))
    steering = {name: lexicon.fields[name] for name in steering_fields(some_of(readings), lexicon)}
    # For now they have no values, so that no phrases are sought for them.
    lexicon.fields |= {name: Field(closed=True, flag=True) for name in steering}
    lexicon.complete = _stated_share(Auditor(lexicon).read_all(some)) >= HALF
    learn_phrases(pairs, lexicon)
    lexicon.fields |= {name: replace(field, flag=True) for name, field in steering.items()}
    for entry in allowed:
        lexicon.allow(entry)

    readings = Auditor(lexicon).read_all(pairs)
    _decide_required(readings, lexicon)
    for name in steering:
        lexicon.fields[name].stated, lexicon.fields[name].required = 1.0, False
    _learn_checks(readings, lexicon)
    learn_wording(readings, lexicon)
    if have_english_articles(some_of(readings)):
        lexicon.english_articles, lexicon.wording = True, sorted({*(lexicon.wording or ()), *ARTICLES})
    learn_agreements(some_of(readings), lexicon)
    learn_comparisons(some_of(readings), lexicon)
    sentences = conditional_sentences(some_of(readings), lexicon)
    lexicon.ignored_phrases = sorted({*lexicon.ignored_phrases, *sentences})
    _forget_names(lexicon)
    lexicon.prose = prose or UNSET
    reread = Auditor(lexicon).read_all(some)
    lexicon.exemptions = learn_exemptions(reread, lexicon) or UNSET
    lexicon.guessed_words = list(guessed_words(reread, lexicon)) or UNSET
    cut = _learn_from_cuts(reread, lexicon)
    if lexicon.complete and not prose:  # Prose is held to whole sentences already.
        rows = [one for one in (*readings, *cut) if one.reader.is_row]
        lexicon.continuations = learn_continuations(rows, lexicon) or UNSET
    return lexicon


def sample_pairs(records: Sequence[Record], characters: int = MAX_CHARACTERS) -> list[Pair]:
    pairs = [(record, text) for record in records for text in record.references]
    size = len(pairs) * characters // max(1, sum(len(text) for _, text in pairs))
    if size >= len(pairs):
        return pairs
    return [pairs[index] for index in sorted(random.Random(0).sample(range(len(pairs)), size))]


def some_of[T](things: Sequence[T], most: int = _SOME_PAIRS) -> Sequence[T]:
    """Drawn at random, since a file may alternate between two kinds of row."""
    if len(things) <= most:
        return things
    return [things[index] for index in sorted(random.Random(0).sample(range(len(things)), most))]


def _common_words(readings: Sequence[Reading]) -> list[str]:
    """Words that many texts use although their records do not."""
    counts = Counter(word for one in readings for word in set(one.words) - one.reader.value_words - {BREAK})
    return sorted(word for word, count in counts.items() if count >= max(RECURS, SLIPS * len(readings)))


def _stated_share(readings: Sequence[Reading]) -> float:
    return sum(len(one.stated) for one in readings) / max(1, sum(len(one.reader.slots) for one in readings))


def _decide_required(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    """Where texts state most of a record, an omission is a slip. Where they pick, it is a choice."""
    held = Counter(slot.field for one in readings for slot in one.reader.slots)
    stated = Counter(one.reader.slots[slot].field for one in readings for slot in one.stated)
    overall = _stated_share(readings)
    lexicon.complete, naming = overall >= _COMPLETE, _naming_field(readings, lexicon)
    for name, field in lexicon.fields.items():
        field.stated = round(stated[name] / max(1, held[name]), 3)
        # A rare field leans towards the corpus as a whole.
        estimate = (stated[name] + RECURS * overall) / (held[name] + RECURS)
        # A text is of little use unless it says what it is about, so the name needs less.
        needed = HALF * HALF if name == naming else HALF if lexicon.complete else NEARLY_ALL
        field.required = estimate >= needed and name not in lexicon.derived


def _naming_field(readings: Sequence[Reading], lexicon: Lexicon) -> str | None:
    """Of the columns of text that tell the rows apart, the one that texts most often have just as it is."""
    values: dict[str, set[str]] = defaultdict(set)
    exact: Counter[str] = Counter()
    rows = [one for one in readings if one.reader.is_row]
    for reading in rows:
        for name, value, _ in reading.reader.slots:
            values[name].add(value)
            exact[name] += value in reading.text
    enough = (1 - 4 * SLIPS) * len({id(one.reader) for one in rows})
    distinct = (
        name for name, own in values.items() if len(own) >= enough and lexicon.fields[name].kinds == ["text"]
    )
    return max(distinct, key=exact.__getitem__, default=None)


def _learn_checks(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    """No text is held to a rule that the user's own texts break."""
    some = some_of(readings)
    lexicon.full_stops = sum(map(ends_in_a_stop, some)) >= NEARLY_ALL * len(some)
    lexicon.balanced = sum(bool(unpartnered(one)) for one in some) <= SLIPS * len(some)
    doubled = Counter(one.words[place] for one in some for place in doubled_words(one))
    users = Counter(word for one in some for word in doubled.keys() & one.words)
    lexicon.doubled_words = sorted(w for w, n in doubled.items() if n >= max(RECURS, SLIPS * users[w]))
    mentions: dict[str, list[int]] = defaultdict(list)
    for reading in readings:
        counts = mention_counts(reading)
        for slot in reading.stated:
            mentions[reading.reader.slots[slot].field].append(counts[slot] or 1)
    for name, own in mentions.items():
        slips = max(RECURS - 1, int(2 * SLIPS * len(own)))
        lexicon.fields[name].most_mentions = sorted([*own, *[1] * RECURS], reverse=True)[slips]


def _forget_names(lexicon: Lexicon) -> None:
    """What was learned before the wording may hold a name that many texts happen to have."""
    known = lexicon.known_words()
    lexicon.common_words = [word for word in lexicon.common_words if word in known]
    for field in lexicon.fields.values():
        field.habits = {t: share for t, share in field.habits.items() if t[0] not in "+-" or t[3:] in known}


def _learn_from_cuts(readings: Sequence[Reading], lexicon: Lexicon) -> list[Reading]:
    """A field can be required only if texts still state it once cut, and left out only if it can be cut.

    It gives those of a sample of the texts that cutting changes.
    """
    cutter, few = Cutter(readings), some_of(readings, _SOME_PAIRS // RECURS)
    left = [one.reader.read(cutter.supported(one).text) for one in few]
    before, after = (Counter(r.reader.slots[s].field for r in own for s in r.stated) for own in (few, left))
    for name, field in lexicon.fields.items():
        field.required &= after[name] >= min(2 * USUAL, HALF * before[name])
    tried = some_of(left, 10 * USUAL)
    for name in Auditor(lexicon).essential:
        cuttable = sum(bool(cutter.without(one, name)) for one in tried)
        lexicon.fields[name].omissible = cuttable > HALF * len(tried)
    return [cut for cut, whole in zip(left, few, strict=True) if cut.text != whole.text]
