"""A data folder of running text: the lines, and beside them their words and tags as arrays."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from nlgtool.config import TextSettings
from nlgtool.data.running_text import Line, read_text
from nlgtool.encoding.arrays import array_file, load_array
from nlgtool.encoding.manifest import DataManifest, digest_of
from nlgtool.encoding.words import NumberedText, WordReader
from nlgtool.errors import UserError
from nlgtool.files import read_json, write_json
from nlgtool.folders import read_manifest, split_file

_TYPES_FILE = "words.json"


class TextFolder:
    def __init__(self, path: Path):
        self.path = path
        self.manifest = read_manifest(path, "data", DataManifest)
        if self.manifest.content != "text":
            raise UserError(f"{path}: holds records, and a language model needs running text. Use train-nlg.")

    def lines(self, split: str | None) -> Iterator[Line]:
        return read_text(split_file(self.path, split, ".txt"))

    def words(self, split: str | None) -> NumberedText:
        stem = split_file(self.path, split, ".txt").with_suffix("")
        ids = load_array(Path(f"{stem}-words.npy"))
        types = read_json(self.path / _TYPES_FILE, list[str])
        tags = load_array(Path(f"{stem}-tags.npy")) if self.manifest.tags else None
        if ids.max(initial=0) >= len(types) or (tags is not None and tags.shape != ids.shape):
            raise UserError(f"{self.path}: damaged. Run `nlgtool preprocess` again.")
        return NumberedText(ids, tags, types, self.manifest.tags)

    def fingerprint(self, text: TextSettings, *others: object) -> str:
        names = [f"{split}{part}" for split in ("train", "valid") for part in (".txt", "-tags.npy")]
        return digest_of((text, *others), (self.path / name for name in names if (self.path / name).exists()))


def write_text(folder: Path, splits: Mapping[str, Iterable[Line]], reader: WordReader) -> None:
    """Each split in turn, in one pass and in constant memory apart from the distinct words."""
    for name, lines in splits.items():
        with (
            array_file(folder / f"{name}-words.npy", np.int32) as append_words,
            array_file(folder / f"{name}-tags.npy", np.uint16) as append_tags,
        ):
            for ids, tags in reader.chunks(_copied(lines, folder / f"{name}.txt")):
                append_words(ids)
                append_tags(tags)
    if not reader.has_tags:
        for name in splits:
            (folder / f"{name}-tags.npy").unlink()
    write_json(folder / _TYPES_FILE, list(reader.types))


def _copied(lines: Iterable[Line], path: Path) -> Iterator[Line]:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        for line in lines:
            stream.write(line.text + "\n")
            yield line
