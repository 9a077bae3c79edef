from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import nlgtool
from nlgtool.cli import options as shared
from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_DATA
from nlgtool.observer import counted

if TYPE_CHECKING:
    from nlgtool.workflows.prepare_records import DataSummary
    from nlgtool.workflows.prepare_text import TextSummary

_FIELDS_SHOWN = 15


def preprocess(
    fields: shared.Fields,
    reading: shared.ReadFlags,
    train: Annotated[Path, option(None, "Records with texts, or running text.")],
    valid: Annotated[
        Path | None, option(None, "The same, for validation. Without it, some are held out.")
    ] = None,
    test: Annotated[Path | None, option(None, "The same, to store for `--split test`.")] = None,
    out: Annotated[Path, option(None, "The data folder to make.")] = DEFAULT_DATA,
    allow: Annotated[
        list[str] | None,
        option(None, "Keep PHRASE in any text or, as FIELD=VALUE:PHRASE, in those of one value."),
    ] = None,
    preset: shared.Preset = None,
    assignments: shared.Assignments = None,
    overwrite: shared.Overwrite = False,
    threads: Annotated[int | None, option(None, "The most CPU cores to use.")] = None,
    lowercase: Annotated[
        bool | None, option("Tokens", "Ignore case; outputs get it back.", "--lowercase")
    ] = None,
    number_symbol: Annotated[
        bool | None, option("Tokens", "Numbers are one symbol, and can only be copied.", "--number-symbol")
    ] = None,
    vocab_size: Annotated[int | None, option("Tokens", "Keep at most this many words.")] = None,
    subwords: Annotated[int | None, option("Tokens", "Use at most this many SentencePiece subwords.")] = None,
    pretokenized: Annotated[bool | None, option("Tokens", "Split at spaces only.", "--pretokenized")] = None,
    lang: Annotated[
        str | None, option("Tokens", "The language's code. With ja, MeCab cuts and tags words.")
    ] = None,
    tagger: Annotated[str | None, option("Tags", "Tag the words with stanza, nltk or mecab.")] = None,
    tagger_model: shared.TaggerModel = None,
    tagset: Annotated[str | None, option("Tags", "xpos (the default, such as Penn's) or upos.")] = None,
) -> None:
    """Prepare records with their texts, or running text, for training."""
    from nlgtool.reports.terminal import TerminalObserver, say
    from nlgtool.workflows.prepare_text import TextSummary

    settings = shared.settings_from(
        assignments,
        lowercase=lowercase,
        number_symbol=number_symbol,
        vocab_size=vocab_size,
        subwords=subwords,
        pretokenized=pretokenized,
        lang=lang,
        tagger=tagger,
        tagset=tagset,
    )
    with TerminalObserver() as observer:
        summary = nlgtool.preprocess(
            train,
            valid,
            test,
            out,
            read=reading.options(),
            preset=preset,
            tagger_model=tagger_model,
            allow=allow or (),
            threads=threads,
            overwrite=overwrite,
            observer=observer,
            **fields.arguments(),
            **settings,
        )
    if isinstance(summary, TextSummary):
        _show_text(summary)
    else:
        _show_records(summary, out)
    say(f"Vocabulary: {summary.vocabulary:,} tokens{f' and {summary.tags:,} tags' if summary.tags else ''}.")


def _show_text(summary: TextSummary) -> None:
    from nlgtool.reports.terminal import show_table

    rows = ([name, f"{s.lines:,}", f"{s.tokens:,}", f"{s.unknown:.2%}"] for name, s in summary.splits.items())
    show_table(["", "lines", "tokens", "unknown"], rows)


def _show_records(summary: DataSummary, out: Path) -> None:
    from nlgtool.reports.terminal import say, show_table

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
    for label, names in (("Required", summary.required), ("Optional", summary.optional)):
        more = f" and {len(names) - _FIELDS_SHOWN:,} more" if len(names) > _FIELDS_SHOWN else ""
        say(f"{label} fields: {', '.join(names[:_FIELDS_SHOWN]) or 'none'}{more}.")
    if summary.derived:
        say(f"Worked out for each record, since the texts depend on it: {', '.join(summary.derived)}.")
    if (lost := round(1 - summary.survey.accounted, 2)) > 0:
        say(f"No column accounts for {lost:.0%} of the texts' words, so no text will have them.")
    if summary.survey.left_out:
        say(f"{summary.survey.describe_left_out()} To keep such a thing, add a column for it or use --allow.")
    say(f"Repaired {counted(summary.repaired, 'training pair')}; {out / 'repairs.jsonl'} says how and why.")
