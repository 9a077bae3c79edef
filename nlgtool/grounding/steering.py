"""Fields that choose how a text is written, such as its language, and that no words of it state."""

from collections import Counter
from collections.abc import Sequence

from nlgtool.grounding.lexicon import Lexicon, value_key
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK

_EXCLUSIVE, _MOST_WORDS = 0.95, 0.7


def steering_fields(readings: Sequence[Reading], lexicon: Lexicon) -> list[str]:
    """Those where most of the words in the texts of each value are used with no other value."""
    candidates = [name for name, field in lexicon.fields.items() if field.closed and len(field.phrases) > 1]
    counts: dict[str, dict[str, Counter[str]]] = {name: {} for name in candidates}
    verbatim: Counter[str] = Counter()
    for reading in readings:
        own = set(reading.words) - reading.reader.value_words - {BREAK}
        for slot, (field, value, _) in enumerate(reading.reader.slots):
            if field in counts and value_key(value) in lexicon.fields[field].phrases:
                counts[field].setdefault(value_key(value), Counter()).update(own)
                verbatim[field] += 1 if slot in reading.stated else -1
    return [
        name
        for name, by_value in counts.items()
        if verbatim[name] < 0 and _are_apart(list(by_value.values()))
    ]


def _are_apart(by_value: Sequence[Counter[str]]) -> bool:
    overall = sum(by_value, Counter[str]())
    exclusive = (
        sum(n for word, n in own.items() if n >= _EXCLUSIVE * overall[word]) / max(1, own.total())
        for own in by_value
    )
    return len(by_value) > 1 and min(exclusive) >= _MOST_WORDS
