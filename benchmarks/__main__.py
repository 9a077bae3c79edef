"""Run each job beside its peer, in turn, and print the medians."""

import argparse
from pathlib import Path

import nlgtool
from benchmarks import scale
from benchmarks.bench import Bench, seconds_of
from benchmarks.catalogue import catalogue, phrasebook
from benchmarks.commands import commands
from benchmarks.generation import generation, input_sizes
from benchmarks.language_models import language_models
from benchmarks.t5 import t5
from benchmarks.training import time_to_quality, training, whole_runs
from nlgtool.runtime.device import Runtime

_USUAL = (whole_runs, generation, phrasebook, catalogue)
_ON_REQUEST = (
    commands,
    training,
    input_sizes,
    time_to_quality,
    language_models,
    t5,
    scale.scoring,
    scale.large_text,
    scale.large_records,
    scale.streaming,
)
JOBS = {job.__name__.replace("_", "-"): job for job in (*_USUAL, *_ON_REQUEST)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS)[: len(_USUAL)])
    parser.add_argument("--source", type=Path, help="a folder with E2E, instead of downloading it")
    parser.add_argument("--work", type=Path, default=Path("work/benchmark"))
    parser.add_argument(
        "--peer",
        type=Path,
        help="where the peers are installed; for OpenNMT-py, an environment of Python 3.12",
    )
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--against", help="a git revision, whose `preprocess` large-records runs too")
    parser.add_argument("--pairs", type=int, help="how many large-records takes, instead of WikiBio's number")
    arguments = parser.parse_args()
    hardware = nlgtool.Hardware(device="cpu", precision=arguments.precision, threads=arguments.threads)
    work = arguments.work.absolute()
    bench = Bench(
        work, arguments.source, arguments.peer or work / "peer", hardware, arguments.against, arguments.pairs
    )
    bench.work.mkdir(parents=True, exist_ok=True)
    nlgtool.tune_process()
    with Runtime.choose(hardware).active():
        for name in arguments.jobs:
            print(f"{name} took {seconds_of(JOBS[name], bench):.0f} s.", flush=True)


if __name__ == "__main__":
    main()
