"""Records and anyone's texts to findings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from nlgtool import __version__
from nlgtool.auditing.checker import Checker
from nlgtool.auditing.table import Table
from nlgtool.config import DEFAULT_JUDGE, Hardware
from nlgtool.data.other_outputs import read_outputs
from nlgtool.data.outputs import Audited
from nlgtool.data.readers import ReadOptions, format_of
from nlgtool.data.readers.table import AUDIT_COLUMNS
from nlgtool.data.record import Pair, Record, field_name
from nlgtool.data.selection import Selection
from nlgtool.data.sheets import TABLE_SUFFIXES
from nlgtool.data.write_back import audit_cells, check_writable, write_back, write_new_table
from nlgtool.effects import refuse_idle
from nlgtool.encoding.manifest import Prepared, digest_of
from nlgtool.encoding.migration import read_lexicon
from nlgtool.errors import UserError, unknown
from nlgtool.files import (
    STANDARD_STREAM,
    PathLike,
    check_output_file,
    check_report,
    json_line,
    open_stream,
    read_json,
    suffix_of,
)
from nlgtool.folders import MANIFEST, is_folder_of_ours
from nlgtool.observer import Observer, counted
from nlgtool.parallel import chunked
from nlgtool.reports.review import Review
from nlgtool.workflows.inputs import Records, name_of, path_of, paths_among, records_from
from nlgtool.workflows.journal import Journal, open_journal
from nlgtool.workflows.wording import read_phrasebook

_LOOKED_AHEAD = (
    1000  # Rows. They show what the columns hold, and if none has a text, the texts are elsewhere.
)
_TOGETHER = 64  # Texts whose questions share the judge's batches.


def audit(input: Records, outputs: PathLike | Sequence[str] | None = None, **options: Any) -> list[Audited]:
    """Check each record's own texts, or else `outputs`. The options are those of `stream_audit`."""
    return list(stream_audit(input, outputs, **options))


def stream_audit(
    input: Records,
    outputs: PathLike | Sequence[str] | None = None,
    *,
    model: PathLike | None = None,
    judge: PathLike | None = DEFAULT_JUDGE,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    lang: str | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    read: ReadOptions | None = None,
    output_column: str | None = None,
    hardware: Hardware | None = None,
    overwrite: bool = False,
    observer: Observer | None = None,
) -> Iterator[Audited]:
    """The results of an audit, as they come.

    `model` may be a model or data folder. `out` and `report` are written once all results have been taken.
    """
    folder, read, observer = path_of(model), read or ReadOptions(), observer or Observer()
    target, page = path_of(out), path_of(report)
    if page:
        check_report(page, target, paths_among(input, outputs, model), overwrite)
    if target and target != STANDARD_STREAM:
        check_output_file(target, paths_among(input, outputs, model), overwrite)
        check_writable(path_of(input), target)
    if outputs is None:
        refuse_idle("without --outputs", {"output_column": output_column})
    checker = checker_for(folder, judge, require, optional, lang, hardware)
    read = msgspec.structs.replace(read, streaming=outputs is None, for_audit=True, lang=read.lang or lang)
    read = read.after(read_json(folder / MANIFEST, Prepared).columns) if folder else read
    records = _watched(records_from(input, read), checker if folder else None, require, observer)
    pairs = _pairs(records, outputs, output_column, read, name_of(input))
    job = _Job(checker, Review(), observer)
    if target and target != STANDARD_STREAM and (target.is_file() or not target.exists()):
        choices = (__version__, str(judge), require, optional, lang)
        digest = digest_of(choices, sorted(folder.glob("[!.]*")) if folder else [])
        results = _journalled(job, pairs, digest, target, path_of(input), read)
    else:
        results = _streamed(job, pairs, target)
    return _reported(results, job.review, page) if page else results


def checker_for(
    folder: Path | None,
    judge: PathLike | None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    lang: str | None = None,
    hardware: Hardware | None = None,
) -> Checker:
    if folder and not is_folder_of_ours(folder):
        raise UserError(f"{folder}: no model or data folder here.")
    lexicon = read_lexicon(folder) if folder else None
    if lexicon:
        lexicon = lexicon.with_required(lexicon.fields if "*" in require else require, optional)
    if judge is None or str(judge).lower() == "none":
        return Checker(lexicon, require, None, lang)
    from nlgtool.auditing.judge import Judge  # Only a judge needs torch.

    book = read_phrasebook(folder) if folder else None
    return Checker(lexicon, require, Judge(str(judge), hardware or Hardware()), lang, book)


def _watched(
    records: Iterable[Record], checker: Checker | None, require: Sequence[str], observer: Observer
) -> Iterator[Record]:
    """A required field that no record has is a slip, and so is a folder made for other records."""
    unseen, names = {field_name(key) for key in require} - {"*"}, set[str]()
    for record in records:
        if checker and not checker.knows(record):
            observer.note(f"The folder is not for records like {record.id}, so those are checked without it.")
            checker = None
        if unseen:
            names.update(slot.field for slot in record.slots())
            unseen -= names
        yield record
    if unseen:
        raise unknown("field", min(unseen), sorted(names))


def _pairs(
    records: Iterable[Record],
    outputs: PathLike | Sequence[str] | None,
    column: str | None,
    read: ReadOptions,
    name: str,
) -> Iterator[Pair]:
    if outputs is None:
        first = list(islice(records := iter(records), _LOOKED_AHEAD))
        if not any(record.references for record in first):
            raise UserError(
                f"{name}: no texts found. Name their column with --text-column, or give --outputs."
            )
        yield from ((record, text) for record in chain(first, records) for text in record.references or [""])
        return
    records, path = list(records), path_of(outputs)
    texts = [given.text for given in read_outputs(path, records, column, read)] if path else list(outputs)  # type: ignore[arg-type]
    if len(texts) != len(records):
        raise UserError(f"{counted(len(texts), 'output')} for {counted(len(records), 'record')}")
    yield from zip(records, texts, strict=True)


class _Job(NamedTuple):
    checker: Checker
    review: Review
    observer: Observer

    def batches(self, pairs: Iterable[Pair], table: Table) -> Iterator[tuple[list[Pair], list[Audited]]]:
        for batch in chunked(pairs, _TOGETHER):
            results = self.checker.check(batch, table)
            for pair, result in zip(batch, results, strict=True):
                self.note(pair, result)
            self.observer.advanced("texts", self.review.texts, None)
            yield batch, results
        self.observer.advanced("texts", self.review.texts, self.review.texts)

    def note(self, pair: Pair, result: Audited) -> None:
        self.review.add(pair[0], result.text, result.risk, result.findings)
        self.review.checks.update(result.checks)


def _streamed(job: _Job, pairs: Iterator[Pair], out: Path | None) -> Iterator[Audited]:
    first = list(islice(pairs, _LOOKED_AHEAD))
    with open_stream(out) if out else nullcontext() as stream:
        for _, results in job.batches(chain(first, pairs), Table.of(first)):
            if stream:
                stream.writelines(map(json_line, results))
            yield from results


def _journalled(
    job: _Job, pairs: Iterator[Pair], digest: str, out: Path, source: Path | None, read: ReadOptions
) -> Iterator[Audited]:
    """Every text is checked in the light of the first rows, so a change in those starts the job afresh."""
    first = list(islice(pairs, _LOOKED_AHEAD))
    with open_journal(out, digest_of((digest, first), []), False, Audited) as journal:
        done, remaining = journal.after_those_done(chain(first, pairs), job.note)
        if done:
            job.observer.note(f"Going on after the {counted(done, 'text')} of an earlier run.")
            yield from journal.outputs
        for batch, results in job.batches(remaining, Table.of(first)):
            journal.append(batch, results)
            yield from results
        if suffix_of(out) in TABLE_SUFFIXES:
            _write_table(journal, out, source, read)


def _write_table(journal: Journal[Audited], out: Path, source: Path | None, read: ReadOptions) -> None:
    """A table has one row for each record, so of several texts it shows the riskiest."""
    groups = groupby(journal.outputs, key=lambda result: result.id)
    rows = ((id, audit_cells(max(own, key=lambda result: result.risk))) for id, own in groups)
    with journal.draft().open("wb") as stream:
        if source and source.is_file() and format_of(source, read) in ("table", "e2e"):
            write_back(source, read, out, stream, AUDIT_COLUMNS, rows, Selection.parse(False, None))
        else:
            write_new_table(out, stream, AUDIT_COLUMNS, rows)


def _reported(results: Iterable[Audited], review: Review, page: Path) -> Iterator[Audited]:
    """The page comes last, so that a failure to write it does not cost the table."""
    yield from results
    review.write(page)
