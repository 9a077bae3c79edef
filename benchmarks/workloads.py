"""The two corpora that generators are timed on, and our models for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import msgspec

import nlgtool
from benchmarks.bench import Bench, show_speeds
from benchmarks.corpora import write_infoboxes, zipf_words
from benchmarks.peers import Peers
from data_recipes.e2e.corpus import load
from nlgtool import Record

BATCH = 64
DEFAULT = "default"
_INFOBOXES, _HELD_OUT = 12_000, 600


@dataclass(frozen=True)
class Workload:
    name: str
    bench: Bench
    train: list[Record]
    valid: list[Record]
    test: list[Record]
    trained_steps: int | None  # None is a run of the usual length.

    @property
    def folder(self) -> Path:
        return self.bench.work / self.name

    @property
    def peers(self) -> Peers:
        return Peers(self.bench, self.folder / "peers", self.train)

    @property
    def runs(self) -> dict[str, nlgtool.Hardware]:
        return {DEFAULT: self.bench.hardware, f"{DEFAULT}, fp32": self.bench.fp32}

    def show(self, title: str, unit: str, speeds: dict[str, float]) -> None:
        """Each speed, and its ratio to each of the peers."""
        show_speeds(
            f"{self.name}, {title}", unit, speeds, [name for name in speeds if not name.startswith(DEFAULT)]
        )

    def data(self) -> Path:
        if not (out := self.folder / "data").exists():
            nlgtool.preprocess(self.train, self.valid, out=out)
        return out

    def train_ours(self, out: Path, **options: Any) -> None:
        options.setdefault("hardware", self.bench.hardware)
        nlgtool.train_nlg(self.data(), out, batch_size=BATCH, **options)

    def model(self) -> Path:
        if not (out := self.folder / DEFAULT).exists():
            self.train_ours(out, max_steps=self.trained_steps, validations=1)
        return out

    def records(self) -> Iterator[Record]:
        """Held-out records without end. Once they come round again, each has a new name."""
        held_out, names = [*self.test, *self.valid], zipf_words(400_000, seed=3)
        for id, record in enumerate(cycle(held_out)):
            name, *others = record.facts
            if id >= len(held_out):
                name = name._replace(value=f"{next(names)} {next(names)}".title())
            yield msgspec.structs.replace(record, id=id, facts=(name, *others), references=())


@cache
def e2e(bench: Bench) -> Workload:
    splits, _ = load(bench.source, bench.work)
    return Workload("e2e", bench, splits["train"], splits["valid"], splits["test"], None)


@cache
def infoboxes(bench: Bench) -> Workload:
    """Made up, with records as long as WikiBio's and a vocabulary as large as we take from it."""
    write_infoboxes(bench.work / "some", _INFOBOXES + _HELD_OUT, seed=0)
    records = list(nlgtool.read_records(bench.work / "some.box"))
    train, valid, test = records[:_INFOBOXES], records[_INFOBOXES:][:100], records[_INFOBOXES:][100:]
    return Workload("infoboxes", bench, train, valid, test, 400)
