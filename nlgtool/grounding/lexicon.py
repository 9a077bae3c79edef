"""The lexicon: what was learned about each field, in a form that users can read and edit."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import msgspec

from nlgtool.data.record import field_name
from nlgtool.errors import UserError, unknown
from nlgtool.text.words import BREAK, Words, normalise, phrase_of
from nlgtool.values.edges import Chooser
from nlgtool.values.kinds import NUMERIC, ValueKind
from nlgtool.values.learn import AnyRendering
from nlgtool.values.lists import Listing

LEXICON_FILE = "lexicon.json"
Category = tuple[str, str]  # A field, and the key of one of its usual values.
Measure = Literal["number", "items", "day", "month", "year", "text"]

YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_FOR_A_VALUE = re.compile(r"([^=:]+)=([^:]+):(.+)", re.DOTALL)


class Agreement(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Rival words near a value, of which the value decides one."""

    offset: int  # In words, before the value if negative.
    words: tuple[str, ...]
    chooser: Chooser


class Derived(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A fact that follows from one or two of a record's cells. `arithmetic.py` works it out."""

    kind: Literal["difference", "order", "gap at least", "at least", "same", "count"]
    operands: tuple[str, ...]
    limit: float = 0.0
    cues: dict[str, str] = {}  # Wording that the texts use for only one of its values, with that value.
    untried: tuple[float, float] = (0.0, 0.0)  # The nearest training numbers below and above the limit.
    measure: Measure = "number"  # What is taken from each cell.

    @property
    def name(self) -> str:
        if self.kind == "same":
            return (" same as " if self.measure == "text" else f" same {self.measure} as ").join(
                self.operands
            )
        name = "count of " * (self.measure == "items")
        name += (" minus " if self.kind == "difference" else " vs ").join(self.operands)
        return f"{name} {self.kind} {self.limit:g}" if self.kind.endswith("at least") else name


class Field(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    required: bool = False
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
    agreements: list[Agreement] = []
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


class Prose(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The only sentences that a text may have, with `{field}` in each value's place."""

    name: str  # The field that says what a text is about, if any.
    sentences: list[str]  # Those that training texts keep.
    supplied: list[str]  # Those that a training text gets, if it does not state their first field.
    stop: str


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
    # The rest are stored only if they are set.
    unused: list[str] | msgspec.UnsetType = msgspec.UNSET  # Fields that are taken out of every record.
    prose: Prose | msgspec.UnsetType = msgspec.UNSET  # Where the training texts are free prose.
    continuations: dict[str, list[str]] | msgspec.UnsetType = msgspec.UNSET  # For two words or values.
    # For a required field, the other fields' values with which a text may leave it out.
    exemptions: dict[str, list[Category]] | msgspec.UnsetType = msgspec.UNSET
    guessed_words: list[str] | msgspec.UnsetType = msgspec.UNSET  # Wording that only a name decides.
    english_articles: bool | msgspec.UnsetType = msgspec.UNSET

    def field(self, key: str) -> Field:
        if field_name(key) in (self.unused or ()):
            raise UserError(f"the training texts show no way to state '{key}', so it is not used.")
        if field_name(key) not in self.fields:
            raise unknown("field", key, self.fields)
        return self.fields[field_name(key)]

    def uses(self, name: str) -> bool:
        """Free prose has no sentence for a field that it never had."""
        return name in self.fields if self.prose else name not in (self.unused or ())

    def with_every_field(self) -> Lexicon:
        """For other writers' texts, which may state what the training texts do not."""
        fields = {name: Field() for name in self.unused or ()} | self.fields
        return msgspec.structs.replace(self, fields=fields, unused=msgspec.UNSET, prose=msgspec.UNSET)

    def with_required(self, require: Iterable[str], optional: Iterable[str]) -> Lexicon:
        fields, require = dict(self.fields), list(require)
        optional = [key for key in optional if field_name(key) not in (self.unused or ())]
        for keys, required in ((require, True), (optional, False)):
            fields |= {
                field_name(key): msgspec.structs.replace(self.field(key), required=required) for key in keys
            }
        always = set(map(field_name, require))
        exemptions = {name: own for name, own in (self.exemptions or {}).items() if name not in always}
        return msgspec.structs.replace(self, fields=fields, exemptions=exemptions or msgspec.UNSET)

    def allow(self, entry: str) -> None:
        """Permit a phrase in every text or, as `FIELD=VALUE:PHRASE`, in those of one value."""
        if not (parts := _FOR_A_VALUE.fullmatch(entry)):
            self.ignored_phrases = [*self.ignored_phrases, entry]
            return
        field = self.field(parts[1])
        key = field.key_for(parts[2])
        field.phrases = field.phrases | {key: [*field.phrases.get(key, ()), parts[3].strip()]}

    def agreeing_words(self) -> set[str]:
        return {normalise(word) for f in self.fields.values() for one in f.agreements for word in one.words}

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


@lru_cache(maxsize=1 << 14)
def value_key(value: str) -> str:
    """Values that differ only in case or spacing are one category."""
    return " ".join(value.casefold().split())


def as_phrases(written: Iterable[str]) -> list[Words]:
    return [phrase for phrase in map(phrase_of, written) if phrase]
