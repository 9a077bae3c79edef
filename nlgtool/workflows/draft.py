"""A table, with some example texts or none, to a phrasebook for the user to approve."""

import shutil
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nlgtool.config import DEFAULT_PHRASEBOOK, Hardware
from nlgtool.data.readers import ReadOptions, columns_of
from nlgtool.data.sheets import TABLE_SUFFIXES, Cell
from nlgtool.drafting.chat import local_chat, remembering, served_chat, server_name
from nlgtool.drafting.needs import Survey, needed_sentences
from nlgtool.drafting.proposals import Proposer
from nlgtool.drafting.sheet import Changes, check_editable, write_phrasebook
from nlgtool.drafting.table import Table
from nlgtool.effects import refuse_idle
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output_file, suffix_of
from nlgtool.folders import locked_partial
from nlgtool.grounding.conditions import holds
from nlgtool.grounding.facts import cells_of
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.observer import Observer, counted
from nlgtool.phrasebook.answers import TableColumns
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.file import Line, PhrasebookFile, line_of
from nlgtool.phrasebook.learn import learn_phrasebook
from nlgtool.phrasebook.templates import Template
from nlgtool.workflows.inputs import Records, path_of, paths_among, records_from

_ANSWERS = "answers.jsonl"


class DraftedSentence(msgspec.Struct, frozen=True):
    sentence: str
    when: str
    is_new: bool
    needs_approval: bool
    rows: int
    examples: list[str]


class Draft(msgspec.Struct, frozen=True):
    sentences: list[DraftedSentence]  # In the file's order, without those that are rejected.
    rows: int
    examples: int
    uncovered: int  # Rows with a field that no sentence states for them.
    uncovered_ids: list[str | int]  # The first few.
    rows_to_write: list[
        tuple[str | int, list[str]]
    ]  # The ids of those that an example would help most, and its fields.
    unstated: list[str]  # The columns that no sentence states in any row.


def draft(
    input: Records,
    out: PathLike = DEFAULT_PHRASEBOOK,
    *,
    read: ReadOptions | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    brief: str | None = None,
    hardware: Hardware | None = None,
    observer: Observer | None = None,
) -> Draft:
    """Write the sentences that the rows need to `out`, or add to it. No edit or approval there is lost."""
    out, read, observer = Path(out), read or ReadOptions(), observer or Observer()
    _check(out, paths_among(input), llm, llm_url, brief)
    table = _table(input, read)
    with locked_partial(out.resolve(), is_worth_keeping=lambda work: (work / _ANSWERS).exists()) as work:
        lexicon, learned = _learned(table)
        file = PhrasebookFile(out)
        old = file.lines
        file = _extended(
            file, needed_sentences(table.rows(), _own(file, table), learned, lexicon), table, lexicon
        )
        if llm and (fields := _unstated(file, table, subject := lexicon.subject or table.subject)):
            proposer = Proposer(table.sample, subject, fields, brief, opens=subject not in file.fields)
            proposed = _proposed(proposer, llm, llm_url, hardware or Hardware(), work / _ANSWERS, observer)
            file = _extended(file, proposed, table, lexicon)
        sentences, survey = _surveyed(file, table, lexicon, wants_all=bool(llm) or not table.examples)
        if PhrasebookFile(out).lines != old:
            raise UserError(
                f"{out} was edited while the draft was being made. Run again, to add to it as it is now."
            )
        write_phrasebook(out, _changes(file.lines, survey))
    shutil.rmtree(work, ignore_errors=True)
    return _summary(file, sentences, survey, table)


def _check(
    out: Path, inputs: Sequence[Path], llm: str | None, llm_url: str | None, brief: str | None
) -> None:
    if not llm:
        refuse_idle("without --llm", {"llm_url": llm_url, "brief": brief})
    if suffix_of(out) not in TABLE_SUFFIXES or out.suffix.lower() == ".gz":
        raise UserError(f"{out}: choose a name that ends in .csv, .tsv or .xlsx.")
    check_output_file(out, inputs, overwrite=True)
    check_editable(out)


def _table(input: Records, read: ReadOptions) -> Table:
    """A file is read again for each pass, so that a long one need not fit in memory."""
    options, path = replace(read, keeps_dropped=True), path_of(input)
    if path and path.exists() and (path.is_file() or path.is_dir()):
        return Table(partial(records_from, path, options), read.drop_columns, columns_of(path, read))
    return Table(list(records_from(input, options)).__iter__, read.drop_columns, None)


def _learned(table: Table) -> tuple[Lexicon, list[Sentence]]:
    bare = {name: Field() for name in table.headings}
    if not table.examples:
        return Lexicon(fields=bare, subject=table.subject), []
    lexicon = learn_lexicon(table.examples)
    sentences = learn_phrasebook(
        table.examples, lexicon, TableColumns(table.headings, table.yes_or_no)
    ).sentences
    return replace(lexicon, fields=bare | lexicon.fields), sentences


def _own(file: PhrasebookFile, table: Table) -> list[Sentence]:
    return file.read(table.headings, table.has_all_columns)[0]


def _extended(
    file: PhrasebookFile, new: Sequence[Sentence], table: Table, lexicon: Lexicon
) -> PhrasebookFile:
    """A new sentence follows the last that has one of its fields, or else the openings, or all."""
    known = {line.sentence for line in file.lines}
    entries = [(line, Template(line.sentence, table.headings).needs) for line in file.lines]
    place = len(list(takewhile(lambda entry: lexicon.subject in entry[1], entries)))
    for sentence in (one for one in new if one.text not in known):
        needs = Template(sentence.text, table.headings).needs
        alike = [
            at
            for at, (line, own) in enumerate(entries, 1)
            if line.row > 0 and (own & needs) - {lexicon.subject}
        ]
        place = alike[-1] if alike else place if sentence.opens else len(entries)
        line = line_of(sentence, -len(entries) - 1, table.headings, lexicon)
        entries.insert(place, (line, needs))
        place += 1
    return PhrasebookFile(file.path, [line for line, _ in entries])


def _unstated(file: PhrasebookFile, table: Table, subject: str) -> list[str]:
    """The fields that some row still lacks a sentence for."""
    _, survey = _surveyed(file, table, Lexicon(), wants_all=True)
    missing = {name for gap in survey.gap_counts for name in gap.fields}
    return [name for name in table.headings if name in missing and name != subject]


def _proposed(
    proposer: Proposer, llm: str, url: str | None, hardware: Hardware, answers: Path, observer: Observer
) -> list[Sentence]:
    questions = proposer.questions
    keys = ", ".join(dict.fromkeys(fact.key for question in questions for fact in question.record.facts))
    rows = len({question.record.id for question in questions})
    sent = f"{counted(len(questions), 'question')} about {counted(rows, 'row')}"
    where = (
        f"Sending {sent} to {llm} at {server_name(url)}" if url else f"Asking {llm} {sent}, on this machine"
    )
    observer.note(f"{where}. Each has a row's name and a few of these columns: {keys}.")
    connect = partial(served_chat, llm, url) if url else partial(local_chat, llm, hardware)
    return proposer.sentences(remembering(connect, f"{llm} {url}", answers), observer)


def _surveyed(
    file: PhrasebookFile, table: Table, learned: Lexicon, wants_all: bool
) -> tuple[list[Sentence], Survey]:
    sentences, lexicon = file.read(table.headings, table.has_all_columns)
    wanted = (
        table.wordable
        if wants_all
        else [
            name
            for name, field in learned.fields.items()
            if field.required or (field.held == 0 and name in table.wordable and name not in learned.unused)
        ]
    )
    survey = Survey(Composer(sentences, lexicon, is_users=True), wanted, table.categorical)
    conditional = {name: field.required_when for name, field in learned.fields.items() if field.required_when}
    for row in table.rows():
        survey.add(
            row,
            exempt=[name for name, when in conditional.items() if not holds(when, cells_of(row, learned))],
        )
    return sentences, survey


def _changes(lines: Sequence[Line], survey: Survey) -> Changes:
    """A new line has a negative number. One that no row takes in the end is not added."""
    changes, last = Changes({}, {}), 0
    for line in lines:
        counts: dict[str, Cell] = {
            "rows": survey.uses[line.row],
            "example": " | ".join(survey.examples[line.row]),
        }
        if line.row > 0:
            changes.renewed[last := line.row] = counts
        elif survey.uses[line.row]:
            cells = {name: str(cell) for name, cell in line._asdict().items() if name != "row"}
            changes.added.setdefault(last, []).append(counts | cells)
    return changes


def _summary(file: PhrasebookFile, sentences: Sequence[Sentence], survey: Survey, table: Table) -> Draft:
    drafted = [
        DraftedSentence(
            line.sentence,
            line.when,
            line.row < 0,
            not one.approved and (one.vouched is None or line.row in survey.doubted),
            survey.uses[line.row],
            survey.examples[line.row],
        )
        for line, one in zip(file.lines, sentences, strict=True)
        if one.approved is not False and (line.row > 0 or survey.uses[line.row])
    ]
    return Draft(
        drafted,
        survey.rows,
        len(table.examples),
        survey.gap_counts.total(),
        survey.first_uncovered,
        [
            (id, [key for name, key in table.headings.items() if name in gap.fields])
            for id, gap in survey.rows_to_write()
        ],
        [key for name, key in table.headings.items() if name not in file.fields],
    )
