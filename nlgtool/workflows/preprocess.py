"""Raw records and texts to a data folder."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from nlgtool.config import DEFAULT_DATA, Settings
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import TOKEN, Pairs
from nlgtool.encoding.codec import WORD
from nlgtool.encoding.corpus import build_corpus
from nlgtool.encoding.folder import write_data
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output, whole_folder
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.presets import resolve
from nlgtool.text.vocabulary import UNKNOWN
from nlgtool.training.observer import Observer
from nlgtool.workflows.inputs import Records, path_of, records_from

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 500


class SplitSummary(msgspec.Struct, frozen=True):
    """Lengths are in tokens. A text's unknown tokens are those that can be neither generated nor copied."""

    records: int
    texts: int
    mean_record_length: float
    mean_text_length: float
    longest_text: int
    unknown_in_records: float
    unknown_in_texts: float


class DataSummary(msgspec.Struct, frozen=True):
    splits: dict[str, SplitSummary]
    vocabulary: int
    required: list[str]
    optional: list[str]
    repaired: int


def preprocess(
    train: Records,
    valid: Records | None = None,
    test: Records | None = None,
    out: PathLike = DEFAULT_DATA,
    *,
    read: ReadOptions | None = None,
    preset: str | None = None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> DataSummary:
    """Learn a lexicon and a vocabulary, repair and encode the pairs, and store them all in `out`."""
    read, observer = read or ReadOptions(), observer or Observer()
    chosen = resolve(Settings(), preset, None, settings)
    check_output(Path(out), filter(None, map(path_of, (train, valid, test))), overwrite)
    splits = {"train": _with_texts(train, read, "train", observer)}
    if valid is None:
        splits["train"], splits["valid"] = _hold_out(splits["train"])
        observer.note(
            f"No validation set was given, so {len(splits['valid']):,} records are held out for it."
        )
    else:
        splits["valid"] = _with_texts(valid, read.after(read), "valid", observer)
    if test is not None:
        splits["test"] = list(records_from(test, read.after(read)))
    with whole_folder(Path(out), "data") as folder:
        lexicon = learn_lexicon(splits["train"]).with_required(require, optional)
        corpus = build_corpus(splits["train"], splits["valid"], lexicon, chosen.text, chosen.grounding.repair)
        columns = ReadOptions(
            text_column=read.text_column, id_column=read.id_column, drop_columns=read.drop_columns
        )
        write_data(folder, splits, lexicon, corpus, chosen.text, chosen.grounding.repair, columns)
    return DataSummary(
        splits={name: _summarise(splits[name], getattr(corpus, name)) for name in ("train", "valid")},
        vocabulary=len(corpus.codec.vocabulary),
        required=[name for name, field in lexicon.fields.items() if field.required],
        optional=[name for name, field in lexicon.fields.items() if not field.required],
        repaired=len(corpus.repairs),
    )


def _with_texts(source: Records, read: ReadOptions, split: str, observer: Observer) -> list[Record]:
    records, name = list(records_from(source, read)), path_of(source) or f"the {split} set"
    usable = [record for record in records if record.references and not record.is_blank]
    if not usable:
        raise UserError(
            f"{name}: no record has both fields and a text. If the texts' column is not called 'text', "
            "name it with --text-column."
        )
    if len(usable) < len(records):
        observer.note(
            f"{name}: {len(records) - len(usable):,} records have no text or no fields, and are left out."
        )
    return usable


def _hold_out(records: list[Record]) -> tuple[list[Record], list[Record]]:
    """Equal inputs stay on one side, or validation would reward memorising."""
    inputs = list(dict.fromkeys(map(_input_of, records)))
    if len(inputs) < 2:
        raise UserError("at least two different records are needed, since one is held out for validation.")
    count = max(1, min(_MAX_HELD_OUT, round(_HELD_OUT_SHARE * len(inputs))))
    held = set(random.Random(0).sample(inputs, count))
    return [r for r in records if _input_of(r) not in held], [r for r in records if _input_of(r) in held]


def _input_of(record: Record) -> object:
    return record.act, frozenset(record.facts)


def _summarise(records: Sequence[Record], pairs: Pairs) -> SplitSummary:
    return SplitSummary(
        records=len(records),
        texts=len(pairs),
        mean_record_length=float(pairs.sources.lengths.mean()),
        mean_text_length=float(pairs.targets.lengths.mean() - 1),
        longest_text=int(pairs.targets.lengths.max() - 1),
        unknown_in_records=float(np.mean(pairs.sources.rows[:, WORD] == UNKNOWN)),
        unknown_in_texts=float(np.mean(pairs.targets.rows[:, TOKEN] == UNKNOWN)),
    )
