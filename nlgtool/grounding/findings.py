"""Everything that can be wrong with a text, and how much each kind weighs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nlgtool.data.outputs import Finding, Kind
from nlgtool.data.record import SUBJECT
from nlgtool.grounding.articles import articles_in
from nlgtool.grounding.condition_text import describe
from nlgtool.grounding.conditions import Condition
from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.grounding.lexicon import Rule
from nlgtool.grounding.patterns import Sketch
from nlgtool.grounding.reading import Reading, mention_counts, merged_claims
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.terms import Cells
from nlgtool.text.words import BREAK, Span, is_number, phrase_of
from nlgtool.thresholds import RECURS
from nlgtool.values.kinds import kind_of
from nlgtool.values.markup import unbalanced

# For choosing among texts. What is false is worse than what is clumsy, and that is worse than an omission.
SEVERITY: dict[Kind, int] = {
    **dict.fromkeys(("unsupported", "contradicted", "unaccounted", "rejected"), 100),
    **dict.fromkeys(("disagrees", "repeated", "garbled", "truncated"), 10),
    **{"forced": 4, "missing": 3, "unverified": 1, "unsure": 1, "lacking": 0},
}
_DOUBTS: tuple[Kind, ...] = ("unverified", "unsure", "lacking")  # They do not say that anything is wrong.
_IN_DOUBT = 0.5  # The support of such a stretch.
_PROOF = 10  # Examples. A rule with fewer only raises a doubt.
_LOOP_LENGTH = 5  # In words.


def findings_in(reading: Reading) -> list[Finding]:
    checks = (_omissions, _claims, broken_rules, _articles, _repeats, _breaks, _odd_values, _lacking)
    return list(dict.fromkeys(finding for check in checks for finding in check(reading)))


def factual_findings(reading: Reading) -> list[Finding]:
    """Those that hold for any writer. The others hold a text to the wording of the training texts."""
    known_values = (finding for finding in _claims(reading) if finding.field)
    contradictions = (finding for finding in broken_rules(reading) if finding.kind == "contradicted")
    return list(dict.fromkeys((*_omissions(reading), *known_values, *contradictions)))


def support(findings: Sequence[Finding], span: Span) -> float:
    """For a stretch of text: 0 if it is in a fault, a half if it is in doubt, and otherwise 1."""
    touching = [one for one in findings if one.start < span[1] and span[0] < one.end]
    return min((_IN_DOUBT if one.kind in _DOUBTS else 0.0 for one in touching), default=1.0)


def severity(findings: Sequence[Finding]) -> int:
    return sum(SEVERITY[finding.kind] for finding in findings)


def _key(indexed: IndexedRecord, slot: int) -> str:
    """The field as the record spells it."""
    return SUBJECT if indexed.slots[slot].field == SUBJECT else indexed.fact_of(slot).key


def _omissions(reading: Reading) -> Iterator[Finding]:
    for key in (_key(reading.indexed, slot) for slot in reading.unsaid):
        yield Finding("missing", 0, 0, key, f"the text does not state {key}")


def _claims(reading: Reading) -> Iterator[Finding]:
    for start, end, meaning in merged_claims(reading.unsupported):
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


def broken_rules(reading: Reading) -> Iterator[Finding]:
    """For each field, the first wording that the examples use only for other rows than this."""
    compiled, blamed = reading.indexed.compiled, set[str | None]()
    for sketch in sketches_of(reading) if compiled.rules else ():
        for rule, place in compiled.rules_in(sketch):
            if not (rule.ban or compiled.may_guess or reading.indexed.first_unmet(rule.when)):
                continue
            token = sketch.tokens[place]
            start, end = (token.start, token.end) if token.end > token.start else _span(sketch)
            found = unmet(rule, reading.indexed.cells, reading.text, (start, end))
            if found and found.field not in blamed:
                blamed.add(found.field)
                yield found


def unmet(rule: Rule, cells: Cells, text: str, span: Span) -> Finding | None:
    words = text[span[0] : span[1]].strip()
    if rule.ban == "guess":
        return Finding(
            "unsure", *span, None, f"'{words}' is a guess from a name. Add a column that decides it"
        )
    if rule.ban:
        return Finding("garbled", *span, None, f"no example ends a sentence with '{words}' there")
    for condition in rule.when:
        field = condition.term.fields[0]
        for finding in untried(condition, cells, span):
            return finding
        if not condition.answer(cells):
            reason = f"your texts have '{words}' here only if {describe((condition,))}"
            return Finding(_kind_of_fault(condition, rule), *span, field, reason)
    return None


def untried(condition: Condition, cells: Cells, span: Span) -> Iterator[Finding]:
    if condition.is_a_guess(cells):
        reason = "the wording changes between {:g} and {:g}, and no example shows where"
        yield Finding("unsure", *span, condition.term.fields[0], reason.format(*condition.untried))


def over_length(text: str, limit: int | None) -> list[Finding]:
    if limit is None or len(text) <= limit:
        return []
    return [Finding("truncated", limit, len(text), None, f"the text is longer than {limit:,} characters")]


def _kind_of_fault(condition: Condition, rule: Rule) -> Kind:
    """Wording for other categories may suit a new one, but the wrong side of a comparison is false."""
    if rule.support < _PROOF or condition.term.kind in ("presence", "unit", "shape"):
        return "unverified"
    if condition.term.is_an_edge or condition.values == ("1",):
        return "disagrees"
    return "unverified" if condition.term.kind == "value" and condition.relation == "=" else "contradicted"


def _span(sketch: Sketch) -> Span:
    return sketch.tokens[1].start, sketch.tokens[-1].end


def _articles(reading: Reading) -> Iterator[Finding]:
    for slot, place, expected in (
        articles_in(reading) if reading.indexed.compiled.lexicon.english_articles else ()
    ):
        if expected != (word := reading.written[place]).casefold():
            key = _key(reading.indexed, slot)
            yield Finding(
                "disagrees", *reading.spans[place], key, f"this {key} takes '{expected}', not '{word}'"
            )


def _repeats(reading: Reading) -> Iterator[Finding]:
    counts = mention_counts(reading) if reading.repeated else Counter()
    for slot, mention in {mention.slot: mention for mention in reading.repeated}.items():
        if counts[slot] > reading.indexed.fields[slot].most_mentions:
            key = _key(reading.indexed, slot)
            reason = f"{key} is stated {counts[slot]} times"
            yield Finding("repeated", *reading.span(mention.start, mention.end), key, reason)


def _breaks(reading: Reading) -> Iterator[Finding]:
    """Each of these is a fault only where the training texts are free of it."""
    lexicon, text, end = reading.indexed.compiled.lexicon, reading.text, len(reading.text)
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
    for form in (form.text for forms in reading.indexed.forms for form in forms if unbalanced(form.text)):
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
    turns = max(RECURS, len(reading.indexed.record.facts) + 1)
    if len(words) - len(set(words)) < turns:  # Then there is no need to count.
        return False
    runs = Counter(zip(*(words[start:] for start in range(_LOOP_LENGTH)), strict=False))
    return max(runs.values(), default=0) >= turns


def _odd_values(reading: Reading) -> Iterator[Finding]:
    """Only in a table. Triples and infoboxes have values of every kind under one name."""
    indexed = reading.indexed
    if not indexed.is_row or not indexed.compiled.lexicon.complete:
        return
    for start, end, slot, verbatim in reading.mentions:
        field, value = indexed.fields[slot], indexed.slots[slot].value
        if not verbatim or field.key_for(value) in field.phrases:
            continue
        guesses = (phrase_of(indexed.plain(form.text)) for form in indexed.forms[slot] if not form.is_sure)
        # Where some categories have words of their own, a new one may need its own too.
        is_odd = kind_of(value) not in field.kinds if field.is_typed else field.closed and field.reworded
        if (
            is_odd
            or any(hint.chooser.choose(value) is None for hint in field.hints)
            or reading.words[start:end] in guesses
        ):
            reason = f"no training pair shows how to write this {(key := _key(indexed, slot))}"
            yield Finding("unsure", *reading.span(start, end), key, reason)


def _lacking(reading: Reading) -> Iterator[Finding]:
    compiled, held = reading.indexed.compiled, {slot.field for slot in reading.indexed.slots}
    for name in compiled.essential:
        if name not in held and not compiled.lexicon.fields[name].omissible:
            yield Finding("lacking", 0, 0, name, f"the record lacks {name}, which every training text states")
