"""What the recipes share: their options, and training and generating inside a work folder."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import nlgtool
from nlgtool import Hardware, Output, Record
from nlgtool.files import write_json_lines
from nlgtool.presets import PRESETS
from nlgtool.reports.terminal import TerminalObserver, say, show_table

SYSTEMS: dict[str, dict[str, Any]] = {
    **{
        name: {"decoder": name}
        for name in ("confident", "pointer", "seq2seq", "lstm", "multitask", "cascade")
    },
    "confident-ungrounded": {"decoder": "confident", "grounding": False},
    "pointer-ungrounded": {"decoder": "pointer", "grounding": False},
    **{name: {"preset": name} for name in PRESETS["records"] if name != "few-pairs"},
}
# The rows of Tian et al. (2020), table 2.
TIAN_SYSTEMS = [name for name in SYSTEMS if name.startswith("tian-")]
_SMALL_BERT = {"pretrained": "google/bert_uncased_L-2_H-128_A-2"}
# At the usual rate, so small a decoder is still repeating one token when these runs end.
_SMALL_BERTS: dict[str, Mapping[str, Any]] = {
    "tian-confident-bert-to-rnn": _SMALL_BERT,
    "tian-bert-to-bert": {**_SMALL_BERT, "pretrained_rate": 2e-3, "learning_rate": 0.01},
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
    is_full_size: bool = False  # The paper's set-up, where the default fits a laptop.
    epochs: float | None = None  # Of the language models, in place of the recipe's own.

    def data(self, train: Any, valid: Any, name: str = "data", **options: Any) -> Path:
        if not (self.work / name).exists():
            with TerminalObserver() as observer:
                nlgtool.preprocess(train, valid, out=self.work / name, observer=observer, **options)
        return self.work / name

    def trained(self, job: Callable[..., object], *inputs: Any, name: str, **settings: Any) -> Path:
        if not (out := self.work / name).exists():
            with TerminalObserver() as observer:
                job(*inputs, out, resume=True, hardware=self.hardware, observer=observer, **settings)
        return out

    def model(self, data: Path, system: str, seed: int, preset_steps: int | None = None) -> Path:
        """At the laptop size, the papers' presets take `preset_steps` and the smallest BERT."""
        settings = dict(SYSTEMS[system])
        if "preset" in settings and not self.is_full_size:
            settings |= {"max_steps": preset_steps, **_SMALL_BERTS.get(system, {})}
        return self.trained(
            nlgtool.train_nlg, data, name=f"{data.name}-{system}-{seed}", seed=seed, **settings
        )

    def generate(self, model: Path, records: Sequence[Record], **options: Any) -> list[Output]:
        return nlgtool.load(model, hardware=self.hardware).generate(records, **options)

    def compare(
        self,
        data: Path,
        records: Sequence[Record],
        score: Callable[[list[str]], dict[str, float]],
        preset_steps: int | None = None,
    ) -> dict[str, dict[str, float]]:
        """Train each system with each seed, keep its texts, and score them."""
        rows = {}
        for system, seed in product(self.systems, self.seeds):
            # A threshold changes only the search, so the model without it serves.
            plain = system.removesuffix("-threshold")
            threshold = PRESETS["records"].get(system, {}).get("threshold")
            outputs = self.generate(self.model(data, plain, seed, preset_steps), records, threshold=threshold)
            write_json_lines(self.work / f"{data.name}-{system}-{seed}-{self.split}.jsonl", outputs)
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
    parser.add_argument("--work", type=Path, help="where everything is kept")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=systems)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--size", choices=("laptop", "paper"), default="laptop")
    parser.add_argument("--epochs", type=float, help="train the language models for this long")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    arguments.work = arguments.work or Path("work", f"{corpus}-{arguments.size}".removesuffix("-laptop"))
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
                arguments.size == "paper",
                arguments.epochs,
            )
        )
    except nlgtool.UserError as error:
        say(f"Error: {error}", "red")
        sys.exit(2)
