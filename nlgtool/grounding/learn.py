"""Learning a lexicon from records and their texts, with no knowledge of the domain.

Each step reads the pairs with the lexicon so far, and gives a new one that knows more.
"""

import html
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from nlgtool.collector import no_cycle_collection
from nlgtool.data.record import Pair, Record, field_name
from nlgtool.grounding.alignment import align, align_all
from nlgtool.grounding.articles import ARTICLES, have_english_articles
from nlgtool.grounding.columns import (
    habits_of,
    links_and_codes,
    profiled_fields,
    steering_fields,
    typed_fields,
)
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.cuts import Cutter
from nlgtool.grounding.facts import interpreted
from nlgtool.grounding.findings import doubled_words, ends_in_a_stop, unpartnered
from nlgtool.grounding.indexed import index_each
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.listing import with_whole_lists
from nlgtool.grounding.questions import written_differences
from nlgtool.grounding.reading import Reading, mention_counts
from nlgtool.grounding.rules import learn_rules
from nlgtool.grounding.wording import with_wording
from nlgtool.text.words import BREAK
from nlgtool.thresholds import HALF, NEARLY_ALL, RECURS, SLIPS
from nlgtool.values.markup import escapes_in

MAX_CHARACTERS = 5_000_000  # Of text. A larger corpus is sampled, so that learning takes bounded time.
_SOME_PAIRS = 3000  # Enough for what is learned about whole fields or the whole corpus.
_PAIRS_FOR_RULES = 6000
_PAIRS_TO_CUT, _PAIRS_TO_SHORTEN = 1000, 50
_STATEMENTS_TO_LEARN = 10  # Of a field, in the texts once cut.
_COMPLETE = 0.6  # Texts that state this share of all values mean to state every one.
_NAMED = 0.25  # A text is of little use unless it says what it is about, so so few make the name required.
_DISTINCT = 0.8  # A column with so many values for each row tells the rows apart.


@no_cycle_collection()
def learn_lexicon(records: Sequence[Record], allowed: Sequence[str] = ()) -> Lexicon:
    lexicon = _columns(pairs := sample_pairs(records))
    pairs = with_own_lists(pairs, lexicon)
    lexicon = _with_habits(align_all(some_of(pairs), CompiledLexicon(lexicon), in_part=False), lexicon)
    lexicon = _with_values(pairs, lexicon)
    for entry in allowed:
        lexicon.allow(entry)
    lexicon = _with_framing(align_all(pairs, CompiledLexicon(lexicon)), lexicon)
    lexicon = _with_rules(
        align_all(some_of(pairs, _PAIRS_FOR_RULES), CompiledLexicon(lexicon)), _without_names(lexicon)
    )
    return _with_cuts(align_all(some_of(pairs), CompiledLexicon(lexicon)), lexicon)


def sample_pairs(records: Sequence[Record], characters: int = MAX_CHARACTERS) -> list[Pair]:
    pairs = [(record, text) for record in records for text in record.references]
    return list(some_of(pairs, len(pairs) * characters // max(1, sum(len(text) for _, text in pairs))))


def some_of[T](things: Sequence[T], most: int = _SOME_PAIRS) -> Sequence[T]:
    """Drawn at random, since a file may alternate between two kinds of row."""
    if len(things) <= most:
        return things
    return [things[index] for index in sorted(random.Random(0).sample(range(len(things)), most))]


def with_own_lists(pairs: Sequence[Pair], lexicon: Lexicon) -> list[Pair]:
    """With each list as its record has it."""
    if not any(field.is_list for field in lexicon.fields.values()):
        return list(pairs)
    indexed_pairs = zip(pairs, index_each(pairs, CompiledLexicon(lexicon)), strict=True)
    return [(record, with_whole_lists(*indexed_pair)) for (record, _), indexed_pair in indexed_pairs]


def _columns(pairs: Sequence[Pair]) -> Lexicon:
    """What each holds, and how the texts write it."""
    some = some_of(pairs)
    escapes, unused = escapes_in([text for _, text in some]), links_and_codes(some)
    fields = typed_fields([(record, html.unescape(text)) for record, text in pairs] if escapes else pairs)
    used = {name: field for name, field in fields.items() if name not in unused}
    lexicon = Lexicon(fields=used, escapes=escapes, unused=sorted(unused))
    if sum(field.is_numeric for field in used.values()) < 2:
        return lexicon
    derived = {
        one.name: one
        for one in written_differences(align_all(some, CompiledLexicon(lexicon), False), lexicon)
    }
    return replace(
        lexicon, derived={**derived}, fields=used | {name: Field(kinds=["number"]) for name in derived}
    )


def _with_fields(lexicon: Lexicon, changes: dict[str, dict[str, object]]) -> Lexicon:
    fields = {name: replace(field, **changes.get(name, {})) for name, field in lexicon.fields.items()}
    return replace(lexicon, fields=fields)


def _with_habits(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    return _with_fields(lexicon, {name: {"habits": own} for name, own in habits_of(readings).items()})


def _with_values(pairs: Sequence[Pair], lexicon: Lexicon) -> Lexicon:
    """Each field's usual values, and the phrases that state them."""
    from nlgtool.grounding.phrases import with_phrases  # SciPy is slow to import.

    readings = align_all(pairs, CompiledLexicon(lexicon), in_part=False)
    lexicon = replace(
        lexicon, fields=profiled_fields(readings, lexicon), common_words=_common_words(readings)
    )
    steering = {
        name: replace(lexicon.fields[name], flag=True) for name in steering_fields(some_of(readings), lexicon)
    }
    del readings
    # Without values, so that no phrases are sought for them.
    lexicon = replace(
        lexicon, fields=lexicon.fields | {name: Field(closed=True, flag=True) for name in steering}
    )
    lexicon = replace(
        lexicon, complete=_stated_share(align_all(some_of(pairs), CompiledLexicon(lexicon))) >= HALF
    )
    lexicon = with_phrases(pairs, lexicon)
    return replace(
        lexicon, fields=lexicon.fields | {name: replace(one, stated=1.0) for name, one in steering.items()}
    )


def _common_words(readings: Sequence[Reading]) -> list[str]:
    """Words that many texts use although their records do not."""
    counts = Counter(word for one in readings for word in set(one.words) - one.indexed.value_words - {BREAK})
    return sorted(word for word, count in counts.items() if count >= max(RECURS, SLIPS * len(readings)))


def _stated_share(readings: Sequence[Reading]) -> float:
    return sum(len(one.stated) for one in readings) / max(1, sum(len(one.indexed.slots) for one in readings))


def _with_framing(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    return _with_articles(readings, with_wording(readings, _with_duties(readings, lexicon)))


def _with_duties(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    """What a text must state, and how often it may. No text is held to a rule that the user's own break.

    Where texts state most of a record, an omission is a slip. Where they pick, it is a choice.
    """
    held = Counter(slot.field for one in readings for slot in one.indexed.slots)
    mentions: dict[str, list[int]] = defaultdict(list)
    for reading, counts in zip(readings, map(mention_counts, readings), strict=True):
        for slot in reading.stated:
            mentions[reading.indexed.slots[slot].field].append(counts[slot] or 1)
    overall, subject, changes = (
        _stated_share(readings),
        _subject(readings, lexicon),
        dict[str, dict[str, object]](),
    )
    for name in lexicon.fields.keys() - CompiledLexicon(lexicon).steering:
        own = mentions[name]
        # A rare field leans towards the corpus as a whole.
        estimate = (len(own) + RECURS * overall) / (held[name] + RECURS)
        needed = _NAMED if name == subject else HALF if overall >= _COMPLETE else NEARLY_ALL
        slips = max(RECURS - 1, int((1 - NEARLY_ALL) * len(own)))
        changes[name] = {
            "stated": round(len(own) / max(1, held[name]), 3),
            "required": estimate >= needed and name not in lexicon.derived,
            "most_mentions": sorted([*own, *[1] * RECURS], reverse=True)[slips],
        }
    lexicon = replace(_with_fields(lexicon, changes), complete=overall >= _COMPLETE, subject=subject)
    return _with_customs(some_of(readings), lexicon)


def _with_customs(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    doubled = Counter(one.words[place] for one in readings for place in doubled_words(one))
    users = Counter(word for one in readings for word in doubled.keys() & one.words)
    return replace(
        lexicon,
        full_stops=sum(map(ends_in_a_stop, readings)) >= NEARLY_ALL * len(readings),
        balanced=sum(bool(unpartnered(one)) for one in readings) <= SLIPS * len(readings),
        doubled_words=sorted(word for word, n in doubled.items() if n >= max(RECURS, SLIPS * users[word])),
    )


def _subject(readings: Sequence[Reading], lexicon: Lexicon) -> str:
    """A column of text that tells the rows apart or, failing that, of names that nearly all rows have."""
    values: dict[str, set[str]] = defaultdict(set)
    rows = {id(one.indexed): one.indexed for one in readings if one.indexed.is_row}.values()
    for name, value, _ in (slot for indexed in rows for slot in indexed.slots):
        values[name].add(value)
    fields = {name: lexicon.fields[name] for name in values if lexicon.fields[name].kinds in ([], ["text"])}
    written = Counter(name for one in readings for name, value, _ in one.indexed.slots if value in one.text)
    distinct = [name for name in fields if len(values[name]) >= _DISTINCT * len(rows)]
    general = [
        name for name, one in fields.items() if one.held >= NEARLY_ALL and not (one.closed or one.flag)
    ]
    return max(distinct or general, key=written.__getitem__, default="")


def _with_articles(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    if not have_english_articles(some_of(readings)):
        return lexicon
    return replace(lexicon, english_articles=True, wording=sorted({*(lexicon.wording or ()), *ARTICLES}))


def _without_names(lexicon: Lexicon) -> Lexicon:
    """What was learned before the wording may hold a name that many texts happen to have."""
    known, changes = lexicon.known_words(), dict[str, dict[str, object]]()
    for name, field in lexicon.fields.items():
        changes[name] = {
            "habits": {t: n for t, n in field.habits.items() if t[0] not in "+-" or t[3:] in known}
        }
    return replace(
        _with_fields(lexicon, changes), common_words=[w for w in lexicon.common_words if w in known]
    )


def _with_rules(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    rules, derived, sentences, required_when = learn_rules(readings, lexicon)
    changes: dict[str, dict[str, object]] = {
        name: {"required": lexicon.fields[name].required or share >= NEARLY_ALL, "required_when": when}
        for name, (when, share) in required_when.items()
    }
    lexicon = replace(_with_fields(lexicon, changes), rules=rules)
    flags = dict(_derived_fields(readings, replace(lexicon, derived=derived)))
    phrases = sorted({*lexicon.ignored_phrases, *sentences})
    return replace(
        lexicon, derived=lexicon.derived | derived, fields=flags | lexicon.fields, ignored_phrases=phrases
    )


def _derived_fields(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[tuple[str, Field]]:
    values = {fact[:2] for one in readings for fact in interpreted(one.indexed.record, lexicon).facts}
    for name in lexicon.derived:
        own = sorted(value for key, value in values if field_name(key) == name)
        yield name, Field(closed=True, flag=True, phrases={value: [] for value in own})


def _with_cuts(readings: Sequence[Reading], lexicon: Lexicon) -> Lexicon:
    """A field can be required only if texts still state it once cut, and left out only if it can be cut."""
    cutter, few = Cutter(readings), some_of(readings, _PAIRS_TO_CUT)
    left = [align(one.indexed, cutter.supported(one).text) for one in few]
    before, after = (Counter(r.indexed.slots[s].field for r in own for s in r.stated) for own in (few, left))
    tried, essential, changes = (
        some_of(left, _PAIRS_TO_SHORTEN),
        CompiledLexicon(lexicon).essential,
        dict[str, dict[str, object]](),
    )
    for name, field in lexicon.fields.items():
        cuttable = sum(bool(cutter.without(one, name)) for one in tried) if name in essential else 0
        is_left = after[name] >= min(_STATEMENTS_TO_LEARN, HALF * before[name])
        changes[name] = {"required": field.required and is_left, "omissible": cuttable > HALF * len(tried)}
    return _with_fields(lexicon, changes)
