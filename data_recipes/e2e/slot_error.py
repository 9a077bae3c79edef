"""E2E's own slot error rate, after Dušek, Howcroft and Rieser's e2e-cleaning.

This is the independent judge. Nothing in the package may import it or use its phrases.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nlgtool.data.record import Record

DASH = r"[ -]+"
KID = "(?:child|children|family|kids?)"
KIDS = "(?:child|children|family|families|kids?)"
ORIENTED = "oriented|orientated"
OKAY = "(?:welcome|allowed|accepted)"
CENTRE = "cent(?:re|er)"
PRICED = DASH + "price[ds]?"
MID = "(?:moderate|reasonable|ok|average)"
NOUN = "(?:ratings?|rated|reviews?|standards?|quality)"


def gap(most: int) -> str:
    return rf"(?: \w+){{0,{most}}} "


def price(word: str) -> str:
    return f"prices?(?: range)?{gap(3)}{word}"


def stars(number: str, star_word: bool = True) -> str:
    return f"(?:{number})(?:(?: out)? of (?:5|five){'(?: stars?)?' if star_word else ''}|{DASH}stars?)"


def after(words: str) -> str:
    return f"(?:{NOUN}|rates?){gap(2)}(?:as )?(?:{words})"


def before(words: str) -> str:
    return rf"(?:{words})(?:ly)?(?:{DASH}\w+){{0,2}}{DASH}{NOUN}"


def out_of_five(number: str, following: str, leading: str) -> list[str]:
    return [
        stars(number),
        f"{after(following)}(?:{gap(3)}{stars(number, star_word=False)})?",
        f"{before(leading)}(?:{gap(3)}{stars(number)})?",
    ]


BAD = f"low|bad|poor|(?:not|doesn't|isn't){gap(2)}(?:good|well)"
FAIR = "average|(?<!very )(?:good|well)"
TOP = "high|excellent|very good|great"
CHEAP = ["(?:inexpensive|cheap)(?:ly)?", "affordabl[ey]", f"low{PRICED}", price("low")]
HIGH = [f"high{PRICED}", "expensive", price("high")]
MODERATE = [f"{MID}(?:ly)?{PRICED}", price(MID), "affordable"]

PHRASES: dict[str, dict[str, list[str]]] = {
    "area": {
        "city centre": [f"(?:city|town) {CENTRE}", f"{CENTRE} of (?:the )?(?:city|town)", f"in the {CENTRE}"],
        "riverside": ["riverside", "(?:near|by|at|close to|along|on|off|beside) the river"],
    },
    "eatType": {
        "coffee shop": [f"coffee{DASH}shop", "caf[eé]", "coffee"],
        "pub": ["pub"],
        "restaurant": ["restaurant"],
    },
    "familyFriendly": {
        "no": [
            rf"(?:isn't|not|non|no){DASH}(?:\w+ ){{0,2}}{KID}{DASH}(?:friendly|{ORIENTED})",
            f"{KID}{DASH}unfriendly",
            f"adults?{DASH}only",
            "only for adults",
            "(?:no|not) (?:kids|children|family|families)",
            f"(?:no|not)(?: (?:good|suitable|friendly|opened|{ORIENTED}))? (?:at|for|to|with)(?: the)? "
            "(?:kids|children|family|families|all age)",
            f"{KIDS} (?:(?:are|is) not|aren't|isn't) {OKAY}",
            f"(?:does not|doesn't) (?:welcome|allow|accept){gap(2)}(?:{KIDS}|all age)",
            "adult (?:establishment|venue|place|establish)",
        ],
        "yes": [
            "for (?:kids|children|family|families)",
            "family place",
            "place to bring the (?:whole )?family",
            f"{KID}{DASH}(?:friendly|{ORIENTED})",
            f"{KIDS} (?:are|is) {OKAY}",
            f"(?:welcomes?|allows?|accepts?){gap(2)}(?:{KIDS}|all age)",
        ],
    },
    "food": {
        "Chinese": ["Chinese", "chines"],
        "English": ["English", "british"],
        **{value: [value] for value in ("Fast food", "French", "Indian", "Italian", "Japanese")},
    },
    "name": {},
    "near": {},
    "priceRange": {
        "cheap": CHEAP,
        "less than £20": [*CHEAP, "(?:less than|under) (?:£ *)?20", "moderately priced"],
        "more than £30": ["(?:more than|over) (?:£ *)?30", "not cheap", *HIGH],
        "high": HIGH,
        "moderate": [*MODERATE, "not cheap", f"mid{DASH}range{PRICED}"],
        "£20-25": ["(?:£ *)?20 *(?:to|[-–]*) *25", *MODERATE],
    },
    "customer rating": {
        "1 out of 5": out_of_five("1|one", "low|bad|poor", BAD),
        "3 out of 5": out_of_five("3|three", "average", FAIR),
        "5 out of 5": out_of_five("5|five", "high", TOP),
        "high": [stars("5|five"), after("high"), before(f"{TOP}|well")],
        "average": [stars("3|three"), after("average"), before(FAIR)],
        "low": [stars("1|one"), after("low|bad|poor"), before(BAD)],
    },
}


class Errors(NamedTuple):
    added: int
    missing: int
    wrong: int
    repeated: int


class Found(NamedTuple):
    slot: str
    value: str
    start: int
    end: int


class SlotScorer:
    def __init__(self, records: Iterable[Record]):
        """The names and landmarks to look for are those of `records`; give it the whole data set."""
        table = {slot: dict(values) for slot, values in PHRASES.items()}
        for key, value in sorted({fact[:2] for record in records for fact in record.facts}):
            if key in ("name", "near"):
                table[key][value] = [re.escape(value)]
        self._patterns = [
            (slot, value, re.compile("|".join(rf"(?<!\w)(?:{phrase})(?!\w)" for phrase in phrases), re.I))
            for slot, values in table.items()
            for value, phrases in values.items()
        ]

    def found(self, record: Record, text: str) -> list[Found]:
        held = {fact[:2] for fact in record.facts}
        matches = [
            Found(slot, value, *match.span())
            for slot, value, pattern in self._patterns
            for match in pattern.finditer(text)
        ]
        kept: list[Found] = []
        for match in matches:
            around = [m for m in matches if m is not match and m.start <= match.start and m.end >= match.end]
            if not any(rival[2:] != match[2:] or rival[:2] in held or rival in kept for rival in around):
                kept.append(match)
        return kept

    def errors(self, record: Record, text: str) -> Errors:
        held = {fact.key: fact.value for fact in record.facts}
        found = self.found(record, text)
        added = missing = wrong = repeated = 0
        for slot in PHRASES:
            values = [match.value for match in found if match.slot == slot]
            unsaid = int(slot in held and held[slot] not in values)
            others = len(set(values) - {held.get(slot)})
            # The official script counts repeats of this one value only.
            again = max(0, values.count("low") - 1) if slot == "customer rating" else 0
            repeated += again if held.get(slot) == "low" else 0
            others += 0 if held.get(slot) == "low" else again
            wrong += min(unsaid, others)
            missing += max(unsaid - others, 0)
            added += max(others - unsaid, 0)
        return Errors(added, missing, wrong, repeated)

    def rate(self, records: Sequence[Record], texts: Sequence[str]) -> float:
        """Errors for every hundred slots."""
        errors = sum(sum(self.errors(record, text)) for record, text in zip(records, texts, strict=True))
        return 100 * errors / sum(len(record.facts) for record in records)
