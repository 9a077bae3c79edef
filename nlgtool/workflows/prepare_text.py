"""What `preprocess` does with running text."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from nlgtool.data.readers import ReadOptions
from nlgtool.data.running_text import Line, text_format
from nlgtool.encoding.manifest import DataManifest
from nlgtool.encoding.stream import Stream, encode_words, learn_codec
from nlgtool.encoding.text_folder import TextFolder, write_text
from nlgtool.encoding.words import WordReader
from nlgtool.errors import UserError
from nlgtool.files import write_json
from nlgtool.folders import MANIFEST
from nlgtool.observer import Observer, counted
from nlgtool.text.taggers import Tagger
from nlgtool.text.vocabulary import END, UNKNOWN
from nlgtool.workflows.inputs import Lines, lines_from, name_of, path_of

_MAX_HELD_OUT = 2000


class TextSplitSummary(msgspec.Struct, frozen=True):
    lines: int
    tokens: int  # With an end mark for each line.
    unknown: float


class TextSummary(msgspec.Struct, frozen=True):
    splits: dict[str, TextSplitSummary]
    vocabulary: int
    tags: int


def prepare_text(
    folder: Path,
    sources: Mapping[str, Lines | None],
    manifest: DataManifest,
    read: ReadOptions,
    tagger: Tagger | None,
    observer: Observer,
) -> tuple[DataManifest, TextSummary]:
    if len({text_format(path_of(source), read) == "conllu" for source in sources.values() if source}) > 1:
        raise UserError(
            "either all the splits or none must be CoNLL-U, since it brings its own words and tags."
        )
    splits: dict[str, Iterable[Line]] = {
        name: lines_from(source, read, manifest.text)
        for name, source in sources.items()
        if source is not None
    }
    if "valid" not in splits:
        held: deque[Line] = deque()
        splits = {"train": (), "valid": held} | splits | {"train": _all_but_the_last(splits["train"], held)}
    reader = WordReader(manifest.text, tagger, observer)
    write_text(folder, splits, reader)
    manifest = msgspec.structs.replace(manifest, tags=tuple(reader.tag_names) if reader.has_tags else ())
    write_json(folder / MANIFEST, manifest)
    stored = TextFolder(folder)
    codec = learn_codec(stored.words("train"), manifest.text)
    summaries = {name: _summarise(encode_words(stored.words(name), codec)) for name in splits}
    for name in ("train", "valid"):
        if summaries[name].tokens == summaries[name].lines:
            hint = "" if sources["valid"] else " The last lines are held out, unless --valid is given."
            raise UserError(
                f"{name_of(sources[name] or sources['train'])}: no words for the {name} set.{hint}"
            )
    if sources["valid"] is None:
        last = counted(summaries["valid"].lines, "line is", "lines are")
        observer.note(f"No validation set was given, so the last {last} held out.")
    return manifest, TextSummary(summaries, len(codec.vocabulary.outcomes), len(manifest.tags[1:]))


def _all_but_the_last(lines: Iterable[Line], held: deque[Line]) -> Iterator[Line]:
    """Leaves about a tenth of the lines in `held`, and among them one with words."""
    for count, line in enumerate(lines, 1):
        held.append(line)
        while line.text and len(held) > max(1, min(_MAX_HELD_OUT, count // 10)):
            yield held.popleft()


def _summarise(stream: Stream) -> TextSplitSummary:
    lines, unknown = (int((stream.tokens == token).sum()) for token in (END, UNKNOWN))
    return TextSplitSummary(lines, len(stream), unknown / max(1, len(stream)))
