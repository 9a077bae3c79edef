"""Learning the words that turn a yes/no field's phrase into its opposite."""

from collections import Counter, defaultdict

from nlgtool.grounding.dependence import CAUTION, dependence, lift
from nlgtool.grounding.evidence import Evidence, Meanings
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.matching import words_before
from nlgtool.text.words import Words, is_number
from nlgtool.thresholds import HALF

_STRENGTH = 0.4


def _is_two_sided(evidence: Evidence, name: str) -> bool:
    """Whether two values make up most of the field, as yes and no do."""
    counts = [len(evidence.holders(category)) for category in evidence.categories if category[0] == name]
    return len(counts) > 1 and sum(counts[2:]) < min(counts[:2]) * HALF


def add_negators(evidence: Evidence, lexicon: Lexicon, meanings: Meanings) -> list[Words]:
    """For each flag, the word before its phrases that most surely means the other value."""
    flags = {name for name, field in lexicon.fields.items() if field.flag and _is_two_sided(evidence, name)}
    if not flags:
        return []
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, Counter[str]] = defaultdict(Counter)
    adjacent, uses, misses = Counter[str](), Counter[str](), Counter[str]()
    for pair, reading in evidence.readings.items():
        for match in reading.matches:
            if match.meaning and not match.negated and (name := match.meaning[0][0]) in flags:
                held = [value for field, value in evidence.indexes[pair].categories if field == name]
                before, field = words_before(reading.words, match.start, 0), lexicon.fields[name]
                if (
                    len(held) == 1
                    and held[0] in list(field.phrases)[:2]
                    and set(before).isdisjoint(field.negators)
                ):
                    seen[name].update(set(before))
                    uses[name] += 1
                    if held[0] != match.meaning[0][1]:
                        misses[name] += 1
                        wrong[name].update(set(before))
                    adjacent.update(before[-1:])
    added: list[Words] = []
    for name in sorted(wrong):
        bounds = {word: float(lift(count, seen[name][word])) for word, count in wrong[name].items()}
        counts = (list(wrong[name].values()), [seen[name][word] for word in bounds], misses[name], uses[name])
        depends = dependence(*counts, _STRENGTH, caution=CAUTION)
        sure = [word for word, found in zip(bounds, depends, strict=True) if found and not is_number(word)]
        if sure:
            # Words that come with the negator are just as sure, so of those take the one next to the phrase.
            surest = max(bounds[word] for word in sure)
            word = max((adjacent[word], word) for word in sure if bounds[word] >= surest - 0.05)[1]
            lexicon.fields[name].negators = [*lexicon.fields[name].negators, word]
            for phrase in [p for p, meaning in meanings.items() if word in p and meaning[0][0] == name]:
                del meanings[phrase]
            added.append((word,))
    return added
