"""What `preprocess` does with records."""

import random
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import TOKEN, Pairs, Ragged
from nlgtool.encoding.codec import WORD
from nlgtool.encoding.corpus import Recipe, build_corpus
from nlgtool.encoding.folder import fingerprint
from nlgtool.encoding.manifest import DataManifest
from nlgtool.encoding.splits import Chunk, Split, tags_stem
from nlgtool.encoding.text_tags import write_tags
from nlgtool.errors import UserError
from nlgtool.files import json_line, read_lines, whole_file, write_json, write_json_lines
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import LEXICON_FILE, Lexicon
from nlgtool.grounding.redaction import Redactor
from nlgtool.grounding.repair import REPAIRS_FILE
from nlgtool.grounding.survey import Survey, survey
from nlgtool.observer import Observer, counted
from nlgtool.parallel import apart, on_cores
from nlgtool.text.taggers import Tagger
from nlgtool.text.tagsets import BOUNDARY_NAME, Numbering
from nlgtool.text.tokens import Tokenizer
from nlgtool.text.vocabulary import UNKNOWN
from nlgtool.workflows.inputs import Records, name_of, records_from

_HELD_OUT_SHARE = 0.1
_FEWEST_TO_SPARE_ONE = 10
_MAX_HELD_OUT = 500
_LEAST_USABLE = 0.1
_SUMMARISED_ROWS = 5_000_000


class LexiconChoices(NamedTuple):
    """What the user settles about the lexicon: fields to state or to leave free, and phrases to permit."""

    require: Sequence[str] = ()
    optional: Sequence[str] = ()
    allow: Sequence[str] = ()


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
    survey: Survey
    derived: list[str]  # The facts that follow from numbers, and on which the texts depend.
    tags: int = 0


def prepare_records(
    folder: Path,
    sources: Mapping[str, Records | None],
    manifest: DataManifest,
    read: ReadOptions,
    tagger: Tagger | None,
    observer: Observer,
    *,
    repair: bool,
    choices: LexiconChoices,
    threads: int | None,
) -> tuple[DataManifest, DataSummary]:
    _store(folder, sources, read, observer, threads)
    train, valid = (Split(folder / f"{name}.jsonl", is_tagged=bool(tagger)) for name in ("train", "valid"))
    names = Numbering([BOUNDARY_NAME])
    tokenizer = Tokenizer(manifest.text.pretokenized, lang=manifest.text.lang)
    for split in (train, valid):
        if tagger:
            write_tags(tags_stem(split.path), split.records(), tagger, tokenizer, names, observer)
    learn = partial(_learned, train, choices)
    lexicon, surveyed = apart(learn) if train.is_large and threads != 1 else learn()
    if repair and surveyed.usable < _LEAST_USABLE:
        raise UserError(
            f"the columns account for too little to learn from: {surveyed.usable:.0%} of the texts have a "
            "sentence that keeps to its record. Add columns for what the texts say, or permit a phrase with "
            f"`nlgtool preprocess --allow`. {surveyed.describe_left_out()} To keep it all, true or not, "
            "give --set repair=false here, and --no-grounding when you train."
        )
    if lexicon.unused:
        observer.note(f"No text will state these columns: {', '.join(lexicon.unused)}.")
    write_json(folder / LEXICON_FILE, lexicon)
    recipe = Recipe(lexicon, manifest.text, repair, tuple(names) if tagger else ())
    corpus = build_corpus(folder, train, valid, recipe, observer, threads)
    summary = DataSummary(
        splits={"train": _summarise(train, corpus.train), "valid": _summarise(valid, corpus.valid)},
        vocabulary=len(corpus.codec.vocabulary),
        required=[name for name, field in lexicon.fields.items() if field.required],
        optional=[
            name for name, f in lexicon.fields.items() if not f.required and name not in lexicon.derived
        ],
        repaired=_count_lines(folder / REPAIRS_FILE),
        survey=surveyed,
        derived=list(lexicon.derived),
        tags=len(names) - 1,
    )
    encoded_from = fingerprint(folder, recipe)
    return msgspec.structs.replace(manifest, encoded_from=encoded_from, tags=recipe.tag_names), summary


def _learned(train: Split, choices: LexiconChoices) -> tuple[Lexicon, Survey]:
    lexicon = learn_lexicon(train.sample, choices.allow).with_required(choices.require, choices.optional)
    return lexicon, survey(train.sample, lexicon)


def _store(
    folder: Path,
    sources: Mapping[str, Records | None],
    read: ReadOptions,
    observer: Observer,
    threads: int | None,
) -> None:
    for name, source in sources.items():
        if source is not None:
            options = read if name == "train" else read.after(read)
            records = records_from(source, msgspec.structs.replace(options, keeps_dropped=name != "test"))
            if name != "test":
                records = _with_texts(records, name_of(source, f"the {name} set"), observer)
            write_json_lines(folder / f"{name}.jsonl", (record.to_json() for record in records))
    if read.drop_columns:
        redactor = Redactor(Split(folder / "train.jsonl").sample, read.drop_columns)
        for path in (folder / f"{name}.jsonl" for name in ("train", "valid") if sources[name] is not None):
            with whole_file(path) as stream:
                stream.writelines(on_cores(partial(_redacted, redactor), Split(path).chunks(), threads))
    if sources["valid"] is None:
        held = _hold_out(folder / "train.jsonl", folder / "valid.jsonl", threads)
        if held:
            observer.note(f"No validation set was given, so {counted(held, 'record')} will serve as one.")


def _redacted(redactor: Redactor, chunk: Chunk) -> bytes:
    return b"".join(json_line(redactor.redacted(record).to_json()) for record, _ in chunk.records())


def _with_texts(records: Iterable[Record], name: str, observer: Observer) -> Iterator[Record]:
    usable = left_out = 0
    for record in records:
        if record.references and not record.is_blank:
            usable += 1
            yield record
        else:
            left_out += 1
    if not usable:
        raise UserError(
            f"{name}: no record has both fields and a text. If the texts' column is not called 'text', "
            "name it with --text-column."
        )
    if left_out:
        observer.note(f"{name}: left out {counted(left_out, 'record')} with no text or no fields.")


def _hold_out(train: Path, valid: Path, threads: int | None) -> int:
    """Equal inputs stay on one side, or validation would reward memorising.

    A few records cannot spare any.
    """
    inputs = list(chain.from_iterable(on_cores(_input_digests, Split(train).chunks(), threads)))
    if len(distinct := list(dict.fromkeys(inputs))) < _FEWEST_TO_SPARE_ONE:
        shutil.copyfile(train, valid)
        return 0
    count = max(1, min(_MAX_HELD_OUT, round(_HELD_OUT_SHARE * len(distinct))))
    held = set(random.Random(0).sample(distinct, count))
    for path, wanted in ((valid, True), (train, False)):
        lines = compress(read_lines(train), ((key in held) is wanted for key in inputs))
        with whole_file(path) as stream:
            stream.writelines(map(str.encode, lines))
    return _count_lines(valid)


def _input_digests(chunk: Chunk) -> list[bytes]:
    inputs = ((record.act, sorted(set(record.facts))) for record, _ in chunk.records())
    return [blake2b(msgspec.json.encode(one), digest_size=8).digest() for one in inputs]


def _summarise(split: Split, pairs: Pairs) -> SplitSummary:
    def unknown(side: Ragged, column: int) -> float:
        return float(np.mean(side.rows[:_SUMMARISED_ROWS, column] == UNKNOWN))

    return SplitSummary(
        records=_count_lines(split.path),
        texts=len(pairs),
        mean_record_length=float(pairs.sources.lengths.mean()),
        mean_text_length=float(pairs.targets.lengths.mean() - 1),
        longest_text=int(pairs.targets.lengths.max() - 1),
        unknown_in_records=unknown(pairs.sources, WORD),
        unknown_in_texts=unknown(pairs.targets, TOKEN),
    )


def _count_lines(path: Path) -> int:
    return sum(1 for _ in read_lines(path))
