"""The questions that the papers put to their raters."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from nlgtool.errors import UserError


class Question(NamedTuple):
    name: str
    instruction: str
    # Each with its score. None stands for a count of the record's fields.
    answers: Mapping[str, float] | None
    level: Literal["nominal", "ordinal", "interval"]  # For Krippendorff's alpha.

    def score(self, cell: str, fields: int) -> float:
        """As typed, or as a spreadsheet saves it: "Yes", "TRUE", "4.0", "4,00"."""
        answer = " ".join(cell.casefold().split())
        whole, _, decimals = answer.replace(",", ".").partition(".")
        answer = answer if decimals.strip("0") else whole
        answers = self.answers or {str(count): count for count in range(fields + 1)}
        if answer not in answers:
            allowed = ", ".join(self.answers or [f"a whole number up to the record's {fields} values"])
            raise UserError(f"{self.name} is '{cell[:40]}', and it takes {allowed}")
        return answers[answer]


_ONE_TO_FIVE = {str(score): float(score) for score in range(1, 6)}
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1"), 100.0) | dict.fromkeys(("no", "n", "false", "0"), 0.0)
_FLUENCY = {"fluent": 100.0, "mostly fluent": 50.0, "mostly": 50.0, "not fluent": 0.0, "not": 0.0}

PROTOCOLS = {
    "yoshino": (
        Question(
            "informativeness",
            "Does the text give what the record holds? From 1 (not at all) to 5 (fully).",
            _ONE_TO_FIVE,
            "ordinal",
        ),
        Question(
            "naturalness",
            "Could a person have written the text? From 1 (no) to 5 (easily).",
            _ONE_TO_FIVE,
            "ordinal",
        ),
    ),
    "tian": (
        Question(
            "faithfulness",
            "Does the record support all that the text says? yes or no.",
            _YES_OR_NO,
            "nominal",
        ),
        Question(
            "coverage",
            "How many of the record's values does the text state? A whole number.",
            None,
            "interval",
        ),
        Question(
            "fluency", "Does the text read well? fluent, mostly fluent or not fluent.", _FLUENCY, "ordinal"
        ),
    ),
}
USUAL_RATERS = {"yoshino": 3, "tian": 5}
