"""What every way of writing a value has in common."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

ITEM_MARK = "\x1e"  # Joins the items of a list that came as several facts, as a JSON array does.
Case = Literal["typed", "capital", "lower", "title", "upper"]
CASES: tuple[Case, ...] = ("typed", "capital", "lower", "title", "upper")


class ValueExample(NamedTuple):
    value: str
    text: str


ValueExamples = Sequence[ValueExample]


class Rendering(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    def write(self, value: str) -> str | None:
        """The value in this form, or None if it has no such form."""
        raise NotImplementedError


class Typed(Rendering, frozen=True):
    case: Case = "typed"

    def write(self, value: str) -> str:
        return in_case(value.replace(ITEM_MARK, ", "), self.case)


def in_case(text: str, case: Case) -> str:
    match case:
        case "capital":
            return text[:1].title() + text[1:]
        case "title":
            return " ".join(in_case(word, "capital") for word in text.lower().split(" "))
        case "lower":
            return text.lower()
        case "upper":
            return text.upper()
    return text
