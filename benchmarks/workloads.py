"""The two corpora that generators are timed on, and our models for them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle, takewhile
from pathlib import Path
from typing import Any

import msgspec

import nlgtool
from benchmarks.bench import Bench, product_limit
from benchmarks.corpora import write_infoboxes, zipf_words
from benchmarks.peers import Peers
from data_recipes.e2e.corpus import load
from nlgtool import Record
from nlgtool.encoding.corpus import Corpus
from nlgtool.models.folder import StoredModel
from nlgtool.reports.terminal import show_table

BATCH = 64
POINTER, DEFAULT = "pointer --no-grounding", "default"
WITH_GOALS = (POINTER, DEFAULT)
SYSTEMS: dict[str, dict[str, Any]] = {
    POINTER: {"decoder": "pointer", "grounding": False},
    DEFAULT: {},
    **{name: {"decoder": name} for name in ("seq2seq", "multitask", "cascade", "sc-lstm")},
}
_INFOBOXES, _HELD_OUT = 12_000, 1000


@dataclass(frozen=True)
class Workload:
    name: str
    bench: Bench
    train: list[Record]
    valid: list[Record]
    test: list[Record]
    trained_steps: dict[str, int]  # For each system, enough for texts of the usual length.

    @property
    def folder(self) -> Path:
        return self.bench.work / self.name

    @property
    def peers(self) -> Peers:
        return Peers(self.bench, self.folder / "peers", self.train)

    @property
    def runs(self) -> dict[str, tuple[str, nlgtool.Hardware]]:
        """Each of our systems and, in fp32 too, the two that have goals."""
        own = {system: (system, self.bench.hardware) for system in self.trained_steps}
        return own | {f"{system}, fp32": (system, self.bench.fp32) for system in WITH_GOALS}

    def show(self, title: str, unit: str, speeds: dict[str, float], passes: int = 1, beam: int = 1) -> None:
        """Each speed, its ratio to each of the peers, which come first, and its share of the limit."""
        peers = list(takewhile(lambda name: name not in self.runs, speeds))
        shares = {
            name: f"{passes * self._operations(system, beam) * speeds[name] / product_limit(hardware):.0%}"
            for name, (system, hardware) in self.runs.items()
            if system in WITH_GOALS
        }
        rows = (
            [name, f"{speed:,.0f}", *(f"{speed / speeds[peer]:.2f}" for peer in peers), shares.get(name, "")]
            for name, speed in speeds.items()
        )
        show_table([f"{self.name}, {title}", unit, *(f"× {peer}" for peer in peers), "of limit"], rows)

    def data(self, system: str) -> Path:
        """Prepared for this system, so that no run of it has to encode the records again."""
        is_tagged, grounding = system in ("multitask", "cascade"), SYSTEMS[system].get("grounding")
        out = self.folder / f"data{'-tagged' * is_tagged}{'-unrepaired' * (grounding is False)}"
        if not out.exists():
            tagger = "nltk" if is_tagged else None
            nlgtool.preprocess(self.train, self.valid, out=out, tagger=tagger, grounding=grounding)
        return out

    def train_ours(self, system: str, out: Path, **options: Any) -> None:
        options.setdefault("hardware", self.bench.hardware)
        nlgtool.train_nlg(self.data(system), out, batch_size=BATCH, **SYSTEMS[system], **options)

    def model(self, system: str) -> Path:
        if not (out := self.folder / system.split()[0]).exists():
            self.train_ours(system, out, max_steps=self.trained_steps[system], validations=1)
        return out

    def records(self) -> Iterator[Record]:
        """Held-out records without end. Once they come round again, each has a new name."""
        held_out, names = [*self.test, *self.valid], zipf_words(400_000, seed=3)
        for id, record in enumerate(cycle(held_out)):
            name, *others = record.facts
            if id >= len(held_out):
                name = name._replace(value=f"{next(names)} {next(names)}".title())
            yield msgspec.structs.replace(record, id=id, facts=(name, *others), references=())

    def _operations(self, system: str, beam: int) -> float:
        """Of the products with weights in one pass over an average pair."""
        network = StoredModel.load(self.model(system)).network
        pairs = Corpus.load(self.data(system)).train
        source, target = (side.lengths.mean() for side in (pairs.sources, pairs.targets))
        uses = {"encoder": source, "keys": source, "bridge": 1, "features": 0}
        return 2 * sum(
            weight.numel() * uses.get(name.partition(".")[0], beam * target)
            for name, weight in network.named_parameters()
        )


@cache
def e2e(bench: Bench) -> Workload:
    splits, _ = load(bench.source, bench.work)
    # The default takes longer to stop omitting, and until then it needs the search's slow second pass.
    steps = dict.fromkeys(SYSTEMS, 400) | {DEFAULT: 1500}
    return Workload("e2e", bench, splits["train"], splits["valid"], splits["test"], steps)


@cache
def infoboxes(bench: Bench) -> Workload:
    """Made up, with records as long as WikiBio's and a vocabulary as large as we take from it."""
    write_infoboxes(bench.work / "some", _INFOBOXES + _HELD_OUT, seed=0)
    records = list(nlgtool.read_records(bench.work / "some.box"))
    train, valid, test = records[:_INFOBOXES], records[_INFOBOXES:][:100], records[_INFOBOXES:][100:]
    return Workload("infoboxes", bench, train, valid, test, dict.fromkeys(WITH_GOALS, 80))
