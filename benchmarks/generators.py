"""Training and generating on E2E, against OpenNMT-py and CTranslate2 at the same width and batch."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median
from typing import Any

import msgspec

import nlgtool
from benchmarks.bench import Bench, command, medians, seconds_of, seconds_per_step
from benchmarks.opennmt import OpenNmt
from data_recipes.e2e.corpus import load
from nlgtool import Record
from nlgtool.files import write_json_lines
from nlgtool.metrics.tokenizers import tokens_13a
from nlgtool.reports.terminal import show_table

WIDTH, BATCH, RECORDS = 256, 64, 1000
STEPS, UNTIMED, TRAINED_STEPS = 100, 100, 500
PEER_BATCH = 32
SYSTEMS: dict[str, dict[str, Any]] = {
    "pointer --no-grounding": {"decoder": "pointer", "grounding": False},
    "default": {},
}


def training(bench: Bench) -> None:
    pairs, peer = load(bench.source, bench.work)[0]["train"], _peer(bench)
    train = partial(
        nlgtool.train_nlg, _data(bench), bench.work / "timed", batch_size=BATCH, hardware=bench.hardware
    )
    seconds = {
        "OpenNMT-py": peer.train(pairs, WIDTH, BATCH, UNTIMED + STEPS, UNTIMED),
        "OpenNMT-py, plain": peer.train(pairs, WIDTH, BATCH, UNTIMED + STEPS, UNTIMED, is_plain=True),
        **{name: seconds_per_step(train, 2 * STEPS, UNTIMED, **options) for name, options in SYSTEMS.items()},
    }
    _show("training, pairs/s", {name: BATCH / taken for name, taken in seconds.items()}, peers=2)


def generation(bench: Bench) -> None:
    """Every side's start-up is left out here, and ours is in the command line's table."""
    splits, peer = load(bench.source, bench.work)[0], _peer(bench)
    records = [
        msgspec.structs.replace(r, id=id, references=())
        for id, r in enumerate(islice(cycle(splits["test"]), RECORDS))
    ]
    generators = {name: nlgtool.load(_model(bench, name), hardware=bench.hardware) for name in SYSTEMS}
    length = round(fmean(len(tokens_13a(output.text)) for output in generators["default"].generate(records)))
    peer.train(splits["train"], WIDTH, BATCH, TRAINED_STEPS, UNTIMED)
    words = len(generators["default"].codec.vocabulary)
    for beam in (5, 1):
        jobs: dict[str, Callable[[], float]] = {
            "CTranslate2": partial(peer.translate_with_ctranslate2, records, words, beam, length),
            "OpenNMT-py": partial(_peer_seconds, peer, records, beam),
            **{
                name: partial(seconds_of, partial(own.generate, records, beam=beam))
                for name, own in generators.items()
            },
        }
        _show(
            f"beam {beam}, {length} tokens, records/s",
            {name: RECORDS / taken for name, taken in medians(jobs).items()},
            peers=2,
        )
    rows = []
    for name, generator in generators.items():
        latency = median(seconds_of(partial(generator.generate, [record])) for record in records[:60])
        rows.append(
            [
                name,
                f"{1000 * latency:.1f} ms",
                *(_through_command_line(bench, name, records[:n]) for n in (1, RECORDS)),
            ]
        )
    show_table(
        ["", "1 record, loaded model", "1 record, command line", f"{RECORDS:,} records, command line"], rows
    )


def _peer(bench: Bench) -> OpenNmt:
    return OpenNmt(bench.peer, bench.work / "opennmt", bench.threads)


def _peer_seconds(peer: OpenNmt, records: Sequence[Record], beam: int) -> float:
    return peer.generate(records, beam, 5 * PEER_BATCH // beam)[0]


def _data(bench: Bench) -> Path:
    if not (bench.work / "data").exists():
        splits = load(bench.source, bench.work)[0]
        nlgtool.preprocess(splits["train"], splits["valid"], out=bench.work / "data")
    return bench.work / "data"


def _model(bench: Bench, name: str) -> Path:
    if not (out := bench.work / name.split()[0]).exists():
        nlgtool.train_nlg(
            _data(bench),
            out,
            max_steps=TRAINED_STEPS,
            validations=1,
            hardware=bench.hardware,
            **SYSTEMS[name],
        )
    return out


def _through_command_line(bench: Bench, name: str, records: Sequence[Record]) -> str:
    write_json_lines(path := bench.work / "input.jsonl", (record.to_json() for record in records))
    usage = command("generate", "--model", _model(bench, name), "--input", path, *bench.flags())
    return f"{usage.seconds:.1f} s, {usage.megabytes:,.0f} MB"


def _show(title: str, speeds: dict[str, float], peers: int) -> None:
    names = list(speeds)[:peers]
    rows = (
        [name, f"{speed:,.0f}", *(f"{speed / speeds[peer]:.2f}" for peer in names)]
        for name, speed in speeds.items()
    )
    show_table([title, "", *(f"× {name}" for name in names)], rows)
