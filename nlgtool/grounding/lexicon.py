"""The lexicon: what was learned about each field, in a form that users can read and edit."""

import re
from collections.abc import Iterable
from typing import Literal

import msgspec

from nlgtool.data.record import field_name
from nlgtool.errors import UserError, unknown
from nlgtool.grounding.conditions import NO, YES, Condition, When
from nlgtool.grounding.terms import Term, value_key
from nlgtool.text.words import BREAK, Words, phrase_of
from nlgtool.values.edges import Chooser
from nlgtool.values.kinds import NUMERIC, ValueKind
from nlgtool.values.learn import AnyRendering
from nlgtool.values.lists import Listing

LEXICON_FILE = "lexicon.json"
Category = tuple[str, str]  # A field, and the key of one of its usual values.
Derived = Term | Condition  # A fact that is worked out from a row. A condition gives yes or no.

_FOR_A_VALUE = re.compile(r"([^=:]+)=([^:]+):(.+)", re.DOTALL)


class Rule(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A pattern of words and slots, the rows for which the examples use it, and how many of them do."""

    pattern: tuple[str, ...]
    when: When = ()
    support: int = 0
    # Why no row can be said to meet it: only a name decides it, or no example has it.
    ban: Literal["", "guess", "unseen"] = ""


class Hint(msgspec.Struct, frozen=True):
    """The word that a value takes, for a network that was trained to be told it."""

    offset: int
    chooser: Chooser


class Field(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    required: bool = False
    required_when: When = ()  # In other rows, the texts leave it out.
    held: float = 0.0  # The share of training records that have it.
    stated: float = 0.0  # The share of its values that the training texts state.
    names: bool = False  # Many values, nearly always written as they stand.
    closed: bool = False  # A few values make up nearly all.
    flag: bool = False  # Closed, and stated in other words than its values, as yes and no are.
    phrases: dict[str, list[str]] = {}  # For each usual value, commonest first, the phrases that state it.
    reworded: list[str] = []  # The usual values that texts hardly ever write as they stand.
    negators: list[str] = []  # Words that turn a flag's phrase into one for its other value.
    kinds: list[ValueKind] = []
    real_values: list[str] = []  # They look like "N/A", but the texts state them.
    renderings: list[AnyRendering] = []  # Commonest first. With none, a value is written as typed.
    hints: list[Hint] = []
    habits: dict[str, float] = {}  # How often each thing stands near its values. This tells equal ones apart.
    most_mentions: int = 1
    omissible: bool = False  # Whether training can show the model texts that do without it.

    @property
    def is_numeric(self) -> bool:
        return bool(self.kinds) and NUMERIC.issuperset(self.kinds)

    @property
    def is_typed(self) -> bool:
        return self.is_numeric or self.kinds == ["date"]

    @property
    def is_list(self) -> bool:
        return any(isinstance(rendering, Listing) for rendering in self.renderings)

    def key_for(self, value: str) -> str:
        """The value's key; for a flag, the usual one that means the same."""
        key = value_key(value)
        if self.flag and key not in self.phrases:
            alike = YES if key in YES else NO if key in NO else ()
            return next((other for other in alike if other in self.phrases), key)
        return key


class Lexicon(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    complete: bool = True  # Whether texts state most of a record, or pick from it.
    full_stops: bool = False  # Whether nearly all texts end in punctuation.
    balanced: bool = False  # Whether nearly all texts close their brackets and tags.
    escapes: dict[str, str] = {}  # What a value's characters become, if the texts are HTML.
    fields: dict[str, Field] = {}
    derived: dict[str, Derived] = {}
    ignored_phrases: list[str] = []  # Any text may have them, and they state nothing.
    # What any text may use to frame its facts. Until it is learned, only names and numbers need support.
    wording: list[str] | None = None
    markup: list[str] = []  # The words inside tags.
    doubled_words: list[str] = []  # They may follow themselves.
    implied_words: dict[str, list[str]] = {}  # For a word of a record, others that it supports.
    common_words: list[str] = []  # Too common to show that a value was stated.
    unused: list[str] = []  # Fields that are taken out of every record.
    english_articles: bool = False
    subject: str = ""  # The field that says what a text is about.
    rules: list[Rule] = []

    def field(self, key: str) -> Field:
        if field_name(key) in self.unused:
            raise UserError(f"the training texts show no way to state '{key}', so it is not used.")
        if field_name(key) not in self.fields:
            raise unknown("field", key, self.fields)
        return self.fields[field_name(key)]

    def with_every_field(self) -> Lexicon:
        """For other writers' texts, which may state what the training texts do not."""
        fields = {name: Field() for name in self.unused} | self.fields
        return msgspec.structs.replace(self, fields=fields, unused=[])

    def with_required(self, require: Iterable[str], optional: Iterable[str]) -> Lexicon:
        fields, require = dict(self.fields), list(require)
        optional = [key for key in optional if field_name(key) not in self.unused]
        for keys, required in ((require, True), (optional, False)):
            changes = {"required": required, "required_when": ()}
            fields |= {field_name(key): msgspec.structs.replace(self.field(key), **changes) for key in keys}
        return msgspec.structs.replace(self, fields=fields)

    def allow(self, entry: str) -> None:
        """Permit a phrase in every text or, as `FIELD=VALUE:PHRASE`, in those of one value."""
        if not (parts := _FOR_A_VALUE.fullmatch(entry)):
            self.ignored_phrases = [*self.ignored_phrases, entry]
            return
        field = self.field(parts[1])
        key = field.key_for(parts[2])
        field.phrases = field.phrases | {key: [*field.phrases.get(key, ()), parts[3].strip()]}

    def free_words(self) -> set[str]:
        """Those that a text may hold whatever its record."""
        written = (*(self.wording or ()), *self.markup, *self.ignored_phrases)
        negators = (word for field in self.fields.values() for word in field.negators)
        return {BREAK}.union(*as_phrases((*written, *negators)))

    def known_words(self) -> set[str]:
        """Those that a model may hold. No name is among them, unless it is a usual value."""
        stating = (
            text for f in self.fields.values() for key, own in f.phrases.items() for text in (key, *own)
        )
        implied = (word for words in self.implied_words.values() for word in words)
        return self.free_words().union(*as_phrases((*stating, *implied)))


def as_phrases(written: Iterable[str]) -> list[Words]:
    return [phrase for phrase in map(phrase_of, written) if phrase]
