"""The user's phrasebook: a table with a sentence in each row, read as data."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import regex
from msgspec.structs import replace

from nlgtool.data.readers.grid import RawRow, raw_rows
from nlgtool.data.readers.options import ReadOptions, located
from nlgtool.data.record import MAX_TEXT_CHARACTERS, field_name
from nlgtool.data.sheets import TABLE_SUFFIXES, unguarded
from nlgtool.errors import UserError, unknown
from nlgtool.files import suffix_of
from nlgtool.grounding.condition_text import describe, parse_when
from nlgtool.grounding.conditions import NO, YES, can_hold
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.observer import counted
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.templates import Template
from nlgtool.values.learn import AnyRendering
from nlgtool.values.markup import escapes_in

COLUMNS = ("sentence", "when", "approved", "rows", "example", "states", "required", "vouched")
MAX_SENTENCES = 5000
_VOUCHED = regex.compile(r"by (\d+) examples?(?: if (.+))? \[(\w+)\]", regex.DOTALL)
_NEAR = 0.75


class Line(NamedTuple):
    """The cells that decide anything."""

    row: int
    sentence: str
    when: str
    approved: str
    states: str
    required: str
    vouched: str


class PhrasebookFile:
    def __init__(self, path: Path, lines: list[Line] | None = None):
        """A file that is not there yet has no lines."""
        if suffix_of(path) not in TABLE_SUFFIXES:
            raise UserError(f"{path}: a phrasebook is a .csv, .tsv or .xlsx file.")
        self.path, self.fields = path, set[str]()  # Those that its sentences and conditions name.
        self.lines = lines if lines is not None else list(_lines(path)) if path.exists() else []

    def read(
        self, columns: Collection[str], is_complete: bool, more: Iterable[str] = ()
    ) -> tuple[list[Sentence], Lexicon]:
        """With what its formats show about the fields.

        Unless the columns are complete, only a slip is refused.
        """
        sentences, templates = [], []
        for line in self.lines:
            with located(self.path, line.row, "row"):
                templates.append(Template(line.sentence, columns))
                sentences.append(_sentence(line, templates[-1], columns))
        named = [_fields_of(*entry) for entry in zip(self.lines, sentences, templates, strict=True)]
        self.fields = set[str]().union(*named)
        for line, sentence, own in zip(self.lines, sentences, named, strict=True):
            with located(self.path, line.row, "row"):
                if sentence.approved is not False:
                    self._check_fields(own, columns, is_complete)
        known = dict.fromkeys(
            (*columns, *sorted(self.fields), *(() if is_complete else map(field_name, more)))
        )
        lexicon = _lexicon(self.lines, sentences, templates, known)
        return [
            _with_its_duty(*pair, lexicon.subject) for pair in zip(sentences, templates, strict=True)
        ], lexicon

    def _check_fields(self, names: set[str], columns: Collection[str], is_complete: bool) -> None:
        for name in sorted(names.difference(columns)):
            if is_complete or get_close_matches(name, set(columns) - self.fields, 1, _NEAR):
                raise unknown("field", name, sorted(columns))


def header_and_rows(path: Path) -> tuple[RawRow, list[RawRow]]:
    """No row is taken for totals or units here, as it may be in a table of records."""
    filled = (row for row in raw_rows(path, ReadOptions()) if any(map(str.strip, row.cells)))
    rows = dropwhile(lambda row: "sentence" not in map(field_name, row.cells), filled)
    if not (header := next(rows, None)):
        raise UserError(f"{path}: a phrasebook needs a column named 'sentence'.")
    if len(body := list(islice(rows, MAX_SENTENCES + 1))) > MAX_SENTENCES:
        raise UserError(f"{path}: a phrasebook may have at most {MAX_SENTENCES:,} sentences.")
    return header, body


def _lines(path: Path) -> Iterator[Line]:
    header, rows = header_and_rows(path)
    names = [field_name(cell) for cell in header.cells]
    for name in names:
        meant = (
            get_close_matches(name, set(Line._fields[1:]) - set(names), 1, _NEAR)
            if name not in COLUMNS
            else []
        )
        if meant or (name in COLUMNS and names.count(name) > 1):
            problem = f"is unknown. Did you mean '{meant[0]}'?" if meant else "stands twice."
            raise UserError(f"{path}: the column '{name}' {problem}")
    for row in rows:
        cells = dict(zip(names, (unguarded(cell.strip()) for cell in row.cells), strict=False))
        with located(path, row.line, "row"):
            if any(map(str.strip, row.cells[len(names) :])):
                raise UserError(
                    "it has more cells than the header. Put a sentence that holds a comma in quotes"
                )
            if max(map(len, row.cells)) > MAX_TEXT_CHARACTERS:
                raise UserError(f"a cell is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
        if cells.get("sentence") and row.cells != header.cells:
            yield Line(row.line, *(cells.get(name, "") for name in Line._fields[1:]))


def _sentence(line: Line, template: Template, columns: Collection[str]) -> Sentence:
    when, answer = parse_when(line.when, columns), line.approved.casefold()
    if answer and answer not in (*YES, *NO):
        raise UserError(f"approved is '{line.approved}'. Write yes or no, or leave it empty")
    if answer not in NO and not can_hold(when, template.needs):
        raise UserError(
            f"the sentence can never apply, since no row with its fields meets '{line.when}'. "
            "Change the condition, or give each case a row of its own"
        )
    sentence = Sentence(
        line.sentence, when, _names(line.states), approved=answer in YES if answer else None, row=line.row
    )
    found = _VOUCHED.fullmatch(line.vouched)
    if not found or found[3] != _seal(line.sentence, line.when, line.states, found[2] or ""):
        return sentence
    return replace(sentence, vouched=parse_when(found[2] or "", columns), support=int(found[1]))


def _with_its_duty(sentence: Sentence, template: Template, subject: str) -> Sentence:
    """One with no field is written wherever it applies, as is a conditional one with only the subject."""
    is_an_aside = not template.states or (set(template.states) == {subject} and bool(sentence.when))
    return replace(sentence, always=is_an_aside and not sentence.states)


def _names(cell: str) -> tuple[str, ...]:
    return tuple(field_name(name) for name in cell.split(";" if ";" in cell else ",") if name.strip())


def _required(line: Line, sentence: Sentence, template: Template) -> tuple[str, ...]:
    if (answer := line.required.casefold()) in (*YES, *NO):
        return (*template.needs, *sentence.states) if answer in YES else ()
    return _names(line.required)


def _fields_of(line: Line, sentence: Sentence, template: Template) -> set[str]:
    tested = (name for condition in sentence.when for name in condition.term.fields)
    return {*template.needs, *sentence.states, *tested, *_required(line, sentence, template)}


def _lexicon(
    lines: Sequence[Line],
    sentences: Sequence[Sentence],
    templates: Sequence[Template],
    names: Collection[str],
) -> Lexicon:
    renderings: dict[str, list[AnyRendering]] = defaultdict(list)
    used = [
        entry for entry in zip(lines, sentences, templates, strict=True) if entry[1].approved is not False
    ]
    for term, rendering in (slot for *_, template in used for slot in template.slots):
        renderings[term.name].append(rendering)
    required = {name for line, sentence, template in used for name in _required(line, sentence, template)}
    opening = next((entry for entry in used if entry[2].states), None)
    subject = next((name for name in names if opening and name in opening[2].states), "")
    return Lexicon(
        fields={
            name: Field(required=name in required, renderings=renderings[name]) for name in sorted(names)
        },
        escapes=escapes_in([" ".join(line.sentence for line in lines)]),
        subject=subject if opening and (not opening[1].when or subject in required) else "",
    )


def line_of(sentence: Sentence, row: int, headings: Mapping[str, str], lexicon: Lexicon) -> Line:
    """`vouched` ends in a digest of the row, so that the examples do not vouch for an edited one."""
    template = Template(sentence.text, headings)
    fields = [name for name in headings if name in (*template.needs, *sentence.states)]
    required = [
        name for name in fields if lexicon.fields[name].required and not lexicon.fields[name].required_when
    ]
    # Else a conditional opening that only names the subject would be read as a remark to add.
    named = (
        template.states
        if len(fields) == 1 and sentence.when and not sentence.always and fields == [lexicon.subject]
        else []
    )
    when, states = (
        describe(sentence.when, headings),
        "; ".join(headings[name] for name in (*named, *sentence.states)),
    )
    rows = describe(sentence.vouched or (), headings)
    seal = _seal(sentence.text, when, states, rows)
    vouched = f"by {counted(sentence.support, 'example')}{f' if {rows}' * bool(rows)} [{seal}]"
    needed = "yes" if fields and required == fields else "; ".join(map(headings.__getitem__, required))
    return Line(row, sentence.text, when, "", states, needed, "" if sentence.vouched is None else vouched)


def _seal(*cells: str) -> str:
    return hashlib.sha256("\0".join(cell.strip() for cell in cells).encode()).hexdigest()[:6]
