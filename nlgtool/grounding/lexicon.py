"""The lexicon: what was learned about each field, in a form that users can read and edit."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from nlgtool.data.record import field_name
from nlgtool.errors import unknown
from nlgtool.files import read_json
from nlgtool.text.words import Words, phrase_of

LEXICON_FILE = "lexicon.json"
Category = tuple[str, str]  # A field, and the key of one of its usual values.

YES, NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")


class Field(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    required: bool = False
    held: float = 0.0  # The share of training records that have it.
    stated: float = 0.0  # The share of its values that the training texts state.
    names: bool = False  # Many values, nearly always written as they stand.
    closed: bool = False  # A few values make up nearly all.
    flag: bool = False  # Closed, and stated in other words than its values, as yes and no are.
    phrases: dict[str, list[str]] = {}  # For each usual value, commonest first, the phrases that state it.
    negators: list[str] = []  # Words that turn a flag's phrase into one for its other value.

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
    fields: dict[str, Field] = {}
    ignored_phrases: list[str] = []  # They state nothing, whatever phrases they hold.
    value_words: list[str] = []  # They come from records, so a text may use one only if its record does.
    implied_words: dict[str, list[str]] = {}  # For a word of a record, others that it supports.
    common_words: list[str] = []  # Too common to show that a value was stated.
    plain_words: list[str] = []  # Not names, even with a capital.

    def field(self, key: str) -> Field:
        if field_name(key) not in self.fields:
            raise unknown("field", key, self.fields)
        return self.fields[field_name(key)]

    def with_required(self, require: Iterable[str], optional: Iterable[str]) -> "Lexicon":
        fields = dict(self.fields)
        for keys, required in ((require, True), (optional, False)):
            fields |= {
                field_name(key): msgspec.structs.replace(self.field(key), required=required) for key in keys
            }
        return msgspec.structs.replace(self, fields=fields)


def value_key(value: str) -> str:
    """Values that differ only in case or spacing are one category."""
    return " ".join(value.casefold().split())


def read_lexicon(folder: Path) -> Lexicon:
    lexicon = read_json(folder / LEXICON_FILE, Lexicon)
    lexicon.fields = {field_name(name): field for name, field in lexicon.fields.items()}
    return lexicon


def as_phrases(written: Iterable[str]) -> list[Words]:
    return [phrase for phrase in map(phrase_of, written) if phrase]
