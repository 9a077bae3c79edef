"""Learning rules: for each cue, the conditions that its uses keep to.

Agreement, a band's word, the order of two teams, a field that one kind of row omits and a sentence that
belongs to one category are all such rules. Shape: R records.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nlgtool.grounding.conditions import Condition, When
from nlgtool.grounding.dependence import Array
from nlgtool.grounding.fitting import Fit, Fitter
from nlgtool.grounding.lexicon import Derived, Lexicon, Rule
from nlgtool.grounding.patterns import GAP, Pattern, Sketch, anchor_of
from nlgtool.grounding.questions import amount_terms, category_terms
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.subjects import personal_values
from nlgtool.grounding.terms import Term, cell
from nlgtool.text.words import BREAK, REDACTED, words_of
from nlgtool.thresholds import EVIDENCE, FEW_VALUES, HALF, NEARLY_ALL, RECURS, SLIPS

# No recurring first name is needed to show that these are guesses.
_PRONOUNS = ({"he", "him", "his"}, {"she", "her"})
_ANYONES = 0.75  # Wording that so many names have belongs to none of them.


class Learned(NamedTuple):
    rules: list[Rule]
    derived: dict[str, Derived]  # What the rules ask of a row, that a network could not see for itself.
    sentences: list[str]  # Those without a value that every text has, wherever their conditions hold.
    required_when: dict[str, tuple[When, float]]  # For a field, and the share of such texts that state it.


def learn_rules(readings: Sequence[Reading], lexicon: Lexicon) -> Learned:
    uses = _Uses(readings, lexicon.subject)
    learner = _Learner(uses, lexicon, personal_values(readings, repeated=True))
    asides = list(learner.predicted_sentences())
    sentences = sorted({" ".join(uses.words_in(one.pattern)).strip(f" {BREAK}") for one in asides} - {""})
    # No name may be stored.
    known = lexicon.known_words().union(*map(words_of, sentences), *(one.headings for one in uses.indexes))
    fitted = list(learner.cue_rules(known))
    rules = [rule for rule, _ in fitted]
    rules += [*_unexplained_pronouns(uses, rules), *asides]
    return Learned(
        rules,
        _derived(fitted, lexicon, sum(one.is_row for one in uses.indexes)),
        sentences,
        dict(learner.required_when()),
    )


class _Uses:
    """Which records' texts have each cue, and each sentence that states nothing of its own."""

    def __init__(self, readings: Sequence[Reading], subject: str):
        self.readings = readings
        self.indexes = list({id(one.indexed): one.indexed for one in readings}.values())
        rows = {id(indexed): row for row, indexed in enumerate(self.indexes)}
        self.cues: dict[Pattern, set[int]] = defaultdict(set)
        self.fields: dict[str, str] = {}  # Of each token that is an anchor.
        self.asides: dict[Pattern, list[int]] = defaultdict(list)  # A row for each text.
        self.unexplained = {rows[id(one.indexed)] for one in readings if one.unsupported}
        self.texts_R = np.bincount([rows[id(one.indexed)] for one in readings])
        for reading in readings:
            for sketch in sketches_of(reading):
                self._add(sketch, rows[id(reading.indexed)], subject if reading.indexed.is_row else None)

    def _add(self, sketch: Sketch, row: int, subject: str | None) -> None:
        anchors = [sketch.tokens[at] for at in sketch.anchors[1:-1]]
        self.fields |= {text: token.field for token in anchors for text in (token.text, token.cue)}
        for cue, _ in sketch.cues():
            self.cues[cue].add(row)
        if subject is not None and all(token.field == subject and token.rendering for token in anchors):
            self.asides[sketch.pattern].append(row)

    def words_in(self, pattern: Pattern) -> tuple[str, ...]:
        return words_of(" ".join(token for token in pattern if token not in self.fields and token[0] != "<"))

    def neighbours(self) -> dict[str, list[tuple[str, set[int]]]]:
        """For each word, the fields that come next before or after it, with the records where they do."""
        found: dict[str, list[tuple[str, set[int]]]] = defaultdict(list)
        for cue, users in self.cues.items():
            for word, anchor in (cue[::2], cue[::-2]) if cue[1:-1] == (GAP,) and len(users) >= RECURS else ():
                if anchor in self.fields and word not in self.fields:
                    found[word].append((self.fields[anchor], users))
        return found

    def mask(self, rows: Collection[int]) -> Array:
        return np.bincount(np.fromiter(rows, np.int64), minlength=len(self.indexes)) > 0


class _Learner:
    def __init__(self, uses: _Uses, lexicon: Lexicon, personal: set[tuple[str, str]]):
        self._uses, self._lexicon, self._personal = uses, lexicon, personal
        rows = [indexed.cells for indexed in uses.indexes]
        terms = list(category_terms(uses.readings, lexicon)), list(amount_terms(rows, lexicon))
        self._fitter = Fitter(rows, *terms, expected=set(map(cell, uses.indexes[0].compiled.steering)))
        self._all_R = np.ones(len(rows), bool)
        self._stating = {name: uses.mask(uses.cues[anchor_of(name),]) for name in set(uses.fields.values())}

    def cue_rules(self, known: set[str]) -> Iterator[tuple[Rule, float]]:
        """With the evidence.

        A cue could have stood wherever its fields are stated and its words may stand.
        """
        uses, beside = self._uses, self._uses.neighbours()
        possible, fits, masks_seen = dict[str, Array](), dict[object, Fit](), dict[bytes, Array]()
        for cue in sorted((cue for cue, users in uses.cues.items() if len(users) >= RECURS), key=len):
            if not known.issuperset(uses.words_in(cue)):
                continue
            anchored = {uses.fields[token] for token in cue if token in uses.fields}
            others, users = (entry for token in cue for entry in beside[token]), uses.cues[cue]
            needed = NEARLY_ALL * len(users)
            near = frozenset(anchored).union(
                name for name, own in others if len(own) >= needed and len(own & users) >= needed
            )
            near = near if uses.words_in(cue) not in ((), (BREAK,)) or cue[0][0] == "{" else frozenset()
            masks = [
                *map(self._stating.__getitem__, anchored),
                *(possible[one] for one in cue if one in possible),
            ]
            eligible_R = np.logical_and.reduce([self._all_R, *masks])
            packed = np.packbits(eligible_R).tobytes()
            eligible_R = masks_seen.setdefault(packed, eligible_R)  # Fits keep it, and many have the same.
            if (key := (near, packed, frozenset(users))) not in fits:
                fits[key] = self._fitter.fit(np.array(sorted(users)), eligible_R, near)
            if rule := self._rule(cue, fit := fits[key], eligible_R, near):
                possible |= {cue[0]: fit.meeting_R} if len(cue) == 1 else {}
                yield rule, fit.evidence

    def _rule(self, cue: Pattern, fit: Fit, eligible_R: Array, near: Collection[str]) -> Rule | None:
        support, impersonal = (
            len(self._uses.cues[cue]),
            [one for one in fit.when if not self._is_personal(one, near)],
        )
        when = tuple(map(self._without_personal_values, impersonal))
        if len(when) < len(fit.when) and GAP in cue and self._uses.words_in(cue) in ((), (BREAK,)):
            return None  # An order of fields, with no words, guesses nothing about a name.
        if len(when) < len(fit.when) and fit.meeting_R.sum() < min(
            support / HALF, _ANYONES * eligible_R.sum()
        ):
            return Rule(cue, when, support, ban="guess")
        return Rule(cue, when, support) if when else None

    def _is_personal(self, condition: Condition, near: Collection[str] = ()) -> bool:
        """Whether only a name decides, as it does between "he" and "she"."""
        if condition.term.kind == "first word":
            name = condition.term.fields[0]
            return name not in near or (
                name == self._lexicon.subject and any(one[0] == name for one in self._personal)
            )
        return len(self._without_personal_values(condition).values) <= HALF * len(condition.values)

    def _without_personal_values(self, condition: Condition) -> Condition:
        name = (
            condition.term.fields[0] if condition.term.kind == "value" and condition.relation == "=" else None
        )
        return replace(
            condition, values=tuple(one for one in condition.values if (name, one) not in self._personal)
        )

    def predicted_sentences(self) -> Iterator[Rule]:
        """Any other such sentence makes a claim that no column holds.

        Those with one condition are alternatives.
        """
        uses, groups = self._uses, defaultdict[object, list[tuple[Pattern, Fit]]](list)
        for pattern, users in uses.asides.items():
            if len(set(users)) >= min(RECURS, len(uses.indexes)) and REDACTED not in pattern:
                fit = self._fitter.fit(np.unique(users), self._all_R)
                groups[fit.when or pattern].append((pattern, fit))
        predicted = [entry for group in groups.values() if self._is_predicted(group) for entry in group]
        served: dict[Term, Array] = defaultdict(lambda: ~self._all_R)
        for _, fit in predicted:
            for condition in fit.when:
                served[condition.term] |= fit.meeting_R
        for pattern, fit in predicted:
            if all(self._is_a_reason(condition, served[condition.term]) for condition in fit.when):
                yield Rule(pattern, fit.when, len(set(uses.asides[pattern])))

    def _is_predicted(self, group: list[tuple[Pattern, Fit]]) -> bool:
        uses, meeting_R = self._uses, group[0][1].meeting_R
        users = [row for pattern, _ in group for row in uses.asides[pattern]]
        texts_R = np.minimum(np.bincount(users, minlength=len(meeting_R)), uses.texts_R)
        return bool(texts_R[meeting_R].sum() >= NEARLY_ALL * uses.texts_R[meeting_R].sum())

    def _is_a_reason(self, condition: Condition, served_R: Array) -> bool:
        """Among many makers, one's few products share a sentence by being copies.

        Unless most makers have one.
        """
        field = self._lexicon.fields.get(condition.term.fields[0])
        is_open = condition.term.kind == "value" and field and not (field.closed or field.is_typed)
        return not self._is_personal(condition) and (not is_open or bool(served_R.mean() >= HALF))

    def required_when(self) -> Iterator[tuple[str, tuple[When, float]]]:
        """A text with unexplained words may state the field in a way not learned, so it omits nothing."""
        uses, holders = self._uses, defaultdict[str, list[int]](list)
        for row, indexed in enumerate(uses.indexes):
            for name in indexed.cells.values if indexed.is_row else ():
                holders[name].append(row)
        unexplained_R = uses.mask(uses.unexplained)
        for name in sorted(self._stating.keys() - self._lexicon.derived.keys()):
            holders_R = uses.mask(holders[name])
            fit = self._fitter.fit(np.flatnonzero(self._stating[name]), holders_R)
            exempt_R = holders_R & ~fit.meeting_R
            is_explained = (exempt_R & unexplained_R).sum() < HALF * exempt_R.sum()
            # A value that is never written as it stands may have words of its own, unless it is a number.
            is_own = not self._lexicon.fields[name].is_numeric and any(
                one.term.fields == (name,) for one in fit.when
            )
            if is_explained and not is_own and not any(map(self._is_personal, fit.when)):
                yield name, (fit.when, float(self._stating[name][fit.meeting_R].mean()))


def _unexplained_pronouns(uses: _Uses, rules: Sequence[Rule]) -> list[Rule]:
    used = [sorted(word for word in words if uses.cues.get((word,))) for words in _PRONOUNS]
    decided = {
        rule.pattern for rule in rules if rule.ban or any(one.term.kind == "value" for one in rule.when)
    }
    return [Rule((word,), ban="guess") for words in used for word in words if (word,) not in decided] * all(
        used
    )


def _derived(rules: Sequence[tuple[Rule, float]], lexicon: Lexicon, rows: int) -> dict[str, Derived]:
    """The few that explain most. A network reads a row's categories, and which fields it has, for itself."""
    total: Counter[Derived] = Counter()
    for rule, evidence in (entry for entry in rules if rows and entry[1] >= max(EVIDENCE, SLIPS * rows)):
        hidden = (
            one
            for one in rule.when
            if not (one.term.is_an_edge and lexicon.fields[one.term.fields[0]].closed)
        )
        total.update(dict.fromkeys(filter(None, map(_as_a_fact, hidden)), round(evidence)))
    return dict(sorted((_name(fact), fact) for fact, _ in total.most_common(FEW_VALUES)))


def _as_a_fact(condition: Condition) -> Derived | None:
    term = condition.term
    if condition.relation in ("<", ">="):
        return Condition(term, ">=", condition.values)
    if term.kind == "value":
        return Term("en plural", term.fields) if condition.values == ("1",) else None
    if term.kind == "first word":
        return Condition(term, "=", condition.values)
    return None if term.kind in ("presence", "unit") else term


def _name(fact: Derived) -> str:
    if isinstance(fact, Term):
        return fact.name
    return f"{fact.term.name} {'is' if fact.relation == '=' else 'at least'} {' or '.join(fact.values)}"
