"""Train and generate on E2E with nlgtool and with OpenNMT-py in turn, at the same width and batch."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import nlgtool
from benchmarks.bench import REPEATS, Bench, seconds_per_step
from benchmarks.opennmt import OpenNmt
from data_recipes.e2e.corpus import load
from nlgtool import Hardware, Record
from nlgtool.metrics.tokenizers import tokens_13a
from nlgtool.reports.terminal import show_table

WIDTH, BATCH, BEAM, STEPS, UNTIMED_STEPS = 256, 64, 5, 500, 100
PEER_BATCHES = (32, 128)  # For generation, the peer gets whichever is faster.
Timed = tuple[float, list[str]]


def generators(bench: Bench) -> None:
    work, hardware = bench.work, bench.hardware
    splits, _ = load(bench.source, work)
    nlgtool.preprocess(splits["train"], splits["valid"], out=work / "data", overwrite=True)
    peer = OpenNmt(bench.peer, work / "opennmt", bench.threads)

    training = {"OpenNMT-py": BATCH / peer.train(splits["train"], WIDTH, BATCH, STEPS, UNTIMED_STEPS)}
    for decoder in ("pointer", "confident"):
        shape: dict[str, Any] = {
            "decoder": decoder,
            "width": WIDTH,
            "batch_size": BATCH,
            "hardware": hardware,
        }
        train = partial(nlgtool.train_nlg, work / "data", work / decoder, **shape)
        training[decoder] = BATCH / seconds_per_step(
            train, STEPS - UNTIMED_STEPS, UNTIMED_STEPS, finishes=True
        )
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


def generation(
    model: Path, records: Sequence[Record], grounding: bool, hardware: Hardware
) -> Callable[[], Timed]:
    def job() -> Timed:
        generator = nlgtool.load(model, hardware=hardware)
        began = time.perf_counter()
        outputs = generator.generate(records, beam=BEAM, grounding=grounding)
        return time.perf_counter() - began, [output.text for output in outputs]

    return job
