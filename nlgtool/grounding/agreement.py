"""Words that agree with a value near them: articles, plurals and particles."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from typing import NamedTuple

from nlgtool.grounding.articles import articles_in
from nlgtool.grounding.lexicon import Agreement, Category, Field, Lexicon
from nlgtool.grounding.reading import Mention, Reading
from nlgtool.text.words import BREAK
from nlgtool.thresholds import EVIDENCE, HALF, NEARLY_ALL, REACH, RECURS, SLIPS, USUAL
from nlgtool.values.edges import BY_SIGN, OF_NUMBERS, OF_WORDS, WHOLE, Chooser, Labelled, Trial, best_trial
from nlgtool.values.numbers import quantity_of

_OFFSETS = [offset for distance in range(1, REACH + 1) for offset in (-distance, distance)]
_MOST_USES = 600  # For each field and offset.


class _Use(NamedTuple):
    value: str
    word: str
    context: frozenset[Category]  # The record's other closed values.


def agreeing_words(reading: Reading) -> Iterator[tuple[int, int, str | None]]:
    """Each slot, the place of a word that must agree with it, and the right word if that is known."""
    reader = reading.reader
    articles = list(articles_in(reading)) if reader.auditor.lexicon.english_articles else []
    yield from articles
    settled = {place for _, place, _ in articles}
    for mention in reading.mentions:
        for agreement in reader.fields[mention.slot].agreements:
            place = _beside(reading, mention, agreement.offset)
            if (
                mention.verbatim
                and place is not None
                and place not in settled
                and reading.written[place].casefold() in agreement.words
            ):
                yield mention.slot, place, agreement.chooser.choose(reader.slots[mention.slot].value)


def _beside(reading: Reading, mention: Mention, offset: int) -> int | None:
    """The place so far from the mention, unless punctuation or another value comes first."""
    start, end = (
        (mention.start + offset, mention.start) if offset < 0 else (mention.end, mention.end + offset)
    )
    if start < 0 or end > len(reading.words) or BREAK in reading.words[start:end]:
        return None
    if any(other.start < end and start < other.end for other in reading.mentions):
        return None
    return start if offset < 0 else end - 1


def learn_agreements(readings: Sequence[Reading], lexicon: Lexicon) -> None:
    uses: dict[tuple[str, int], list[_Use]] = defaultdict(list)
    for reading in (reading for reading in readings if reading.reader.is_row):
        reader = reading.reader
        closed = [category for category in reader.categories if lexicon.fields[category[0]].closed]
        for mention in (mention for mention in reading.mentions if mention.verbatim):
            name, value, _ = reader.slots[mention.slot]
            context = frozenset(category for category in closed if category[0] != name)
            for offset in (offset for offset in _OFFSETS if len(uses[name, offset]) < _MOST_USES):
                if (place := _beside(reading, mention, offset)) is not None:
                    uses[name, offset].append(_Use(value, reading.written[place].casefold(), context))
    for (name, offset), own in uses.items():
        field = lexicon.fields[name]
        field.agreements = [*field.agreements, *_agreements(field, offset, own)]


def _agreements(field: Field, offset: int, uses: list[_Use]) -> Iterator[Agreement]:
    common = [word for word, n in Counter(use.word for use in uses).most_common(USUAL + 1) if n >= RECURS]
    groups: list[set[str]] = []
    for pair in map(set, combinations(common, 2)):
        rivals = [use for use in uses if use.word in pair]
        if _deciding_edge(field, offset, rivals) and not _is_another_fields_choice(rivals):
            overlapping = [group for group in groups if group & pair]
            groups = [*(group for group in groups if group not in overlapping), pair.union(*overlapping)]
    for group in groups:
        rivals = [use for use in uses if use.word in group]
        edge = _deciding_edge(field, offset, rivals)
        # That each value has its own word is telling only if the place always has one of them.
        values = {use.value for use in rivals}
        if edge and (edge != WHOLE or len(rivals) >= NEARLY_ALL * sum(use.value in values for use in uses)):
            chooser = Chooser.learn(edge, [use[:2] for use in rivals])
            yield Agreement(offset, tuple(sorted(group)), chooser)


def _deciding_edge(field: Field, offset: int, uses: list[_Use]) -> str | None:
    """The trait of a value that foretells the word. Failing that, each value may have its own."""
    examples = [use[:2] for use in uses]
    distinct = list(dict.fromkeys(examples))
    if len(distinct) > (1 + 2 * SLIPS) * len({value for value, _ in distinct}):
        return None
    if field.is_numeric:  # Its first digits cannot decide what follows it, though 2nd and 22nd suggest so.
        trial = best_trial([edge for edge in OF_NUMBERS if offset < 0 or edge != "opening"], examples)
        if _are_bands(distinct):
            return trial.edge if trial.edge == BY_SIGN and _is_telling(trial, examples) else None
        if _is_telling(trial, examples):
            return trial.edge
    elif _is_telling(trial := best_trial(OF_WORDS, distinct), distinct):
        return trial.edge
    if len(examples) < USUAL * len(distinct) or not _is_telling(best_trial([WHOLE], examples), examples):
        return None
    # Too few values to prove a trait, but one that never errs on them may serve for new ones.
    return trial.edge if not (field.is_numeric or trial.wrong) and trial.right.total() >= USUAL else WHOLE


def _are_bands(examples: Labelled) -> bool:
    """Whether each word has a range of numbers to itself, as "low" and "high" do. Limits explain that."""
    amounts = sorted((one.amount, word) for value, word in examples if (one := quantity_of(value)))
    runs = [len(list(run)) for _, run in groupby(word for _, word in amounts)]
    return len(runs) == len({word for _, word in amounts}) and min(runs, default=0) > RECURS


def _is_telling(trial: Trial, examples: Labelled) -> bool:
    counts = Counter(word for _, word in examples)
    gain = sum(right * math.log(len(examples) / counts[word]) for word, right in trial.right.items())
    finds_each = all(trial.right[word] >= HALF * count for word, count in counts.items())
    return gain >= EVIDENCE and finds_each and trial.wrong <= SLIPS * len(examples)


def _is_another_fields_choice(uses: list[_Use]) -> bool:
    """A name's script foretells the next word too, but it is the language that chooses it."""
    words: dict[Category, Counter[str]] = defaultdict(Counter)
    for use in uses:
        for category in use.context:
            words[category][use.word] += 1
    foretold: Counter[str] = Counter()
    for (name, _), counts in words.items():
        foretold[name] += max(counts.values())
    rarer = min(Counter(use.word for use in uses).values())
    return any(len(uses) - right <= SLIPS * rarer for right in foretold.values())
