"""Opening a folder's lexicon. Those of formats 1 and 2 are converted here, and nothing else knows of them."""

from pathlib import Path
from typing import Any

import msgspec

from nlgtool.data.record import field_name
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.splits import Split
from nlgtool.errors import UserError
from nlgtool.files import read_json
from nlgtool.folders import format_of
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import LEXICON_FILE, Lexicon
from nlgtool.grounding.merge import merged
from nlgtool.text.tokens import is_symbol
from nlgtool.text.words import BREAK, is_number, words_of


def read_lexicon(folder: Path) -> Lexicon:
    is_current = format_of(folder) >= 3
    lexicon = read_json(folder / LEXICON_FILE, Lexicon) if is_current else _converted(folder)
    lexicon.fields = {field_name(name): field for name, field in lexicon.fields.items()}
    if is_current or not (train := folder / "train.jsonl").exists():
        return lexicon
    # A data folder still has its pairs, so the rest is learned from them. The user's corrections stand.
    lexicon.wording = None
    return merged(lexicon, learn_lexicon(Split(train).sample()))


def _converted(folder: Path) -> Lexicon:
    """They listed the words that need support, and allowed the rest of the vocabulary."""
    stored = read_json(folder / LEXICON_FILE, dict[str, Any])
    try:
        value_words, plain_words = (
            set(words_of(" ".join(stored.pop(key, ())))) for key in ("value_words", "plain_words")
        )
        lexicon = msgspec.convert(stored, Lexicon)
    except (msgspec.ValidationError, TypeError) as error:
        raise UserError(f"{folder / LEXICON_FILE}: damaged ({error})") from error
    pieces = read_json(folder / CODEC_FILE, Codec).vocabulary.pieces
    words = {word for piece in pieces if not is_symbol(piece) for word in words_of(piece)}
    allowed = {word for word in (words | plain_words) - value_words - {BREAK} if not is_number(word)}
    lexicon.wording = sorted(allowed | {word.capitalize() for word in allowed & plain_words})
    return lexicon
