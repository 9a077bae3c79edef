"""Opening a folder's lexicon. Those of formats 1 to 3 are converted here, and nothing else knows of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import regex

from nlgtool.data.record import field_name
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.errors import UserError
from nlgtool.files import read_json
from nlgtool.folders import FORMAT_VERSION, format_of
from nlgtool.grounding.conditions import Condition, one_of
from nlgtool.grounding.lexicon import LEXICON_FILE, Derived, Lexicon, Rule
from nlgtool.grounding.patterns import END, GAP, anchor_of
from nlgtool.grounding.terms import Term, cell
from nlgtool.text.tokens import is_symbol
from nlgtool.text.words import BREAK, is_number, words_of

_CUE_PART = regex.compile(r"<([^<>]*)>|\S+")
_CUE_SUPPORT = 20  # Their counts were not stored, but so many are the least that could give their evidence.


def read_lexicon(folder: Path) -> Lexicon:
    format = format_of(folder)
    lexicon = (
        read_json(folder / LEXICON_FILE, Lexicon) if format == FORMAT_VERSION else _converted(folder, format)
    )
    lexicon.fields = {field_name(name): field for name, field in lexicon.fields.items()}
    if format == FORMAT_VERSION or not (train := folder / "train.jsonl").exists():
        return lexicon
    from nlgtool.encoding.splits import Split  # A phrasebook need not wait for NumPy.
    from nlgtool.grounding.learn import learn_lexicon
    from nlgtool.grounding.merge import merged

    # A data folder still has its pairs, so the rest is learned from them. The user's corrections stand.
    fields = {
        name: msgspec.structs.replace(one, hints=[])
        for name, one in lexicon.fields.items()
        if name not in lexicon.derived
    }
    wording = lexicon.wording if format == 3 else None
    corrected = msgspec.structs.replace(lexicon, fields=fields, wording=wording, derived={}, rules=[])
    return merged(corrected, learn_lexicon(Split(train).sample))


def _converted(folder: Path, format: int) -> Lexicon:
    stored = read_json(folder / LEXICON_FILE, dict[str, Any])
    try:
        if format < 3:
            stored = _with_wording(stored, read_json(folder / CODEC_FILE, Codec))
        return _with_rules(stored)
    except (msgspec.ValidationError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{folder / LEXICON_FILE}: damaged ({error})") from error


def _with_wording(stored: dict[str, Any], codec: Codec) -> dict[str, Any]:
    """Formats 1 and 2 listed the words that need support, and allowed the rest of the vocabulary."""
    value_words, plain_words = (
        set(words_of(" ".join(stored.pop(key, ())))) for key in ("value_words", "plain_words")
    )
    words = {word for piece in codec.vocabulary.pieces if not is_symbol(piece) for word in words_of(piece)}
    allowed = {word for word in (words | plain_words) - value_words - {BREAK} if not is_number(word)}
    return stored | {"wording": sorted(allowed | {word.capitalize() for word in allowed & plain_words})}


def _with_rules(stored: dict[str, Any]) -> Lexicon:
    """Format 3 had a key of its own for each way in which wording may depend on a record."""
    derived, exemptions = stored.pop("derived", {}), stored.pop("exemptions", {})
    rules = [Rule((word,), ban="guess") for word in stored.pop("guessed_words", ())]
    rules += _unfinished_phrases(stored.pop("continuations", {}))
    rules += (rule for name, old in derived.items() for rule in _cue_rules(name, old))
    stored.pop("prose", None)
    for field in stored.get("fields", {}).values():
        field["hints"] = field.pop("agreements", [])
    lexicon = msgspec.convert(stored, Lexicon)
    lexicon.derived, lexicon.rules = {name: _fact(old) for name, old in derived.items()}, rules
    for name, categories in exemptions.items():
        lexicon.fields[name].required_when = tuple(
            Condition(cell(key), "!=", (value,)) for key, value in categories
        )
    return lexicon


def _fact(old: dict[str, Any]) -> Derived:
    kind, fields, measure = old["kind"], tuple(old["operands"]), old.get("measure")
    if kind == "same":
        return (
            one_of(Term("order", fields), ["equal"]) if measure == "text" else Term(f"same {measure}", fields)
        )
    if not kind.endswith("at least"):
        return Term(kind, fields)
    term = Term("difference" if fields[1:] else "count" if measure == "items" else "value", fields)
    return Condition(term, ">=", (f"{old.get('limit', 0):f}",))


def _cue_rules(name: str, old: dict[str, Any]) -> Iterator[Rule]:
    """A cue was a word, or a word or field after a field.

    That a date has some form is left to the network.
    """
    for cue, value in old.get("cues", {}).items():
        if isinstance(fact := _fact(old), Condition) and fact.relation == ">=":
            low, high = old.get("untried", (0, 0))
            condition = Condition(fact.term, ">=" if value == "yes" else "<", fact.values, (low, high))
        else:
            condition = one_of(fact if isinstance(fact, Term) else cell(name), [value])
        first, *others = (anchor_of(part[1]) if part[1] else part[0] for part in _CUE_PART.finditer(cue))
        if first != "<>":
            yield Rule((first, GAP, *others) if others else (first,), (condition,), _CUE_SUPPORT)


def _unfinished_phrases(continuations: dict[str, list[str]]) -> Iterator[Rule]:
    for lead, followers in continuations.items():
        parts = [anchor_of(one[1]) if one[1] else one[0] for one in regex.finditer(r"\{(.+?)\}|\S+", lead)]
        if BREAK not in followers and BREAK not in parts:
            yield Rule((*parts, END), ban="unseen")
