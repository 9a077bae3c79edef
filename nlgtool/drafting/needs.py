"""Which sentences a table's rows need, and which rows still lack one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nlgtool.data.record import Record
from nlgtool.grounding.facts import cells_of
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.terms import Cells, Term, value_key
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.choices import Entry
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.planner import Planner

_NOTHING = frozenset[str]()
_EXAMPLES, _NAMED_ROWS = 6, 10
_OUTWEIGHING = 10**6  # Examples. The user's own sentence is plainer than any that was learned.


def needed_sentences(
    rows: Iterable[Record], own: Sequence[Sentence], offered: Sequence[Sentence], lexicon: Lexicon
) -> list[Sentence]:
    """Of those `offered`, in their order: what the rows need besides the user's `own`."""
    known, asides = {one.text for one in own}, {one.when for one in own if one.always or one.states}
    new = [one for one in offered if one.text not in known and not (one.always and one.when in asides)]
    kept = [
        replace(one, approved=True, vouched=None, examples=_OUTWEIGHING)
        for one in own
        if one.approved is not False
    ]
    before, after = Planner(kept, lexicon, is_users=True), Planner([*kept, *new], lexicon, is_users=False)
    cells = (cells_of(row, lexicon) for row in rows)
    used = set[int]()
    for old, situation in {(before.situation(one), after.situation(one)) for one in cells}:
        plan, own_plan = after.plans(situation, _NOTHING)[0], before.plans(old, _NOTHING)[0]
        stated = own_plan.stated.union(*(choice.alternatives[0].worded for choice in own_plan.choices))
        entries = (choice.alternatives[0] for choice in plan.choices)
        used.update(one.place for one in entries if one.sentence.always or not one.fields <= stated)
    return [sentence for place, sentence in enumerate(new, len(kept)) if place in used]


class Gap(NamedTuple):
    """What one row lacks. An example for one row serves those with the same gap, or a part of it."""

    fields: frozenset[str]
    case: tuple[str | None, ...]  # Its answers to the conditions that keep a sentence from stating them.


class Survey:
    """How a phrasebook serves a table."""

    def __init__(self, composer: Composer, wanted: Sequence[str], categorical: set[str]):
        self._composer, self._wanted, self._categorical = composer, frozenset(wanted), categorical
        self.rows, self.first_uncovered = 0, list[str | int]()
        self.doubted = set[int]()  # Sentences that take values for which the examples do not vouch.
        self.uses: Counter[int] = Counter()  # By a sentence's row in the file.
        self.examples: dict[int, list[str]] = defaultdict(list)
        self._first_rows: dict[tuple[Gap, bool], str | int] = {}  # By whether they have a text already.
        self.gap_counts: Counter[Gap] = Counter()
        self._kinds: dict[int, set[object]] = defaultdict(set)

    def add(self, record: Record, exempt: Iterable[str] = ()) -> None:
        cells, chosen = cells_of(record, self._composer.lexicon), self._composer.chosen_for(record)
        self.rows += 1
        for entry, filled in chosen:
            self.uses[entry.sentence.row] += 1
            self._note_example(entry, cells, filled)
        if missing := self._wanted.intersection(cells.values).difference(
            exempt, *(entry.fields | entry.worded for entry, _ in chosen)
        ):
            entries = (one for one in self._composer.planner.entries if one.fields & missing)
            failed = {
                one.term: None
                for entry in entries
                for one in entry.sentence.when
                if one.relation == "=" and not one.answer(cells)
            }
            self.gap_counts[gap := Gap(missing, tuple(map(cells.text, failed)))] += 1
            self._first_rows.setdefault((gap, bool(record.references)), record.id)
            self.first_uncovered += [record.id] * (len(self.first_uncovered) < _NAMED_ROWS)

    def _note_example(self, entry: Entry, cells: Cells, filled: str) -> None:
        """One for each kind of value: a list or one item, 1 or another number, each of a few categories."""
        examples, seen = self.examples[entry.sentence.row], self._kinds[entry.sentence.row]
        doubts = [one for one in entry.sentence.vouched or () if not one.answer(cells)]
        self.doubted.update([entry.sentence.row] * bool(doubts))
        if len(examples) < _EXAMPLES:
            kinds: set[object] = {(name, self._kind(name, cells)) for name in entry.template.needs}
            kinds.update(doubts)
            examples += [filled.strip()] * (not examples or not kinds <= seen)
            seen.update(kinds)

    def _kind(self, name: str, cells: Cells) -> object:
        value, shape = cells.values[name], cells.text(Term("shape", (name,)))
        if shape == "number":
            amount = cells.amount(Term("value", (name,))) or 0
            return cells.text(Term("unit", (name,))), amount < 0, amount == 0
        return shape, len(cells.items(name)) > 1, value_key(value) if name in self._categorical else None

    def rows_to_write(self) -> list[tuple[str | int, Gap]]:
        """The fewest rows whose examples would close the gaps, those that close most first."""
        left, chosen = (
            Counter(dict(self.gap_counts.most_common(_NAMED_ROWS**2))),
            list[tuple[str | int, Gap]](),
        )

        def served(gap: Gap) -> list[Gap]:
            return [one for one in left if one.fields <= gap.fields and one.case in ((), gap.case)]

        while left and len(chosen) < _NAMED_ROWS:
            best = max(left, key=lambda gap: sum(left[one] for one in served(gap)))
            chosen.append((self._first_rows.get((best, False)) or self._first_rows[best, True], best))
            for gap in served(best):
                del left[gap]
        return chosen
