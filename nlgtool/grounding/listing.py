"""Lists as people write them: in part, in another order, or with more items than the record has.

A list is still a list there. So before a training text is read, each is replaced with the record's own.
"""

from collections.abc import Iterator

import regex
from rapidfuzz.distance import Indel

from nlgtool.grounding.indexed import IndexedRecord
from nlgtool.text.words import Span
from nlgtool.values.learn import spans_of
from nlgtool.values.lists import Listing, item_spans, items_of

_NAME = (
    r"\p{Lu}[\w'’-]*(?:(?:(?<=\b\p{Lu})\.)? (?:\p{Ll}{2,3} (?=\p{Lu})(?<!\b(?:{joins}) ))?\p{Lu}[\w'’-]*)*"
)


def with_whole_lists(indexed: IndexedRecord, text: str) -> str:
    for slot, field in enumerate(indexed.fields):
        if styles := [one for one in field.renderings if isinstance(one, Listing)]:
            text = _with_whole_list(indexed, slot, styles, text)
    return text


def _with_whole_list(indexed: IndexedRecord, slot: int, styles: list[Listing], text: str) -> str:
    """A lone item stays, since it may have been picked for a reason: "The model wears size M"."""
    items = items_of(indexed.slots[slot].value, styles[0].cell_mark)
    others = (form.text for at, forms in enumerate(indexed.forms) if at != slot for form in forms)
    taken = [span for form in others if form and form not in items for span in spans_of(form, text)]
    own = [span for span in item_spans(items, text) if not any(a < span[1] and span[0] < b for a, b in taken)]
    runs = _runs(text, own, styles, are_names=all(" " in item and item[0].isupper() for item in items))
    count, start, end = max(runs, default=(0, 0, 0))
    forms = [form.text for form in indexed.forms[slot]]
    if count < 2 or any(text[start:end] in form for form in forms if form in text):
        return text
    # A list in a script without spaces must not get another language's "and".
    fitting = [form for form in forms if " " in text or " " not in form]
    best = max(fitting, key=lambda form: Indel.similarity(form, text[start:end]), default=text[start:end])
    return text[:start] + best + text[end:]


def _runs(
    text: str, own: list[Span], styles: list[Listing], are_names: bool
) -> Iterator[tuple[int, int, int]]:
    """Each stretch of joined items with one of the record's among them: their number, and its span."""
    joins = {gap for style in styles for gap in (style.between, style.last, style.pair)}
    words = "|".join(sorted({word for gap in joins for word in regex.findall(r"\p{L}+", gap)})) or "$^"
    joint = regex.compile(rf"{'|'.join(map(regex.escape, sorted(joins)))}|(?:, |[/-]|,? (?:{words}) )")
    names = regex.finditer(_NAME.replace("{joins}", words), text) if are_names else ()
    strangers = (name.span() for name in names if " " in name[0])
    spans = sorted([*own, *(one for one in strangers if all(b <= one[0] or one[1] <= a for a, b in own))])
    run: list[Span] = []
    for span in (*spans, (len(text) + 1, 0)):
        if run and not joint.fullmatch(text, run[-1][1], span[0]):
            if not set(own).isdisjoint(run):
                yield len(run), run[0][0], run[-1][1]
            run = []
        run.append(span)
