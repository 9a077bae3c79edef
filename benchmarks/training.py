"""Training generators against OpenNMT-py, at the same batch size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import nlgtool
from benchmarks.bench import Bench, command, medians, seconds_of, seconds_per_step
from benchmarks.peers import PLAIN
from benchmarks.workloads import BATCH, DEFAULT, e2e
from data_recipes.experiment import scores
from nlgtool.files import write_json_lines
from nlgtool.reports.terminal import show_table

_PEER_STEPS, _PEER_CHECKPOINTS = 2400, 8
_TIMED_STEPS = 30
_OUR_STEPS = (150, 300, 450, 600, 900, 1200)


def training(bench: Bench) -> None:
    """On E2E. Each run takes some steps to warm up, and as many again that are timed."""
    workload, steps = e2e(bench), _TIMED_STEPS

    def peer(**changes: Any) -> float:
        seconds = workload.peers.train("timed", 2 * steps, steps, **changes)
        return (seconds[2 * steps] - seconds[steps]) / steps

    jobs: dict[str, Callable[[], float]] = {"OpenNMT-py": peer, "its plain model": partial(peer, **PLAIN)}
    for name, hardware in workload.runs.items():
        train = partial(workload.train_ours, workload.folder / "timed", hardware=hardware)
        jobs[name] = partial(seconds_per_step, train, steps, steps)
    speeds = {name: BATCH / seconds for name, seconds in medians(jobs).items()}
    workload.show("training", "pairs/s", speeds)


def whole_runs(bench: Bench) -> None:
    """E2E from its files to a trained default model, by the command line."""
    workload, files = e2e(bench), {}
    workload.folder.mkdir(exist_ok=True)
    for split, records in (("train", workload.train), ("valid", workload.valid)):
        files[split] = workload.folder / f"{split}.jsonl"
        write_json_lines(files[split], (record.to_json() for record in records))
    data, model = workload.folder / "data", workload.folder / DEFAULT
    preparing = ("--train", files["train"], "--valid", files["valid"], "--threads", bench.threads)
    rows = [
        ["preprocess", str(command("preprocess", *preparing, "--out", data, "--overwrite"))],
        [
            "train-nlg",
            str(command("train-nlg", "--data", data, "--out", model, "--overwrite", *bench.flags())),
        ],
    ]
    show_table(["E2E in full", "whole process"], rows)


def time_to_quality(bench: Bench) -> None:
    """The peer's best validation BLEU, and the shortest whole run of our default that reaches it."""
    workload = e2e(bench)
    peers, valid, out = workload.peers, workload.valid, workload.folder / "timed"
    seconds = peers.train("long", _PEER_STEPS, _PEER_STEPS // _PEER_CHECKPOINTS)
    bleus = {
        step: scores(peers.translate(peers.model("long", step), valid, beam=5).texts, valid, "bleu")["bleu"]
        for step in filter(None, seconds)
    }
    best = max(bleus, key=bleus.__getitem__)
    rows = [("OpenNMT-py", step, seconds[step], bleu) for step, bleu in bleus.items()]
    workload.data()
    for steps in _OUR_STEPS:
        taken = seconds_of(workload.train_ours, out, max_steps=steps, validations=1, overwrite=True)
        texts = [output.text for output in nlgtool.load(out, hardware=bench.hardware).generate(valid)]
        rows.append((DEFAULT, steps, taken, scores(texts, valid, "bleu")["bleu"]))
        if rows[-1][-1] >= bleus[best]:
            break
    show_table(
        ["training on E2E", "steps", "seconds", "of the peer's to its best", "validation BLEU"],
        (
            [name, f"{n:,}", f"{t:.0f}", f"{t / seconds[best]:.2f}", f"{bleu:.1f}"]
            for name, n, t, bleu in rows
        ),
    )
