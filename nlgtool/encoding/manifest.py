"""What data folders of records and of running text share."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from nlgtool.config import Settings, TextSettings
from nlgtool.data.readers.options import ReadOptions
from nlgtool.files import open_bytes
from nlgtool.folders import Manifest


class Prepared(Manifest, frozen=True, kw_only=True):
    """How raw input was read, so that later commands can read more of it alike."""

    columns: ReadOptions
    tagger_model: str | None = None  # Seen from the folder.

    def tagger_path(self, folder: Path) -> Path | None:
        return Path(os.path.normpath(folder.resolve() / self.tagger_model)) if self.tagger_model else None


class DataManifest(Prepared, frozen=True, kw_only=True):
    text: TextSettings
    encoded_from: str = ""  # The fingerprint of what the arrays of pairs were made from.
    tags: tuple[str, ...] = ()


class ModelManifest(Prepared, frozen=True, kw_only=True):
    settings: Settings
    longest_text: int  # In tokens, among the training texts.
    data_fingerprint: str
    steps: int
    is_fine_tuned: bool = False
    rare_tokens: tuple[int, ...] = ()  # A grounded search neither scores nor writes them unasked.
    has_network: bool = True  # Too few examples give only a phrasebook.

    def can_read(self, data: DataManifest) -> bool:
        """Whether a data folder's words are cut and tagged as this model needs."""
        own, theirs = self.settings.text, data.text
        is_cut_alike = (own.pretokenized, own.lang) == (theirs.pretokenized, theirs.lang)
        has_tags = self.settings.model.tags == "none" or (bool(data.tags) and own.tagset == theirs.tagset)
        return has_tags and (is_cut_alike or data.content == "records")


def seen_from(folder: Path, path: Path | None) -> str | None:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix() if path else None


def digest_of(value: object, files: Iterable[Path]) -> str:
    digest = hashlib.sha256(msgspec.json.encode(value))
    for path in files:
        with open_bytes(path) as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
