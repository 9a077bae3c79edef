"""A small made-up corpus of lodgings, for the demo and for tests. Like real data, it can be noisy."""

import random

from nlgtool.data.record import Fact, Record

_SYLLABLES = "al bri cor da el fen gar hol is ka lun mor né or ves".split()  # noqa: SIM905
_ENDINGS = ("House", "Lodge", "Court", "Rest", "& Sons", "No. 9")
_CHOICES = {
    "kind": ("hotel", "hostel", "inn", "guest house"),
    "view": ("harbour", "mountains", "old town", "lake"),
    "pets": ("yes", "no"),
}
_CLAUSES: dict[str, tuple[str, ...] | dict[str, tuple[str, ...]]] = {
    "rooms": ("has {} rooms", "has {} rooms", "offers {} rooms"),
    "view": ("looks out on the {}", "looks out on the {}", "has a view of the {}"),
    "price": ("costs {} a night", "costs {} a night", "charges {} a night"),
    "pets": {
        "yes": ("takes pets", "takes pets", "is pet-friendly"),
        "no": ("does not take pets", "does not take pets", "is not pet-friendly"),
    },
}


def lodgings(count: int, seed: int, noise: float = 0.0) -> list[Record]:
    """Records with one text each. With probability `noise`, a text omits a field or states one too many."""
    rng = random.Random(seed)
    return [_lodging(number, rng, noise) for number in range(1, count + 1)]


def _lodging(number: int, rng: random.Random, noise: float) -> Record:
    values = {
        "name": f"{_word(rng)} {rng.choice(_ENDINGS)}",
        "town": _word(rng),
        "rooms": str(rng.randint(3, 240)),
        "price": f"€{rng.randint(18, 300)}",
        **{key: rng.choice(choices) for key, choices in _CHOICES.items()},
    }
    held = [key for key in _CLAUSES if rng.random() < 0.7]
    said = list(held)
    if rng.random() < noise:
        slip = rng.choice(("view", "pets"))
        said = [key for key in _CLAUSES if (key in held) != (key == slip)]
    facts = tuple(Fact(key, values[key]) for key in ("name", "kind", "town", *held))
    return Record(number, facts, references=(_describe(values, said, rng),))


def _describe(values: dict[str, str], keys: list[str], rng: random.Random) -> str:
    article = "an" if values["kind"][0] in "aeiou" else "a"
    sentences = [f"{values['name']} is {article} {values['kind']} in {values['town']}."]
    clauses = []
    for key in keys:
        wordings = _CLAUSES[key]
        fitting = wordings[values[key]] if isinstance(wordings, dict) else wordings
        clauses.append(rng.choice(fitting).format(values[key]))
    sentences += [f"It {' and '.join(clauses[start : start + 2])}." for start in range(0, len(clauses), 2)]
    return " ".join(sentences)


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))).capitalize()
