"""A model and a file of records to a file of texts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from nlgtool.config import DEFAULT_MODEL, Hardware
from nlgtool.data.outputs import Kind, Output
from nlgtool.data.readers import ReadOptions, format_of
from nlgtool.data.readers.table import ADDED_COLUMNS
from nlgtool.data.record import Record
from nlgtool.data.selection import Selection
from nlgtool.data.sheets import TABLE_SUFFIXES
from nlgtool.data.write_back import check_writable, output_cells, write_back, write_new_table
from nlgtool.effects import check_content_flags, refuse_idle
from nlgtool.encoding.manifest import digest_of
from nlgtool.errors import UserError
from nlgtool.files import (
    STANDARD_STREAM,
    PathLike,
    check_output_file,
    check_report,
    json_line,
    open_stream,
    suffix_of,
)
from nlgtool.folders import FORMAT_VERSION, Content, is_folder_of_ours
from nlgtool.observer import Observer, counted
from nlgtool.reports.review import Review
from nlgtool.workflows.generator import BatchWriter, Generator, Written
from nlgtool.workflows.inputs import Lines, Records, path_of, paths_among
from nlgtool.workflows.journal import Journal, open_journal
from nlgtool.workflows.load import load

if TYPE_CHECKING:
    from nlgtool.auditing.checker import Checker

_REMEMBERED_TEXTS = 1000
Found = Callable[[Any, Output], None]


@dataclass
class GenerationSummary:
    records: int = 0
    flagged: int = 0
    kinds: Counter[Kind] = field(default_factory=Counter)  # How many texts have each kind of finding.
    missing: int = 0
    unsupported: int = 0
    truncated: int = 0
    empty: int = 0
    garbled: int = 0
    lacking: Counter[str] = field(default_factory=Counter)
    total_confidence: float = 0.0
    first_texts: Counter[str] = field(default_factory=Counter)

    def add(self, output: Output) -> None:
        self.records += 1
        self.empty += not output.text
        self.total_confidence += output.confidence
        if output.findings:
            self.flagged += 1
            self.kinds.update({finding.kind for finding in output.findings})
            self.missing += bool(output.missing)
            self.unsupported += bool(output.unsupported)
            self.truncated += output.truncated
            self.garbled += output.garbled
            self.lacking.update(output.lacking)
        if self.records <= _REMEMBERED_TEXTS and output.text:
            self.first_texts[output.text] += 1

    @property
    def collapsed(self) -> bool:
        """Whether most records got one and the same text."""
        return max(self.first_texts.values(), default=0) > max(4, self.first_texts.total() / 2)


def generate(
    model: PathLike | None,
    input: Records | Lines,
    out: PathLike | None = None,
    *,
    phrasebook: PathLike | None = None,
    read: ReadOptions | None = None,
    only_empty: bool = False,
    shard: str | None = None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    judge: PathLike | None = None,
    report: PathLike | None = None,
    hardware: Hardware | None = None,
    resume: bool = False,
    overwrite: bool = False,
    observer: Observer | None = None,
    **options: Any,
) -> GenerationSummary:
    """Write a text for each record, to `out` or standard output. See `Generator.stream` for the options.

    `out` is JSON Lines or, by its extension, a table. An unfinished run of the same job is continued.
    `model` may be None if there is a `phrasebook`.
    """
    out, source = STANDARD_STREAM if out is None else Path(out), path_of(input)
    read, observer = read or ReadOptions(), observer or Observer()
    selection, summary = Selection.parse(only_empty, shard), GenerationSummary()
    model = model or (None if phrasebook else DEFAULT_MODEL)
    _check_output_file(out, paths_among(input, model, phrasebook), overwrite, options)
    check_writable(source, out)
    if report:
        check_report(Path(report), out, paths_among(input, model, phrasebook), overwrite)
    writer = options.get("writer") or ("phrasebook" if phrasebook else None)
    generator = load(
        model, phrasebook=phrasebook, require=require, optional=optional, hardware=hardware, writer=writer
    )
    _check_content(generator.content, bool(judge or report), only_empty, options)
    if is_streamed := out == STANDARD_STREAM or (out.exists() and not out.is_file()):
        refuse_idle("unless --out names a file", {"resume": resume or None})
    write = generator.batch_writer(is_piped=is_streamed and source == STANDARD_STREAM, **options)
    if judge and judge != "none":
        from nlgtool.workflows.audit import checker_for  # Other jobs need not wait for its imports.

        write = _judged(write, checker_for(path_of(model), judge, require, optional, hardware=hardware))
    review = Review()

    def found(item: Any, output: Output) -> None:
        summary.add(output)
        if report and isinstance(item, Record):
            review.add(item, output.text, 1 - output.confidence, output.findings)

    if is_streamed:
        _stream(write(selection.of(generator.items(input, read, observer))), out, found)
    else:
        digest = _digest(paths_among(model, phrasebook), (require, optional, str(judge), hardware), options)
        with open_journal(out, digest, resume, Output) as journal:
            table = _table_to_fill(source, out, read, generator)
            if table == STANDARD_STREAM:
                input = table = journal.kept_input()
            _fill(journal, selection.of(generator.items(input, read, observer)), write, found, observer)
            if suffix_of(out) in TABLE_SUFFIXES:
                variants = generator.settings_for({"variants": options.get("variants")}).search.variants
                _write_table(
                    journal, out, table, read.after(generator.columns), selection, variants, observer
                )
    if report:
        review.write(Path(report))
    return summary


def _judged(write: BatchWriter, checker: Checker) -> BatchWriter:
    """With the audit's findings added to the model's own."""

    def judged(items: Iterable[Any]) -> Iterator[Written]:
        for batch, outputs in write(items):
            audited = checker.check([(record, one.text) for record, one in zip(batch, outputs, strict=True)])
            yield batch, [one.with_findings(own.findings) for one, own in zip(outputs, audited, strict=True)]

    return judged


def _stream(batches: Iterable[Written], out: Path, found: Found) -> None:
    with open_stream(out) as stream:
        for batch, outputs in batches:
            stream.writelines(map(json_line, outputs))
            stream.flush()
            for pair in zip(batch, outputs, strict=True):
                found(*pair)


def _fill(
    journal: Journal,
    items: Iterator[Any],
    write: BatchWriter,
    found: Found,
    observer: Observer,
) -> None:
    done, remaining = journal.after_those_done(items, found)
    if done:
        observer.note(f"Going on after the {counted(done, 'text')} of an earlier run.")
    for batch, outputs in write(remaining):
        journal.append(batch, outputs)
        for pair in zip(batch, outputs, strict=True):
            found(*pair)
        observer.advanced("texts", done := done + len(batch), None)
    observer.advanced("texts", done, done)


def _write_table(
    journal: Journal,
    out: Path,
    table: Path | None,
    read: ReadOptions,
    selection: Selection,
    variants: int,
    observer: Observer,
) -> None:
    """The journal's texts beside the rows of `table`, or else in a table of their own."""
    rows = ((output.id, output_cells(output, variants)) for output in journal.outputs)
    names = (*ADDED_COLUMNS, *(f"{ADDED_COLUMNS[0]}_{number}" for number in range(2, variants + 1)))
    read = msgspec.structs.replace(read, streaming=True)
    with journal.draft().open("wb") as stream:
        if not table:
            write_new_table(out, stream, names, rows)
        elif kept := write_back(table, read, out, stream, names, rows, selection):
            keeping = counted(kept, "row keeps its", "rows keep their")
            observer.note(f"{keeping} generated_text. Clear it to get a new one.")


def _digest(
    wording: Sequence[Path], checks: tuple[Any, Any, str, Hardware | None], options: dict[str, Any]
) -> str:
    """Of all that decides the texts, so that only the same job is continued."""
    *choices, hardware = checks
    files = (file for path in wording for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path]))
    precision = (hardware or Hardware()).precision
    return digest_of((*choices, options | {"batch_size": None}, precision, FORMAT_VERSION), files)


def _check_content(content: Content, is_checked: bool, only_empty: bool, options: dict[str, Any]) -> None:
    if is_checked and content != "records":
        raise UserError("--judge and --report check texts against records, and a language model has none.")
    check_content_flags(options, content)
    if content == "text":
        refuse_idle("on running text", {"only_empty": only_empty or None})


def _check_output_file(out: Path, inputs: Sequence[Path], overwrite: bool, options: dict[str, Any]) -> None:
    if suffix_of(out) in TABLE_SUFFIXES and (options.get("trace") or int(options.get("n_best") or 1) > 1):
        raise UserError("a table has no room for --trace or --n-best. Choose an --out that ends in .jsonl.")
    if out != STANDARD_STREAM:
        check_output_file(out, inputs, overwrite)


def _table_to_fill(source: Path | None, out: Path, read: ReadOptions, generator: Generator) -> Path | None:
    """The input, if it and the output are both tables."""
    if not source or is_folder_of_ours(source) or generator.content != "records":
        return None
    return (
        source if suffix_of(out) in TABLE_SUFFIXES and format_of(source, read) in ("table", "e2e") else None
    )
