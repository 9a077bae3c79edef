from pathlib import Path
from typing import Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_DATA

_FIELDS_SHOWN = 15


def preprocess(
    train: Annotated[Path, option(None, "Records with texts.")],
    valid: Annotated[
        Path | None, option(None, "Records for validation. Without it, some are held out.")
    ] = None,
    test: Annotated[Path | None, option(None, "Records to store for `--split test`.")] = None,
    out: Annotated[Path, option(None, "The data folder to make.")] = DEFAULT_DATA,
    preset: shared.Preset = None,
    assignments: shared.Assignments = None,
    overwrite: shared.Overwrite = False,
    lowercase: Annotated[
        bool | None, option("Tokens", "Ignore case; outputs get it back.", "--lowercase")
    ] = None,
    number_symbol: Annotated[
        bool | None, option("Tokens", "Numbers are one symbol, and can only be copied.", "--number-symbol")
    ] = None,
    vocab_size: Annotated[int | None, option("Tokens", "Keep at most this many words.")] = None,
    subwords: Annotated[int | None, option("Tokens", "Use at most this many SentencePiece subwords.")] = None,
    pretokenized: Annotated[bool | None, option("Tokens", "Split at spaces only.", "--pretokenized")] = None,
    require: shared.Require = None,
    optional: shared.Optional = None,
    format: shared.Format = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    drop_column: shared.DropColumn = None,
    encoding: shared.Encoding = None,
) -> None:
    """Prepare records and their texts for training."""
    from nlgtool.reports.terminal import TerminalObserver, say, show_table

    summary = nlgtool.preprocess(
        train,
        valid,
        test,
        out,
        read=shared.read_options(format, text_column, id_column, drop_column, encoding),
        preset=preset,
        require=require or (),
        optional=optional or (),
        overwrite=overwrite,
        observer=TerminalObserver(),
        **shared.settings_from(
            assignments,
            lowercase=lowercase,
            number_symbol=number_symbol,
            vocab_size=vocab_size,
            subwords=subwords,
            pretokenized=pretokenized,
        ),
    )
    splits = summary.splits.values()
    rows = [
        ["records", *(f"{split.records:,}" for split in splits)],
        ["texts", *(f"{split.texts:,}" for split in splits)],
        ["tokens in a record", *(f"{split.mean_record_length:.1f}" for split in splits)],
        ["tokens in a text", *(f"{split.mean_text_length:.1f}" for split in splits)],
        ["longest text", *(f"{split.longest_text:,}" for split in splits)],
        ["unknown in records", *(f"{split.unknown_in_records:.2%}" for split in splits)],
        ["unknown in texts", *(f"{split.unknown_in_texts:.2%}" for split in splits)],
    ]
    show_table(["", *summary.splits], rows)
    say(f"Vocabulary: {summary.vocabulary:,} tokens.")
    for label, names in (("Required", summary.required), ("Optional", summary.optional)):
        more = f" and {len(names) - _FIELDS_SHOWN:,} more" if len(names) > _FIELDS_SHOWN else ""
        say(f"{label} fields: {', '.join(names[:_FIELDS_SHOWN]) or 'none'}{more}.")
    say(f"Repaired {summary.repaired:,} training pairs; {out / 'repairs.jsonl'} says how and why.")
