"""A number in digits, with its marks, in any script. Cells, the writer and the audit all read it here."""

import unicodedata
from decimal import Decimal

import regex

GROUPING = "'’ \u00a0\u202f\u2009٬"  # They only ever group digits.
DIGITS = rf"\d{{1,3}}(?:[{GROUPING}]\d{{3}}(?!\d))+(?:[.,٫]\d+)?|\d{{1,30}}(?:[.,٫]\d{{1,30}})*"
_WHOLE = regex.compile(r"\d+|[1-9]\d{0,2}(?:\D\d{2,3})*\D\d{3}")


def amount_of(digits: str, point: str, exponent: str = "") -> Decimal | None:
    """If `point` can be its decimal mark."""
    whole, _, decimals = _ascii(digits).replace("٫", point).partition(point)
    if not _WHOLE.fullmatch(whole) or not (decimals or "0").isdecimal():
        return None
    return Decimal(f"{without_marks(whole)}.{decimals}{exponent.replace('−', '-')}")


def without_marks(digits: str) -> str:
    return "".join(filter(str.isdecimal, _ascii(digits)))


def _ascii(digits: str) -> str:
    return digits if digits.isascii() else "".join(str(unicodedata.decimal(c, c)) for c in digits)
