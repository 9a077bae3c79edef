"""The data folder: raw records, the lexicon, and the encoded corpus as a cache of the two."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from nlgtool.config import TextSettings
from nlgtool.data.readers import ReadOptions, read_records
from nlgtool.data.record import Record
from nlgtool.encoding.arrays import Pairs, Ragged
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.corpus import Corpus
from nlgtool.files import (
    MANIFEST,
    Manifest,
    open_bytes,
    read_json,
    read_json_lines,
    read_manifest,
    write_json,
    write_json_lines,
)
from nlgtool.grounding.lexicon import LEXICON_FILE, Lexicon, read_lexicon
from nlgtool.grounding.repair import REPAIRS_FILE, Repair


class DataManifest(Manifest, frozen=True, kw_only=True):
    text: TextSettings
    columns: ReadOptions
    encoded_from: str  # The fingerprint of what the arrays were made from.


class DataFolder:
    def __init__(self, path: Path):
        self.path = path
        self.manifest = read_manifest(path, "data", DataManifest)
        self.lexicon = read_lexicon(path)

    def records(self, split: str) -> list[Record]:
        return list(read_records(self.path, ReadOptions(split=split)))

    def fingerprint(self, text: TextSettings, repair: bool) -> str:
        return _fingerprint(self.path, self.lexicon, text, repair)

    def stored_corpus(self) -> Corpus:
        train, valid = (
            Pairs(*(Ragged.load(self.path / f"{split}-{side}") for side in ("sources", "targets")))
            for split in ("train", "valid")
        )
        repairs = read_json_lines(self.path / REPAIRS_FILE, Repair)
        return Corpus(read_json(self.path / CODEC_FILE, Codec), train, valid, repairs)


def write_data(
    folder: Path,
    splits: Mapping[str, Sequence[Record]],
    lexicon: Lexicon,
    corpus: Corpus,
    text: TextSettings,
    repair: bool,
    columns: ReadOptions,
) -> None:
    for name, records in splits.items():
        write_json_lines(folder / f"{name}.jsonl", (record.to_json() for record in records))
    for name, pairs in (("train", corpus.train), ("valid", corpus.valid)):
        pairs.sources.save(folder / f"{name}-sources")
        pairs.targets.save(folder / f"{name}-targets")
    write_json(folder / LEXICON_FILE, lexicon)
    write_json(folder / CODEC_FILE, corpus.codec)
    write_json_lines(folder / REPAIRS_FILE, corpus.repairs)
    fingerprint = _fingerprint(folder, lexicon, text, repair)
    write_json(
        folder / MANIFEST, DataManifest(kind="data", text=text, columns=columns, encoded_from=fingerprint)
    )


def _fingerprint(folder: Path, lexicon: Lexicon, text: TextSettings, repair: bool) -> str:
    digest = hashlib.sha256(msgspec.json.encode((lexicon, text, repair)))
    for split in ("train", "valid"):
        with open_bytes(folder / f"{split}.jsonl") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
