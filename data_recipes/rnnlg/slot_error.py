"""RNNLG's own slot error rate. It is the independent judge; the package never sees its lists."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

from nlgtool import Record

CATEGORICAL = frozenset(
    """accessories address area audio battery batteryrating color count design dimension drive driverange
    ecorating family food goodformeal hdmiport memory name near phone platform postcode powerconsumption price
    pricerange resolution screensize screensizerange utility warranty weight weightrange""".split()  # noqa: SIM905
)
KEYWORDS = {
    "kidsallowed": {"child", "children", "kid", "kids"},
    "dogsallowed": {"dog", "dogs", "puppy"},
    "hasinternet": {"internet", "wifi"},
    "acceptscreditcards": {"card", "cards"},
    "isforbusinesscomputing": {"business", "nonbusiness", "home", "personal", "general"},
    "hasusbport": {"usb"},
}
SPECIAL = frozenset(("yes", "true", "no", "false", "none", "dontcare", "dont_care"))
UNSCORED_ACTS = ("?select", "suggest")


def errors(record: Record, text: str) -> tuple[int, int]:
    """The number of errors and of slots."""
    if record.act in UNSCORED_ACTS:
        return 0, 0
    facts = [(re.sub("[ _]", "", fact.key), fact.value) for fact in record.facts]
    ordinary = [(slot, value) for slot, value in facts if value and value not in SPECIAL]
    words = Counter(delexicalised(text, ordinary).split())
    counts = [(sum(s == slot for s, _ in ordinary), words[f"SLOT_{slot.upper()}"]) for slot in CATEGORICAL]
    counts += [
        (sum(s == slot and value in SPECIAL for s, value in facts), sum(words[word] for word in keywords))
        for slot, keywords in KEYWORDS.items()
    ]
    return sum(abs(held - said) for held, said in counts), sum(held for held, _ in counts)


def delexicalised(text: str, ordinary: Sequence[tuple[str, str]]) -> str:
    for slot, value in sorted(ordinary, key=lambda fact: -len(fact[1])):
        if wording := next((wording for wording in _wordings(value) if wording in text), None):
            text = f" {text} ".replace(f" {wording} ", f" SLOT_{slot.upper()} ", 1).strip()
    return text


def _wordings(value: str) -> Iterator[str]:
    parts = re.split(" and | or ", value)
    return (joiner.join(order) for joiner in (" and ", " or ") for order in permutations(parts))


def rate(records: Sequence[Record], texts: Sequence[str]) -> float:
    """Errors for every hundred slots."""
    wrong, slots = map(sum, zip(*(errors(*pair) for pair in zip(records, texts, strict=True)), strict=True))
    return float(100 * wrong / slots)
