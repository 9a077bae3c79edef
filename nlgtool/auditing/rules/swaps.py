"""Rules for two of the record's names that stand in each other's place."""

from collections.abc import Iterator
from itertools import pairwise

from nlgtool.auditing.english import MUTUAL, SOURCES, TARGETS
from nlgtool.auditing.fields import FieldNames, plain_words
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.table import is_a_label
from nlgtool.data.outputs import Finding
from nlgtool.grounding.reading import Mention
from nlgtool.values.kinds import kind_of


def swapped_labels(text: ParsedText, names: FieldNames) -> Iterator[Finding]:
    """As in "the coach is Ana and the captain is Bo", where each value follows the other's field."""
    indexed, mentions = text.reading.indexed, _named(text)
    after: dict[tuple[int, int], Mention] = {}
    for slot in (at for at, own in enumerate(indexed.slots) if indexed.is_row and is_a_label(own.value)):
        for label in names.in_text(names.name(indexed.fact_of(slot).key)):
            start = label.stop + (text.word(label.stop) in text.grammar.verbs)
            after |= {(slot, one.slot): one for one in mentions if one.start in (label.stop, start)}
    for (labelled, own), mention in sorted(after.items()):
        first, second = indexed.slots[labelled], indexed.slots[own]
        is_other = first.field != second.field and first.value != second.value
        replaces = labelled not in text.reading.stated and text.word(mention.start - 1) in text.grammar.verbs
        is_tied = (own, labelled) in after or (
            replaces and first.value[0].isupper() == second.value[0].isupper()
        )
        if is_other and is_tied and after.keys().isdisjoint([(labelled, labelled), (own, own)]):
            yield text.contradiction(text.reading.span(*mention[:2]), labelled, "has another's role")


def swapped_ends(text: ParsedText) -> Iterator[Finding]:
    """A destination or a buyer after "from", beside the origin or the seller. English only."""
    ends: dict[str, dict[str, Mention]] = {}  # For each end, its mentions by the word before them.
    for mention in _named(text):
        key = set(plain_words(text.reading.indexed.fact_of(mention.slot).key.rpartition(".")[2]))
        if bool(key & SOURCES) != bool(key & TARGETS):
            lead = text.word(mention.start - 1 - (text.word(mention.start - 1) == "the"))
            ends.setdefault("from" if key & SOURCES else "to", {})[lead] = mention
    for right, wrong in (("to", "from"), ("from", "to")) if len(ends) == 2 else ():
        if (found := ends[right].get(wrong)) and right not in ends[right]:
            yield text.contradiction(text.reading.span(*found[:2]), found.slot, f"stands after '{wrong}'")


def reversed_triples(text: ParsedText) -> Iterator[Finding]:
    """As in "A is the owner of B", where the owner of A is B. English only."""
    indexed = text.reading.indexed
    triples = {(subject, plain_words(key), value) for key, value, subject in indexed.record.facts if subject}
    for first, second in pairwise(_named(text)) if triples else ():
        link, key = text.words[first.end : first.end + 2], text.words[first.end + 2 : second.start - 1]
        if (
            link in (("is", "the"), ("was", "the"))
            and text.word(second.start - 1) == "of"
            and MUTUAL.isdisjoint(key)
        ):
            one, other = indexed.slots[first.slot].value, indexed.slots[second.slot].value
            if (one, key, other) in triples and (other, key, one) not in triples:
                span, own = text.reading.span(first.start, second.end), " ".join(key)
                yield Finding(
                    "contradicted", *span, own, f"it is the other way round: the {own} of {one} is {other}"
                )


def _named(text: ParsedText) -> list[Mention]:
    slots = text.reading.indexed.slots
    return [
        one
        for one in text.reading.mentions
        if one.verbatim and kind_of(slots[one.slot].value) in ("text", "code")
    ]
