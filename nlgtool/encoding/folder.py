"""A data folder of records: the raw records, their tags, the lexicon, and the encoded corpus as a cache."""

from pathlib import Path

from nlgtool.encoding.corpus import Recipe
from nlgtool.encoding.manifest import DataManifest, digest_of
from nlgtool.encoding.migration import read_lexicon
from nlgtool.encoding.splits import Split
from nlgtool.errors import UserError
from nlgtool.folders import read_manifest


class DataFolder:
    def __init__(self, path: Path):
        self.path = path
        self.manifest = read_manifest(path, "data", DataManifest)
        if self.manifest.content != "records":
            raise UserError(f"{path}: holds running text, and a generator needs records. Use train-lm.")
        self.lexicon = read_lexicon(path)

    def split(self, name: str) -> Split:
        return Split(self.path / f"{name}.jsonl", is_tagged=bool(self.manifest.tags))


def fingerprint(folder: Path, recipe: Recipe) -> str:
    names = [f"{split}{part}" for split in ("train", "valid") for part in (".jsonl", "-tags.npy")]
    files = [folder / name for name in names if name.endswith(".jsonl") or recipe.tag_names]
    starts = filter(None, (recipe.checkpoint, recipe.base))
    return digest_of((recipe.lexicon, recipe.text, recipe.repair, *starts), files)
