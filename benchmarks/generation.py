"""Generation against OpenNMT-py and CTranslate2, through the Python API and the command line."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median

import nlgtool
from benchmarks.bench import Bench, command, medians, seconds_of
from benchmarks.peers import CTranslate2, Translated
from benchmarks.workloads import DEFAULT, Workload, e2e, infoboxes
from nlgtool import Generator, Record
from nlgtool.decoding.item import Item
from nlgtool.decoding.writer import Writer
from nlgtool.files import write_json_lines
from nlgtool.reports.terminal import show_table
from nlgtool.text.tokens import Tokenizer
from nlgtool.workflows.network_generator import NetworkGenerator

_BEAMS = (5, 1)
_SOME, _ALONE = 1000, 50
# The narrower has about as many weights as our default.
PEERS = {f"CTranslate2, {width} wide": CTranslate2(width) for width in (256, 128)}


def generation(bench: Bench) -> None:
    """No side's start-up is counted. The peers are made to write texts as long as ours."""
    for workload in (e2e(bench), infoboxes(bench)):
        runs = workload.runs | {f"{DEFAULT}, int8": bench.int8}
        ours = {name: nlgtool.load(workload.model(), hardware=one) for name, one in runs.items()}
        records = _unlike(
            ours[DEFAULT], list(islice(workload.records(), len(workload.test + workload.valid)))
        )
        for beam in _BEAMS:
            _loaded(workload, ours, records, beam)


def _loaded(workload: Workload, ours: dict[str, Generator], records: Sequence[Record], beam: int) -> None:
    words, length = vocabulary_size(ours[DEFAULT]), peer_length(ours[DEFAULT], records, beam)
    jobs: dict[str, Callable[[], float]] = {
        name: partial(peer.seconds, workload.bench, records, words, beam, length)
        for name, peer in PEERS.items()
    }
    jobs |= {name: partial(seconds_of, own.generate, records, beam=beam) for name, own in ours.items()}
    speeds = {name: len(records) / seconds for name, seconds in medians(jobs).items()}
    title = f"{len(records):,} records, beam {beam}, {words:,} words, {length} tokens"
    workload.show(title, "records/s", speeds)


def vocabulary_size(generator: Generator) -> int:
    assert isinstance(generator, NetworkGenerator)
    return len(generator.codec.vocabulary)


def _unlike(generator: Generator, records: Sequence[Record]) -> list[Record]:
    """Those that the model can tell apart, so that each needs a search of its own."""
    assert isinstance(generator, NetworkGenerator) and isinstance(generator.writer, Writer)
    items = (Item.of(record, generator.writer.compiled, generator.codec) for record in records)
    return list({tuple(item.encoded.rows): r for item, r in zip(items, records, strict=True)}.values())


def look_alike_share(generator: Generator, records: Sequence[Record]) -> float:
    return 1 - len(_unlike(generator, records)) / len(records)


def input_sizes(bench: Bench) -> None:
    """One E2E record, and a thousand. A command's time is that of its whole process."""
    workload = e2e(bench)
    records = list(islice(workload.records(), _SOME))
    generator = nlgtool.load(model := workload.model(), hardware=bench.hardware)
    row = [DEFAULT, _latency(generator, records)]
    generator.compile()
    row += [_latency(generator, records), _command(bench, model, records[:1])]
    length = peer_length(generator, records, 5)
    row += [f"{seconds_of(generator.generate, records):.2f} s", _command(bench, model, records)]
    one, some = (_opennmt(workload, records[:count], 5, length) for count in (1, _SOME))
    rows = [["OpenNMT-py", "", "", str(one.usage), f"{some.seconds:.1f} s", str(some.usage)], row]
    ways = ("1, API", "1, API, compiled", "1, command", f"{_SOME:,}, API", f"{_SOME:,}, command")
    show_table(["records, at beam 5", *ways], rows)


def _latency(generator: Generator, records: Sequence[Record]) -> str:
    return f"{1000 * median(seconds_of(generator.generate, [one]) for one in records[:_ALONE]):.1f} ms"


def peer_length(generator: Generator, records: Sequence[Record], beam: int) -> int:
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
