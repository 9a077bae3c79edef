"""A phrasebook: whole sentences to write with, and the windows of wording that the examples vouch for."""

import msgspec

from nlgtool.grounding.conditions import When
from nlgtool.grounding.lexicon import Rule

PHRASEBOOK_FILE = "phrasebook.json"


class Sentence(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    text: str  # With `{field}` for each value.
    when: When = ()
    states: tuple[str, ...] = ()  # The fields that it states in other words.
    examples: int = 0  # How many have it.
    vouched: When | None = None  # The rows for which the examples vouch for it, if any.
    support: int = 0  # The examples that have its rarest window.
    opens: bool = True  # Whether it may be the first that states something.
    always: bool = False  # Whether it is written wherever it applies, though it adds no field.
    approved: bool | None = None
    row: int = 0  # In the user's file.


class Phrasebook(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    sentences: list[Sentence] = []  # In the order in which a text has them.
    windows: list[Rule] = []

    def extended(self, new: Phrasebook) -> Phrasebook:
        """For a fine-tuned model: it writes the new sentences, and the old examples still vouch."""
        renewed = {window.pattern for window in new.windows}
        old = [window for window in self.windows if window.pattern not in renewed]
        return Phrasebook(new.sentences, [*new.windows, *old])
