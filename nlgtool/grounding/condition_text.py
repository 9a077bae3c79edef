"""Conditions as a person writes them: `kind = hotel | inn and home > away and notes is empty`."""

import json
from collections.abc import Collection, Mapping
from typing import cast

import regex

from nlgtool.data.record import field_name
from nlgtool.errors import UserError
from nlgtool.grounding.conditions import Condition, Relation, When, one_of
from nlgtool.grounding.terms import ACT, Term, amount_of, cell, term_named
from nlgtool.text.languages import has_locale
from nlgtool.values.formats import QUOTED

_ORDERS = {
    "=": ("equal",),
    "!=": ("above", "below", "unlike"),
    "<": ("below",),
    "<=": ("below", "equal"),
    ">": ("above",),
    ">=": ("above", "equal"),
}
_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_SKIPPING_QUOTES = rf"{QUOTED}(*SKIP)(*FAIL)|"
_AND = regex.compile(_SKIPPING_QUOTES + r"\s+and\s+", regex.IGNORECASE)
_OR = regex.compile(_SKIPPING_QUOTES + r"\s*\|\s*")
_RELATION = regex.compile(_SKIPPING_QUOTES + r"\s*([<>=!≠≤≥~]+)\s*|\s+(contains|like)\s+")
_PRESENCE = regex.compile(r"(.+) is (empty|given|not empty)", regex.IGNORECASE)
_NEEDS_QUOTES = regex.compile(r'^$|^[\'{]|[|"“”„<>=!≠≤≥~]|\s(?:and|or|contains|like)\s', regex.IGNORECASE)
_FORMS = "Write it like `kind = hotel | inn`, `mass > 4500` or `notes is empty`, and join several with `and`"


def describe(when: When, headings: Mapping[str, str] | None = None) -> str:
    """`headings` gives each field as its table spells it."""
    return " and ".join(_described(condition, headings or {}) for condition in when)


def _described(condition: Condition, headings: Mapping[str, str]) -> str:
    fields = tuple(
        "act" if name == ACT else _quoted(headings.get(name, name)) for name in condition.term.fields
    )
    term, values = Term(condition.term.kind, fields), condition.values
    if term.kind == "presence" and len(values) == 1:
        return f"{term.name} is {values[0]}"
    for relation, orders in _ORDERS.items():
        if term.kind == "order" and values and set(values) | {"unlike"} == {*orders, "unlike"}:
            return f" {'!=' if values == ('unlike',) else relation} ".join(fields)
    if term.kind == "order" and values == ("unlike",):
        return " != ".join(fields)
    listed = (
        json.dumps(one, ensure_ascii=False) if field_name(one) in headings else _quoted(one) for one in values
    )
    return f"{term.name} {condition.relation} {' | '.join(listed)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if _NEEDS_QUOTES.search(text) else text


def parse_when(text: str, columns: Collection[str]) -> When:
    """A word after `=` is a column if the table has one of that name, unless it is in quotes."""
    # A spreadsheet may have curled the quotes.
    text, parts = (text if '"' in text else regex.sub("[“”„]", '"', text)).strip(), list[str]()
    for part in _AND.split(text) if text else ():
        if parts and not (_RELATION.search(part) or _PRESENCE.fullmatch(part)) and "=" in parts[-1]:
            parts[-1] += f" and {part}"  # As in `kind = bed and breakfast`.
        else:
            parts.append(part)
    return tuple(_condition(part, columns) for part in parts)


def _condition(text: str, columns: Collection[str]) -> Condition:
    relations = list(_RELATION.finditer(text))
    relations = [one for one in relations if one[1]] or relations[:1]
    if not relations and (found := _PRESENCE.fullmatch(text)):
        state = "empty" if found[2].lower() == "empty" else "given"
        return one_of(Term("presence", (field_name(_unquoted(found[1])),)), [state])
    sign = relations[0][1] or relations[0][2] if len(relations) == 1 else ""
    if (relation := _SPELLINGS.get(sign, sign)) not in (*_ORDERS, "contains", "like"):
        raise UserError(f"the condition '{text}' cannot be read. {_FORMS}")
    left, right = text[: relations[0].start()], text[relations[0].end() :]
    if not left or not right:
        raise UserError(f"the condition '{text}' lacks one of its sides. {_FORMS}")
    term, is_a_limit = parse_term(left, columns), relation[0] in "<>"
    other = field_name(_unquoted(right) if is_a_limit else right.strip("{}"))
    if (
        relation in _ORDERS
        and term.kind == "value"
        and (other in columns or is_a_limit)
        and amount_of(other) is None
    ):
        return one_of(Term("order", (term.fields[0], other)), _ORDERS[relation])
    values = tuple(map(_unquoted, _OR.split(right)))
    if is_a_limit and (len(values) > 1 or amount_of(values[0]) is None):
        raise UserError(f"the condition '{text}' needs a number or a date after {relation}")
    return Condition(term, cast(Relation, relation), values)


def parse_term(text: str, columns: Collection[str]) -> Term:
    """A column's own name comes first, should it be called "count of seats"."""
    if (name := field_name(_unquoted(text))) in columns or regex.fullmatch(QUOTED, text):
        return cell(name)
    term = term_named(name)
    if term.kind.endswith("plural") and not has_locale(term.kind.split()[0]):
        raise UserError(f"'{text}' needs a language's code before 'plural', such as ru")
    return Term(term.kind, tuple(field_name(_unquoted(field)) for field in term.fields))


def _unquoted(text: str) -> str:
    text = text.strip()
    if regex.fullmatch(QUOTED, text):
        return regex.sub(r"\\(.)", r"\1", text[1:-1])
    return text[1:-1] if text[:1] + text[-1:] in ("''", "{}") and len(text) > 1 else text
