"""Train and generate on E2E with nlgtool and with OpenNMT-py in turn, at the same width and batch."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import nlgtool
from benchmarks.opennmt import OpenNmt
from data_recipes.e2e.corpus import load
from nlgtool import Hardware, Record
from nlgtool.metrics.tokenizers import tokens_13a
from nlgtool.reports.terminal import show_table

WIDTH, BATCH, BEAM, STEPS, UNTIMED_STEPS, REPEATS = 256, 64, 5, 500, 100, 3
PEER_BATCHES = (32, 128)  # For generation, the peer gets whichever is faster.
Timed = tuple[float, list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="a folder with E2E, instead of downloading it")
    parser.add_argument("--work", type=Path, default=Path("work/benchmark"))
    parser.add_argument(
        "--peer", type=Path, help="an environment with OpenNMT-py; one is made if it is missing"
    )
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    work, hardware = (
        arguments.work,
        Hardware(device="cpu", precision=arguments.precision, threads=arguments.threads),
    )
    nlgtool.tune_process()
    splits, _ = load(arguments.source, work)
    nlgtool.preprocess(splits["train"], splits["valid"], out=work / "data", overwrite=True)
    peer = OpenNmt(arguments.peer or work / "peer", work / "opennmt", arguments.threads)

    training = {"OpenNMT-py": BATCH / peer.train(splits["train"], WIDTH, BATCH, STEPS, UNTIMED_STEPS)}
    for decoder in ("pointer", "confident"):
        training[decoder] = BATCH / seconds_per_step(work / "data", work / decoder, decoder, hardware)
    speeds = (
        [name, f"{speed:,.0f}", f"{speed / training['OpenNMT-py']:.1f}"] for name, speed in training.items()
    )
    show_table(["training", "pairs/s", "ratio"], speeds)

    records = splits["test"]
    batch = min(PEER_BATCHES, key=lambda size: peer.generate(records, BEAM, size)[0])
    jobs: dict[str, Callable[[], Timed]] = {"OpenNMT-py": lambda: peer.generate(records, BEAM, batch)}
    for decoder in ("pointer", "confident"):
        for grounding in (False, True):
            name = f"{decoder}{'' if grounding else ' --no-grounding'}"
            jobs[name] = generation(work / decoder, records, grounding, hardware)
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(REPEATS)]
    seconds = {name: median(timed[name][0] for timed in rounds) for name in jobs}
    lengths = {name: fmean(len(tokens_13a(text)) for text in texts) for name, (_, texts) in rounds[0].items()}
    speeds = (
        [name, f"{len(records) / taken:,.0f}", f"{seconds['OpenNMT-py'] / taken:.1f}", f"{lengths[name]:.1f}"]
        for name, taken in seconds.items()
    )
    show_table([f"generation, beam {BEAM}", "records/s", "ratio", "tokens in a text"], speeds)


class Stopwatch(nlgtool.Observer):
    def __init__(self) -> None:
        self.times: dict[int, float] = {}

    def stepped(self, step: int, last: int | None) -> None:
        self.times[step] = time.perf_counter()


def seconds_per_step(data: Path, out: Path, decoder: str, hardware: Hardware) -> float:
    """Like the peer's figure, it leaves out the first steps and validation."""
    watch = Stopwatch()
    settings: dict[str, Any] = {"width": WIDTH, "batch_size": BATCH, "max_steps": STEPS, "validations": 1}
    nlgtool.train_nlg(
        data, out, decoder=decoder, hardware=hardware, overwrite=True, observer=watch, **settings
    )
    return (watch.times[STEPS - 1] - watch.times[UNTIMED_STEPS]) / (STEPS - 1 - UNTIMED_STEPS)


def generation(
    model: Path, records: Sequence[Record], grounding: bool, hardware: Hardware
) -> Callable[[], Timed]:
    def job() -> Timed:
        generator = nlgtool.load(model, hardware=hardware)
        began = time.perf_counter()
        outputs = generator.generate(records, beam=BEAM, grounding=grounding)
        return time.perf_counter() - began, [output.text for output in outputs]

    return job


if __name__ == "__main__":
    main()
