"""The E2E corpus (Novikova, Dušek and Rieser, 2017; CC BY-SA 4.0)."""

from pathlib import Path

from data_recipes.downloads import fetched
from data_recipes.e2e.slot_error import SlotScorer
from nlgtool import Record, read_records

URL = "https://github.com/tuetschek/e2e-dataset/releases/download/v1.0.0/e2e-dataset.zip"
FILES = {
    "train": ("trainset.csv", "f27d48df45815288ab15619d47a79028c300fbb7f42e373668aba0b98c1d57c6"),
    "valid": ("devset.csv", "fc26b78cdb849c80545f513b223d1e051138b43882eeb79e3eb153e689c864f9"),
    "test": ("testset_w_refs.csv", "edc8db685e39bb9824d5bd70c18b1c9b0412d14b527aa960e2d1c8251ee15ccd"),
}


def load(source: Path | None, work: Path) -> tuple[dict[str, list[Record]], SlotScorer]:
    paths = fetched(source, work, URL, dict(FILES.values()))
    splits = {split: list(read_records(path)) for split, path in zip(FILES, paths, strict=True)}
    return splits, SlotScorer(record for records in splits.values() for record in records)
