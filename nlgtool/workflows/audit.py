"""Records and anyone's texts to findings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.auditing.checker import Checker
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
from nlgtool.encoding.manifest import Prepared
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
    whole_file,
)
from nlgtool.folders import MANIFEST, is_folder_of_ours
from nlgtool.observer import Observer
from nlgtool.parallel import chunked
from nlgtool.reports.review import Review
from nlgtool.workflows.inputs import Records, name_of, path_of, paths_among, records_from

_LOOKED_AHEAD = 1000  # Records. If none of so many has a text, the texts are elsewhere.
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
    read = msgspec.structs.replace(read, streaming=outputs is None, lang=read.lang or lang)
    read = read.after(read_json(folder / MANIFEST, Prepared).columns) if folder else read
    records = _watched(records_from(input, read), checker if folder else None, require, observer)
    pairs = _pairs(records, outputs, output_column, read, name_of(input))
    checked = _results(checker, pairs, review := Review(), observer)
    results = _written(checked, target, path_of(input), read) if target else (result for _, result in checked)
    return _reported(results, review, page) if page else results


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

    return Checker(lexicon, require, Judge(str(judge), hardware or Hardware()), lang)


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
        raise UserError(f"{len(texts):,} outputs for {len(records):,} records")
    yield from zip(records, texts, strict=True)


def _results(
    checker: Checker, pairs: Iterable[Pair], review: Review, observer: Observer
) -> Iterator[tuple[Record, Audited]]:
    for batch in chunked(pairs, _TOGETHER):
        for (record, _), result in zip(batch, checker.check(batch), strict=True):
            review.add(record, result.text, result.risk, result.findings)
            review.checks.update(result.checks)
            yield record, result
        observer.advanced("texts", review.texts, None)
    observer.advanced("texts", review.texts, review.texts)


def _reported(results: Iterable[Audited], review: Review, page: Path) -> Iterator[Audited]:
    """The page comes last, so that a failure to write it does not cost the table."""
    yield from results
    review.write(page)


def _written(
    results: Iterable[tuple[Record, Audited]], out: Path, source: Path | None, read: ReadOptions
) -> Iterator[Audited]:
    if suffix_of(out) not in TABLE_SUFFIXES:
        with open_stream(out) if out == STANDARD_STREAM else whole_file(out) as stream:
            for _, result in results:
                stream.write(json_line(result))
                yield result
        return
    # A table has one row for each record, so of several texts it shows the riskiest.
    rows = []
    for _, group in groupby(results, key=lambda entry: id(entry[0])):
        yield from (own := [result for _, result in group])
        worst = max(own, key=lambda result: result.risk)
        rows.append((worst.id, audit_cells(worst)))
    is_a_table = source and source.is_file() and format_of(source, read) in ("table", "e2e")
    with whole_file(out) as stream:
        if source and is_a_table:
            write_back(source, read, out, stream, AUDIT_COLUMNS, iter(rows), Selection.parse(False, None))
        else:
            write_new_table(out, stream, AUDIT_COLUMNS, iter(rows))
