"""Generation against OpenNMT-py and CTranslate2, through the Python API and the command line."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median

import nlgtool
from benchmarks.bench import Bench, command, medians, seconds_of
from benchmarks.peers import Translated
from benchmarks.workloads import DEFAULT, POINTER, WITH_GOALS, Workload, e2e, infoboxes
from nlgtool import Generator, Record
from nlgtool.files import write_json_lines
from nlgtool.reports.terminal import show_table
from nlgtool.text.tokens import Tokenizer

_BEAMS = (5, 1)
_SOME, _MANY, _ALONE = 1000, 100_000, 50
# With one layer on each side, CTranslate2's Transformer has as many weights as our models.
_CTRANSLATE2 = {"CTranslate2, 1+1": 1, "CTranslate2, 2+2": 2}


def generation(bench: Bench) -> None:
    """No side's start-up is counted. The peers are made to write texts as long as ours."""
    for workload, count in ((e2e(bench), _SOME), (infoboxes(bench), _SOME // 8)):
        for beam in _BEAMS:
            _loaded(workload, list(islice(workload.records(), count)), beam)


def _loaded(workload: Workload, records: Sequence[Record], beam: int) -> None:
    generators = {
        name: nlgtool.load(workload.model(system), hardware=hardware)
        for name, (system, hardware) in workload.runs.items()
        if system in WITH_GOALS
    }
    words = len(generators[POINTER].codec.vocabulary)
    length = _length(generators[POINTER], records, beam)
    jobs: dict[str, Callable[[], float]] = {
        **{
            name: partial(workload.peers.ctranslate2, records, layers, words, beam, length)
            for name, layers in _CTRANSLATE2.items()
        },
        "OpenNMT-py": lambda: _opennmt(workload, records, beam, length).seconds,
    }
    jobs |= {name: partial(seconds_of, own.generate, records, beam=beam) for name, own in generators.items()}
    ungrounded = partial(generators[DEFAULT].generate, records, beam=beam, grounding=False)
    jobs[f"{DEFAULT}, ungrounded search"] = partial(seconds_of, ungrounded)
    speeds = {name: len(records) / seconds for name, seconds in medians(jobs).items()}
    workload.show(f"beam {beam}, {words:,} words, {length} tokens", "records/s", speeds, beam=beam)


def input_sizes(bench: Bench) -> None:
    """Every decoder, from one E2E record to many. A command's time is that of its whole process."""
    workload = e2e(bench)
    records = list(islice(workload.records(), _MANY))
    length = _length(nlgtool.load(workload.model(POINTER), hardware=bench.hardware), records[:_SOME], beam=5)
    one, some = (_opennmt(workload, records[:count], 5, length) for count in (1, _SOME))
    rows = [["OpenNMT-py", "", str(one.usage), f"{some.seconds:.1f} s", str(some.usage)]]
    for system in workload.trained_steps:
        model = workload.model(system)
        write = partial(nlgtool.load(model, hardware=bench.hardware).generate, beam=5)
        latency = median(seconds_of(write, [record]) for record in records[:_ALONE])
        row = [system, f"{1000 * latency:.1f} ms", _command(bench, model, records[:1])]
        for count in (_SOME, _MANY) if system in WITH_GOALS else (_SOME,):
            row += [f"{seconds_of(write, records[:count]):.1f} s", _command(bench, model, records[:count])]
        rows.append(row)
    ways = (f"{count:,}, {way}" for count in (1, _SOME, _MANY) for way in ("API", "command"))
    show_table(["records, at beam 5", *ways], rows)


def _length(generator: Generator, records: Sequence[Record], beam: int) -> int:
    """The mean number of tokens that a peer needs for our texts."""
    pieces, outputs = Tokenizer().pieces, generator.generate(records, beam=beam)
    return round(fmean(len(pieces(output.text)) for output in outputs))


def _opennmt(workload: Workload, records: Sequence[Record], beam: int, length: int) -> Translated:
    if not (model := workload.peers.model("short", 1)).exists():
        workload.peers.train("short", steps=1, every=1)
    return workload.peers.translate(model, records, beam, length)


def _command(bench: Bench, model: Path, records: Sequence[Record]) -> str:
    write_json_lines(path := bench.work / "input.jsonl", (record.to_json() for record in records))
    return str(command("generate", "--model", model, "--input", path, "--beam", 5, *bench.flags()))
