"""Run each job beside its peer, in turn, and print the medians."""

import argparse
from pathlib import Path

import nlgtool
from benchmarks import scale
from benchmarks.bench import Bench
from benchmarks.generators import generators
from benchmarks.language_models import language_models
from nlgtool.runtime.device import Runtime

_ALL = (
    generators,
    language_models,
    scale.scoring,
    scale.large_text,
    scale.large_records,
    scale.streaming,
)
JOBS = {job.__name__.replace("_", "-"): job for job in _ALL}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--source", type=Path, help="a folder with E2E, instead of downloading it")
    parser.add_argument("--work", type=Path, default=Path("work/benchmark"))
    parser.add_argument(
        "--peer", type=Path, help="an environment with OpenNMT-py; one is made if it is missing"
    )
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    hardware = nlgtool.Hardware(device="cpu", precision=arguments.precision, threads=arguments.threads)
    bench = Bench(arguments.work, arguments.source, arguments.peer or arguments.work / "peer", hardware)
    bench.work.mkdir(parents=True, exist_ok=True)
    nlgtool.tune_process()
    with Runtime.choose(hardware).active():
        for name in arguments.jobs:
            JOBS[name](bench)


if __name__ == "__main__":
    main()
