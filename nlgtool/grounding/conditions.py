"""What the texts do for some rows only: a sentence for one range of a number, or silence about a field."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from nlgtool.grounding.arithmetic import Cells
from nlgtool.grounding.cues import cues_in
from nlgtool.grounding.lexicon import Category, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.text.words import BREAK
from nlgtool.thresholds import EVIDENCE, HALF, NEARLY_ALL, SLIPS, USUAL

Band = tuple[str | None, ...]  # The values of all the facts that follow from the same cells.


def conditional_sentences(readings: Sequence[Reading], lexicon: Lexicon) -> Iterator[str]:
    """Those without values, such as "Expect frost", of which nearly every text in their band has one."""
    rows = [one for one in readings if one.reader.is_row] if lexicon.derived else []
    cells = [Cells(one.reader.record.facts, lexicon) for one in rows]
    for operands in {derived.operands for derived in lexicon.derived.values()}:
        facts = {name: derived for name, derived in lexicon.derived.items() if derived.operands == operands}
        texts, with_one = Counter[Band](), Counter[Band]()
        bands_of: dict[str, list[Band]] = defaultdict(list)
        for reading, own in zip(rows, cells, strict=True):
            band = tuple(map(own.derive, facts.values()))
            cues = {place for name, _, place in cues_in(reading) if name in facts}
            found = set(_bare_sentences(reading, cues))
            texts[band] += 1
            with_one[band] += bool(found)
            for sentence in found:
                bands_of[sentence].append(band)
        for sentence, bands in bands_of.items():
            expected = sum(with_one[band] >= NEARLY_ALL * texts[band] for band in bands)
            if expected >= max(USUAL, NEARLY_ALL * len(bands)):
                yield sentence


def _bare_sentences(reading: Reading, places: set[int]) -> Iterator[str]:
    """Those that have one of these places, and mention nothing."""
    for sentence in reading.sentences if places else ():
        if places.intersection(sentence) and not any(one.start in sentence for one in reading.mentions):
            yield " ".join(reading.words[sentence.start : sentence.stop]).strip(f" {BREAK}")


def learn_exemptions(readings: Sequence[Reading], lexicon: Lexicon) -> dict[str, list[Category]]:
    """For each field, the values of others with which the texts leave it out, as a closed shop's hours.

    A field that the other texts nearly always state becomes required.
    """
    holders: dict[str, list[tuple[Reading, bool]]] = defaultdict(list)
    for reading in (one for one in readings if one.reader.is_row):
        stated = {reading.reader.slots[slot].field for slot in reading.stated}
        for name in {slot.field for slot in reading.reader.slots} - lexicon.derived.keys():
            holders[name].append((reading, name in stated))
    exemptions = {}
    for name, own in sorted(holders.items()):
        silent = _silent_categories(name, own, lexicon)
        others = [is_stated for one, is_stated in own if silent.keys().isdisjoint(one.reader.categories)]
        share = (sum(others) + 1) / (len(others) + 2)
        telling = [category for category, n in silent.items() if -n * math.log(1 - share) >= EVIDENCE]
        if telling and (share >= NEARLY_ALL or lexicon.fields[name].required):
            exemptions[name], lexicon.fields[name].required = sorted(telling), True
    return exemptions


def _silent_categories(
    name: str, holders: list[tuple[Reading, bool]], lexicon: Lexicon
) -> dict[Category, int]:
    """With the number of their texts. One with unexplained words may state the field in a way not learned."""
    texts, stating, explained = Counter[Category](), Counter[Category](), Counter[Category]()
    values: dict[Category, set[str]] = defaultdict(set)
    for reading, is_stated in holders:
        texts.update(categories := reading.reader.categories.keys())
        own = [value for field, value in categories if field == name]
        for category in categories:
            values[category].update(own)
        stating.update(categories if is_stated else ())
        explained.update(() if reading.claims else categories)
    return {
        category: count
        for category, count in texts.items()
        if category[0] != name
        and lexicon.fields[category[0]].closed
        and count >= USUAL
        and len(values[category]) > 1  # One value alone may have words of its own.
        and stating[category] <= SLIPS * count
        and explained[category] >= HALF * count
    }
