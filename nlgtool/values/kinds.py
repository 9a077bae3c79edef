"""What sort of thing a cell holds, if it holds anything."""

from functools import lru_cache
from typing import Literal

import regex

from nlgtool.values.dates import moment_of
from nlgtool.values.numbers import quantity_of

ValueKind = Literal["number", "quantity", "date", "code", "text"]
NUMERIC: frozenset[ValueKind] = frozenset(("number", "quantity"))
_CODE = regex.compile(r"[A-Z]{2,3}")
_LINK_OR_CODE = regex.compile(r"(?=.*[\d_/@-])[!-~]+|[a-z]+://.*")
# What spreadsheets, databases and people put where there is no value.
_NO_VALUE = regex.compile(r"(?i:n/a|n\.a\.?|null|#(?:n/a|[a-z/0]+[!?]))|NaN|nan|NaT|<NA>|\\N|NA|[-–—?]+")


@lru_cache(maxsize=1 << 14)
def kind_of(value: str) -> ValueKind:
    if quantity := quantity_of(value):
        return "quantity" if quantity.unit else "number"
    if any(map(str.isdecimal, value)) and (moment_of(value) or moment_of(value, "month first")):
        return "date"
    return "code" if _CODE.fullmatch(value) else "text"


def is_link_or_code(value: str) -> bool:
    """As a URL, an e-mail address, a page's slug or a stock number is."""
    return bool(_LINK_OR_CODE.fullmatch(value)) and kind_of(value) == "text"


@lru_cache(maxsize=1 << 14)
def marks_no_value(value: str) -> bool:
    return bool(_NO_VALUE.fullmatch(value))
