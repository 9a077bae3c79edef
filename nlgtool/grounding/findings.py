"""Everything that can be wrong with a text, and how much each kind weighs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from nlgtool.data.outputs import Finding, Kind
from nlgtool.data.record import SUBJECT
from nlgtool.grounding.agreement import agreeing_words
from nlgtool.grounding.arithmetic import Cells
from nlgtool.grounding.continuations import broken_phrases
from nlgtool.grounding.cues import cues_in
from nlgtool.grounding.frames import unframed
from nlgtool.grounding.reader import Reader
from nlgtool.grounding.reading import Reading, mention_counts, merged_claims
from nlgtool.text.words import BREAK, Span, is_number, phrase_of
from nlgtool.thresholds import HALF, RECURS
from nlgtool.values.kinds import kind_of
from nlgtool.values.markup import unbalanced

# For choosing among texts. What is false is worse than what is clumsy, and that is worse than an omission.
# The last two belong to the record, and no other text would mend them.
SEVERITY: dict[Kind, int] = {
    **dict.fromkeys(("unsupported", "contradicted", "unaccounted"), 100),
    **dict.fromkeys(("disagrees", "repeated", "garbled", "truncated"), 10),
    **{"forced": 4, "missing": 3, "unsure": 0, "lacking": 0},
}
_LOOP_LENGTH = 5  # In words.


def findings_in(reading: Reading) -> list[Finding]:
    facts = (_omissions, _claims, _strange_sentences, _unseen_cases, _guessed_sides, _contradictions)
    checks = (*facts, _disagreements, _repeats, _breaks, _odd_values, _guessed_words, _lacking)
    found = list(dict.fromkeys(finding for check in checks for finding in check(reading)))
    # A fault that is as grave explains strange wording better.
    is_explained = any(SEVERITY[finding.kind] >= SEVERITY["garbled"] for finding in found)
    return found if is_explained else [*found, *_broken_phrases(reading)]


def factual_findings(reading: Reading) -> list[Finding]:
    """Those that hold for any writer. The others hold a text to the wording of the training texts."""
    known_values = (finding for finding in _claims(reading) if finding.field)
    return list(dict.fromkeys((*_omissions(reading), *known_values, *_contradictions(reading))))


def support(findings: Sequence[Finding], span: Span) -> float:
    """For a stretch of text: 0 if it is in a fault, a half if it is in doubt, and otherwise 1."""
    touching = [one for one in findings if one.start < span[1] and span[0] < one.end]
    return min((0.0 if SEVERITY[one.kind] else HALF for one in touching), default=1.0)


def confidence(reading: Reading, findings: Sequence[Finding]) -> float:
    """1 with no finding. Otherwise at most a half, and less the more is unsupported or left out."""
    if not findings:
        return 1.0
    supported = sum(support(findings, span) for span in reading.spans) / max(1, len(reading.spans))
    return round(HALF * supported * (1 - reading.unsaid_share), 4)


def _key(reader: Reader, slot: int) -> str:
    """The field as the record spells it."""
    return SUBJECT if reader.slots[slot].field == SUBJECT else reader.fact_of(slot).key


def _omissions(reading: Reading) -> Iterator[Finding]:
    for key in (_key(reading.reader, slot) for slot in reading.unsaid):
        yield Finding("missing", 0, 0, key, f"the text does not state {key}")


def _claims(reading: Reading) -> Iterator[Finding]:
    for start, end, meaning in merged_claims(reading.claims):
        first, last = reading.span(start, end)
        words = reading.text[first:last]
        is_named = any(
            is_number(reading.words[at]) or reading.has_inner_capital(at) for at in range(start, end)
        )
        if meaning:
            field, value = meaning[0]
            yield Finding("unsupported", first, last, field, f"'{words}' says that {field} is '{value}'")
        elif is_named or reading.text == reading.text.lower():  # Without capitals, any word may be a name.
            yield Finding("unsupported", first, last, None, f"the record does not hold '{words}'")
        else:
            yield Finding(
                "unaccounted", first, last, None, f"'{words}' is not from the record or usual wording"
            )


def _strange_sentences(reading: Reading) -> Iterator[Finding]:
    if prose := reading.reader.auditor.lexicon.prose:
        for start, end in unframed(reading, prose):
            reason = f"'{reading.text[start:end]}' is not one of the usual sentences"
            yield Finding("unaccounted", start, end, None, reason)


def _unseen_cases(reading: Reading) -> Iterator[Finding]:
    """The first derived fact that has wording of its own, and a value that training never had."""
    lexicon = reading.reader.auditor.lexicon
    held = {slot.field: slot.value for slot in reading.reader.slots}
    for name, derived in lexicon.derived.items():
        if derived.cues and name in held and held[name] not in lexicon.fields[name].phrases:
            yield Finding("unsure", 0, 0, name, f"no training pair has '{name}: {held[name]}'")
            return


def _guessed_sides(reading: Reading) -> Iterator[Finding]:
    lexicon = reading.reader.auditor.lexicon
    cells = Cells(reading.reader.record.facts if lexicon.derived else (), lexicon)
    for name, derived in lexicon.derived.items():
        if cells.is_a_guess(derived):
            reason = "the wording changes between {:g} and {:g}, and no training pair shows where"
            yield Finding("unsure", 0, 0, name, reason.format(*derived.untried))


def _contradictions(reading: Reading) -> Iterator[Finding]:
    if any(_unseen_cases(reading)):
        return
    held = {slot.field: slot.value for slot in reading.reader.slots}
    wrong = ((name, value, place) for name, value, place in cues_in(reading) if held.get(name) != value)
    for name, (value, place) in {
        name: (value, place) for name, value, place in reversed(list(wrong))
    }.items():
        reason = f"this wording is for '{name}: {value}', and the record gives '{held.get(name, 'nothing')}'"
        yield Finding("contradicted", *reading.spans[place], name, reason)


def _disagreements(reading: Reading) -> Iterator[Finding]:
    for slot, place, expected in agreeing_words(reading):
        key, word, span = _key(reading.reader, slot), reading.written[place], reading.spans[place]
        if expected is None:
            yield Finding(
                "unsure", *span, key, f"no training pair shows whether '{word}' goes with this {key}"
            )
        elif expected != word.casefold():
            yield Finding("disagrees", *span, key, f"this {key} takes '{expected}', not '{word}'")


def _repeats(reading: Reading) -> Iterator[Finding]:
    counts = mention_counts(reading) if reading.repeated else Counter()
    for slot, mention in {mention.slot: mention for mention in reading.repeated}.items():
        if counts[slot] > reading.reader.fields[slot].most_mentions:
            key = _key(reading.reader, slot)
            reason = f"{key} is stated {counts[slot]} times"
            yield Finding("repeated", *reading.span(mention.start, mention.end), key, reason)


def _breaks(reading: Reading) -> Iterator[Finding]:
    """Each of these is a fault only where the training texts are free of it."""
    lexicon, text, end = reading.reader.auditor.lexicon, reading.text, len(reading.text)
    if not text:
        yield Finding("garbled", 0, 0, None, "the text is empty")
    elif lexicon.full_stops and not ends_in_a_stop(reading):
        yield Finding("garbled", end, end, None, "the text breaks off")
    if lexicon.balanced and (span := unpartnered(reading)):
        yield Finding("garbled", *span, None, f"'{text[span[0] : span[1]]}' has no partner")
    for place in doubled_words(reading):
        if reading.words[place] not in lexicon.doubled_words:
            yield Finding("garbled", *reading.spans[place], None, f"'{reading.written[place]}' is doubled")
    if _loops(reading):
        yield Finding("garbled", end, end, None, "the text goes round in a loop")


def ends_in_a_stop(reading: Reading) -> bool:
    return reading.words[-1:] == (BREAK,)


def unpartnered(reading: Reading) -> Span | None:
    """A value's own marks, as in 12" or 1), need no partner."""
    if not unbalanced(text := reading.text):
        return None
    for form in (form.text for forms in reading.reader.forms for form in forms if unbalanced(form.text)):
        text = text.replace(form, " " * len(form))
    return unbalanced(text)


def doubled_words(reading: Reading) -> Iterator[int]:
    doubled = (at for at, (before, word) in enumerate(pairwise(reading.words), 1) if word == before)
    for place in doubled:
        is_in_a_value = any(mention.start < place < mention.end for mention in reading.mentions)
        if len(word := reading.words[place]) > 1 and word.isalpha() and not is_in_a_value:
            yield place


def _loops(reading: Reading) -> bool:
    """Whether it has a run of words more often than its record has facts."""
    words = [reading.words[place] for place in reading.loose]
    turns = max(RECURS, len(reading.reader.record.facts) + 1)
    if len(words) - len(set(words)) < turns:  # Then there is no need to count.
        return False
    runs = Counter(zip(*(words[start:] for start in range(_LOOP_LENGTH)), strict=False))
    return max(runs.values(), default=0) >= turns


def _broken_phrases(reading: Reading) -> Iterator[Finding]:
    if reading.reader.is_row and reading.reader.auditor.lexicon.continuations:
        for start, end in islice(broken_phrases(reading), 1):
            yield Finding("garbled", start, end, None, f"no training text says '{reading.text[start:end]}'")


def _odd_values(reading: Reading) -> Iterator[Finding]:
    """Only in a table. Triples and infoboxes have values of every kind under one name."""
    reader = reading.reader
    if not reader.is_row or not reader.auditor.lexicon.complete:
        return
    for start, end, slot, verbatim in reading.mentions:
        field, value = reader.fields[slot], reader.slots[slot].value
        if not verbatim or field.key_for(value) in field.phrases:
            continue
        guesses = (phrase_of(reader.plain(form.text)) for form in reader.forms[slot] if not form.is_sure)
        # Where some categories have words of their own, a new one may need its own too.
        is_odd = kind_of(value) not in field.kinds if field.is_typed else field.closed and field.reworded
        if is_odd or reading.words[start:end] in guesses:
            reason = f"no training pair shows how to write this {(key := _key(reader, slot))}"
            yield Finding("unsure", *reading.span(start, end), key, reason)


def _guessed_words(reading: Reading) -> Iterator[Finding]:
    if guessed := reading.reader.auditor.lexicon.guessed_words:
        for place in islice((place for place in reading.loose if reading.words[place] in guessed), 1):
            reason = f"'{reading.written[place]}' is a guess from a name. Add a column that decides it"
            yield Finding("unsure", *reading.spans[place], None, reason)


def _lacking(reading: Reading) -> Iterator[Finding]:
    auditor, held = reading.reader.auditor, {slot.field for slot in reading.reader.slots}
    for name in auditor.essential:
        if name not in held and not auditor.lexicon.fields[name].omissible:
            yield Finding("lacking", 0, 0, name, f"the record lacks {name}, which every training text states")
