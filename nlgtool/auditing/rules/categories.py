"""Rules for a value in words that is given for another: a wrong category, or an added item."""

from collections.abc import Iterator

from nlgtool.auditing.fields import FieldNames
from nlgtool.auditing.negation import polarity
from nlgtool.auditing.parsed import ParsedText
from nlgtool.auditing.table import Table, answer_in, is_a_label, items_in, phrases_in
from nlgtool.data.outputs import Finding
from nlgtool.text.words import BREAK


def other_rows_values(text: ParsedText, table: Table) -> Iterator[Finding]:
    """One that stands in the place of this row's value, or is listed beside it."""
    indexed = text.reading.indexed
    said = phrases_in(text.words) if table.categories and indexed.is_row else {}
    for item in sorted(said.keys() & table.categories.keys()):
        for name in table.categories[item] if _is_claimed(text, said[item]) else ():
            slots = [at for at, slot in enumerate(indexed.slots) if slot.field == name]
            own = [one for slot in slots for one in items_in(indexed.slots[slot].value)]
            if own and all(text.telling(one).isdisjoint(text.stems) for one in own):
                yield text.contradiction(text.span(said[item]), slots[0], "is another row's value")
            elif any(_are_listed(text, said[item], said[one]) for one in own if one in said):
                yield text.contradiction(text.span(said[item]), slots[0], "is not in the list")


def _is_claimed(text: ParsedText, places: range) -> bool:
    """Affirmed, and not in the record's own words."""
    is_the_records = text.telling(text.at(places)) <= text.record_stems or not text.quoted.isdisjoint(places)
    return not is_the_records and text.asides.isdisjoint(places) and polarity(text, places) == "affirmed"


def wrong_labels(text: ParsedText, names: FieldNames) -> Iterator[Finding]:
    """As in "Roof: slate", or a table's cell, with nothing of that field's value."""
    slots = text.reading.indexed.slots
    for label, content in text.layout.labelled:
        places, name = text.places(content), text.telling(text.at(text.places(label)))
        named = [
            at for at, slot in enumerate(slots) if name == text.telling(names.name(names.labels[slot.fact]))
        ]
        if name and named and places.start not in text.asides and _is_wrong_for(text, places, named):
            yield text.contradiction(text.span(places), named[0], "is not that field's value")


def _is_wrong_for(text: ParsedText, places: range, slots: list[int]) -> bool:
    indexed, said = text.reading.indexed, text.at(places)
    values = [indexed.slots[slot].value for slot in slots]
    if (answer := answer_in(values[0])) is not None:
        return answer_in(" ".join(said).strip(" .")) == (not answer)
    own = text.telling(word for slot in slots for word in indexed.phrases[slot])
    is_unstated = text.reading.stated.isdisjoint(slots) and own.isdisjoint(text.stemmed(said))
    return all(map(is_a_label, values)) and bool(text.telling(said)) and is_unstated


def unfinished_lists(text: ParsedText) -> Iterator[int]:
    """Most of a name's words state it, but a list needs a word of every item."""
    indexed = text.reading.indexed
    for slot in text.reading.stated if indexed.is_row else ():
        items = [set(item) - {BREAK} for item in items_in(indexed.slots[slot].value)]
        is_paraphrased = indexed.fields[slot].phrases or indexed.fields[slot].renderings
        if len(items) > 1 and not is_paraphrased and any(item.isdisjoint(text.words) for item in items):
            yield slot


def _are_listed(text: ParsedText, first: range, second: range) -> bool:
    between = range(min(first.stop, second.stop), max(first.start, second.start))
    is_joined = all(
        text.words[at] in text.grammar.joiners or text.reading.written[at] in ",、，" for at in between
    )
    is_one_word = not text.grammar.joiners and len(between) == 1  # The language's "and" is not known.
    return bool(between) and (is_joined or is_one_word)
