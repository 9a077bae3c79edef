"""Choosing among a record's finished hypotheses: the first, in order of preference, that has no fault."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Finding, truncation
from nlgtool.decoding.consensus import by_consensus
from nlgtool.decoding.item import Item
from nlgtool.decoding.search import Hypothesis
from nlgtool.grounding.alignment import align
from nlgtool.grounding.findings import SEVERITY, findings_in, over_length, severity
from nlgtool.grounding.reading import Reading
from nlgtool.phrasebook.vouching import Backing, Vouch
from nlgtool.thresholds import FORCED

# Both are weights against log probability.
_SLOT_ERROR = 10.0  # In reranking (Wen et al., 2015).
_OPTIONAL = 5.0  # For an optional field that training texts always state, and less for the others.


@dataclass(frozen=True)
class Draft:
    """It is checked only as far as it takes to tell whether another is better."""

    hypothesis: Hypothesis
    reading: Reading
    from_search: list[Finding]
    vouch: Vouch

    @cached_property
    def backing(self) -> Backing:
        return self.vouch(self.reading)

    @cached_property
    def findings(self) -> list[Finding]:
        return self._from_reading + self.from_search + self.backing.findings

    @cached_property
    def severity(self) -> int:
        return severity(self.findings)

    def is_less_faulty(self, than: int) -> bool:
        known = severity(self.from_search)
        if not self._is_surely_doubted:
            return known + severity(self.backing.findings) < than and self.severity < than
        known += SEVERITY["unverified"]
        return known < than and known + severity(self._from_reading) < than and self.severity < than

    @cached_property
    def _from_reading(self) -> list[Finding]:
        return findings_in(self.reading)

    @cached_property
    def _is_surely_doubted(self) -> bool:
        return self.vouch.surely_doubts(self.reading)


class Checks(NamedTuple):
    """All that a searched text is held to."""

    settings: SearchSettings
    vouch: Vouch

    def draft(self, item: Item, hypothesis: Hypothesis, reading: Reading | None = None) -> Draft:
        reading, settings = reading or _reading(item, hypothesis), self.settings
        findings = over_length(text := reading.text, settings.max_characters)
        if len(hypothesis.tokens) == settings.max_length:
            findings.append(truncation(text))
        if hypothesis.regret > FORCED and not settings.sample:
            span = [*item.written(hypothesis.tokens)[1], (len(text), len(text))][hypothesis.regretted]
            findings.append(
                Finding("forced", *span, None, "the model would have written something else here")
            )
        return Draft(hypothesis, reading, findings, self.vouch)


def chosen_drafts(
    items: Sequence[Item], found: list[list[Hypothesis]], checks: Checks, grounded: bool
) -> list[list[Draft]]:
    """For each record, its `n_best` texts. Without grounding, their faults play no part."""
    settings = checks.settings
    picks_fields = grounded and not items[0].indexed.compiled.lexicon.complete
    if settings.consensus and settings.beam > 2 and not (settings.sample or settings.rerank or picks_fields):
        found = by_consensus(found, settings.beam, [item.word_counts() if grounded else {} for item in items])
    return [
        _least_faulty(_preferred(item, hypotheses, checks, picks_fields), settings.n_best, grounded)
        for item, hypotheses in zip(items, found, strict=True)
    ]


def _reading(item: Item, hypothesis: Hypothesis) -> Reading:
    return align(item.indexed, item.text(hypothesis.tokens))


def _preferred(item: Item, found: list[Hypothesis], checks: Checks, picks_fields: bool) -> Iterable[Draft]:
    """In order of preference, and checked only when they are asked for."""

    def cost(hypothesis: Hypothesis, reading: Reading) -> float:
        if settings.rerank:
            left_or_doubled = len(reading.unsaid) + len(reading.repeated)
            errors = max(item.miscounted(hypothesis.tokens), left_or_doubled) + len(reading.unsupported)
            return _SLOT_ERROR * errors - hypothesis.rank
        unsaid = (field for slot, field in enumerate(item.indexed.fields) if slot not in reading.stated)
        return _OPTIONAL * sum(field.stated for field in unsaid if not field.required) - hypothesis.rank

    if (settings := checks.settings).sample:
        found = sorted(found, key=lambda hypothesis: hypothesis.place)
    read: Iterable[tuple[Hypothesis, Reading]] = ((one, _reading(item, one)) for one in found)
    if not settings.sample and (settings.rerank or picks_fields):
        read = sorted(read, key=lambda one: cost(*one))
    return (checks.draft(item, *one) for one in read)


def _least_faulty(drafts: Iterable[Draft], count: int, grounded: bool) -> list[Draft]:
    """So many distinct texts. Among equals the earlier wins, so enough faultless ones end the looking."""
    distinct, faultless = dict[str, Draft](), list[Draft]()
    for draft in drafts:
        if distinct.setdefault(draft.reading.text, draft) is draft and (
            not grounded or draft.is_less_faulty(than=1)
        ):
            faultless.append(draft)
            if len(faultless) == count:
                return faultless
    best = list[Draft]()
    for draft in distinct.values():
        if len(best) < count or draft.is_less_faulty(than=best[-1].severity):
            best = sorted([*best, draft], key=lambda one: grounded * one.severity)[:count]
    return best
