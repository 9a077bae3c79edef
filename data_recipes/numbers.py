"""A check on invented numbers that owes nothing to the package's own audit."""

import re
from collections.abc import Sequence

from nlgtool import Record


def with_invented_numbers(records: Sequence[Record], texts: Sequence[str]) -> float:
    """The percentage of texts with a run of digits that stands nowhere in their record."""

    def numbers(text: str) -> set[int]:
        return {int(digits) for digits in re.findall(r"\d+", f"{text} {text.replace(',', '')}")}

    invented = (
        any(
            int(digits) not in numbers(record.describe())
            for digits in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))
        )
        for record, text in zip(records, texts, strict=True)
    )
    return 100 * sum(invented) / len(records)
