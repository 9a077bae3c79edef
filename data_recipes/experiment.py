"""What the recipes share: their options, and training and generating inside a work folder."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nlgtool
from nlgtool import Hardware, Output, Record
from nlgtool.files import write_json_lines
from nlgtool.reports.terminal import TerminalObserver, say, show_table
from nlgtool.workflows.inputs import Records

SYSTEMS: dict[str, dict[str, Any]] = {
    "confident": {"decoder": "confident"},
    "pointer": {"decoder": "pointer"},
    "seq2seq": {"decoder": "seq2seq"},
    "confident-ungrounded": {"decoder": "confident", "grounding": False},
    "pointer-ungrounded": {"decoder": "pointer", "grounding": False},
    "tian-confident-pointer": {"preset": "tian-confident-pointer", "max_steps": 2500},
}


@dataclass(frozen=True)
class Experiment:
    """Whatever is already in the work folder is reused, so a recipe can be stopped and run again."""

    work: Path
    source: Path | None
    systems: Sequence[str]
    seeds: Sequence[int]
    split: str
    hardware: Hardware

    def data(self, train: Records, valid: Records, name: str = "data") -> Path:
        if not (self.work / name).exists():
            nlgtool.preprocess(train, valid, out=self.work / name, observer=TerminalObserver())
        return self.work / name

    def model(self, data: Path, system: str, seed: int) -> Path:
        out = self.work / f"{data.name}-{system}-{seed}"
        if not out.exists():
            with TerminalObserver() as observer:
                nlgtool.train_nlg(
                    data,
                    out,
                    seed=seed,
                    resume=True,
                    hardware=self.hardware,
                    observer=observer,
                    **SYSTEMS[system],
                )
        return out

    def generate(self, model: Path, records: Sequence[Record], **options: Any) -> list[Output]:
        return nlgtool.load(model, hardware=self.hardware).generate(records, **options)

    def compare(
        self, data: Path, records: Sequence[Record], score: Callable[[list[str]], dict[str, float]]
    ) -> dict[str, dict[str, float]]:
        """Train each system with each seed, keep its texts, and score them."""
        rows = {}
        for system in self.systems:
            for seed in self.seeds:
                model = self.model(data, system, seed)
                outputs = self.generate(model, records)
                write_json_lines(Path(f"{model}-{self.split}.jsonl"), outputs)
                flagged = 100 * sum(output.flagged for output in outputs) / len(outputs)
                rows[f"{system}, seed {seed}"] = score([output.text for output in outputs]) | {
                    "flagged %": flagged
                }
        return rows

    def report(self, name: str, rows: Mapping[str, Mapping[str, float]]) -> None:
        (self.work / f"{name}-{self.split}.json").write_text(json.dumps(rows, indent=1), "utf-8")
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        cells = (
            [label, *(f"{row[c]:.2f}" if c in row else "" for c in columns)] for label, row in rows.items()
        )
        show_table([f"{name}, {self.split}", *columns], cells)


def scores(texts: Sequence[str], records: Sequence[Record], *metrics: str) -> dict[str, float]:
    return nlgtool.evaluate({"system": texts}, records, metrics=metrics)[0].scores


def run(recipe: Callable[[Experiment], None], corpus: str, systems: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=recipe.__doc__)
    parser.add_argument("--source", type=Path, help="a folder with the corpus, instead of downloading it")
    parser.add_argument("--work", type=Path, default=Path("work", corpus), help="where everything is kept")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=systems)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    hardware = Hardware(device=arguments.device, threads=arguments.threads)
    nlgtool.tune_process()
    try:
        recipe(
            Experiment(
                arguments.work,
                arguments.source,
                arguments.systems,
                arguments.seeds,
                arguments.split,
                hardware,
            )
        )
    except nlgtool.UserError as error:
        say(f"Error: {error}", "red")
        sys.exit(2)
