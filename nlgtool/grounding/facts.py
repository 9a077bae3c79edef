"""From a record's cells to its facts, and from each value to the forms in which a text may write it."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import msgspec
from msgspec.structs import replace

from nlgtool.data.record import Fact, Record, field_name
from nlgtool.grounding.lexicon import Derived, Field, Lexicon
from nlgtool.grounding.terms import ACT, Cells, Term
from nlgtool.values.kinds import kind_of, marks_no_value
from nlgtool.values.learn import is_a_fragment
from nlgtool.values.lists import Listing, items_of
from nlgtool.values.names import Inflected, NamePart
from nlgtool.values.rendering import ITEM_MARK, Rendering, Typed

AS_TYPED = Typed()
_UNSEEN = Field()


class Form(msgspec.Struct, frozen=True, gc=False):
    text: str
    rendering: int  # Its place among the field's.
    states: bool = True  # A surname may stand for a name, but does not state it where texts give it whole.
    is_sure: bool = True


def interpreted(record: Record, lexicon: Lexicon) -> Record:
    """Without absent or unused values, with each list as one, and with the derived facts."""
    facts = [fact for fact in record.facts if not (marks_no_value(fact.value) and _is_absent(fact, lexicon))]
    if lexicon.unused:
        facts = [fact for fact in facts if field_name(fact.key) not in lexicon.unused]
    if len({fact.key for fact in facts}) < len(facts) and record.is_row:
        facts = list(_with_lists_joined(facts, lexicon))
    if lexicon.derived and record.is_row:
        cells = cells_of(replace(record, facts=tuple(facts)), lexicon)
        values = ((name, _worked_out(derived, cells)) for name, derived in lexicon.derived.items())
        facts += [Fact(name, value) for name, value in values if value]
    return record if tuple(facts) == record.facts else replace(record, facts=tuple(facts))


def cells_of(record: Record, lexicon: Lexicon) -> Cells:
    return cells_with(values_of(record, lexicon), lexicon)


def cells_with(values: Mapping[str, str], lexicon: Lexicon) -> Cells:
    return Cells(values, {name: lexicon.fields.get(name, _UNSEEN).renderings for name in values})


def values_of(record: Record, lexicon: Lexicon) -> dict[str, str]:
    """By field. A field's several values are one list."""
    values = {ACT: record.act} if record.act else {}
    for fact in record.facts:
        key, value, _ = fact
        if not (marks_no_value(value) and _is_absent(fact, lexicon)):
            name = field_name(key)
            values[name] = f"{values[name]}{ITEM_MARK}{value}" if name in values else value
    return values


def _worked_out(derived: Derived, cells: Cells) -> str | None:
    if isinstance(derived, Term):
        return cells.text(derived)
    return None if (answer := derived.answer(cells)) is None else "yes" if answer else "no"


def _is_absent(fact: Fact, lexicon: Lexicon) -> bool:
    """Of a fact whose value looks like none."""
    field = lexicon.fields.get(field_name(fact.key), _UNSEEN)
    is_a_code = fact.value.isalpha() and len(fact.value) == 2 and "code" in field.kinds  # NA is Namibia.
    return not is_a_code and fact.value not in field.real_values


def _with_lists_joined(facts: list[Fact], lexicon: Lexicon) -> Iterator[Fact]:
    for key, group in groupby(facts, key=lambda fact: fact.key):
        items = list(group)
        if len(items) > 1 and lexicon.fields.get(field_name(key), _UNSEEN).is_list:
            yield Fact(key, ITEM_MARK.join(item.value for item in items))
        else:
            yield from items


def forms_of(value: str, field: Field, escapes: Mapping[int, str]) -> list[Form]:
    """One for each rendering that gives something new. Where one does not apply, another stands in."""
    typed = AS_TYPED.write(value).translate(escapes) if escapes else AS_TYPED.write(value)
    if not field.renderings or not value:
        return [Form(typed, 0)]
    written = [written_as(rendering, value, escapes) for rendering in field.renderings]
    whole = [
        text for text, one in zip(written, field.renderings, strict=True) if not isinstance(one, NamePart)
    ]
    stand_in = next(filter(None, whole), None)
    forms: list[Form] = []
    for place, (text, rendering) in enumerate(zip(written, field.renderings, strict=True)):
        if not text:
            # Words are safe as typed, unless they should have changed their ending.
            is_sure = (
                place > 0 or isinstance(rendering, NamePart) or bool(stand_in) or kind_of(value) == "text"
            )
            forms.append(
                Form(stand_in or typed, place, is_sure=is_sure and not isinstance(rendering, Inflected))
            )
        elif all(text != form.text for form in forms):
            # A few categories prove no rule: Kenya gives Kenyan, and China does not give Chinan.
            is_a_guess = field.closed and isinstance(rendering, Inflected)
            forms.append(Form(text, place, not (place and is_a_fragment(rendering)), not is_a_guess))
    return forms


def written_as(rendering: Rendering, value: str, escapes: Mapping[int, str]) -> str | None:
    if isinstance(rendering, Listing):  # What it puts between the items may be markup itself.
        return rendering.joined([item.translate(escapes) for item in items_of(value, rendering.cell_mark)])
    text = rendering.write(value)
    return text and text.translate(escapes)
