"""A large table from CSV to CSV, as one whole process, against CTranslate2's search alone."""

import csv
import random
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import nlgtool
from benchmarks.bench import Bench, command, measured, medians, show_speeds
from benchmarks.corpora import spelt, zipf_words
from benchmarks.generation import PEERS, look_alike_share, peer_length, vocabulary_size
from benchmarks.peers import CTranslate2
from nlgtool import Record

_EXAMPLE = Path(__file__).parent.parent / "examples" / "catalogue.csv"
_PHRASEBOOK, _JINJA = map(Path(__file__).with_name, ("catalogue_phrasebook.csv", "jinja_script.py"))
_COLUMNS = nlgtool.ReadOptions(text_column="Description", id_column="SKU", drop_columns=("Stock",))
_ROWS, _PEERS_ROWS = 100_000, 5000


def phrasebook(bench: Bench) -> None:
    """From a user's file, and from a model's own. Jinja2 has the file's sentences, and no checks."""
    model, (table, out) = _model(bench), _files(bench)

    def jinja() -> float:
        return _ROWS / measured([sys.executable, _JINJA, table, out]).seconds

    jobs: dict[str, Callable[[], float]] = {
        "Jinja2": jinja,
        "a phrasebook's file": partial(_ours, bench, "--phrasebook", _PHRASEBOOK),
        "a model's phrasebook": partial(_ours, bench, "--model", model, "--writer", "phrasebook"),
    }
    name, peer = next(iter(_peers(bench).items()))
    show_speeds(f"{_ROWS:,} rows, no two alike", "rows/s", {name: peer(), **medians(jobs)}, [name, "Jinja2"])
    write_rows(table, 1)
    alone = partial(command, "generate", "--phrasebook", _PHRASEBOOK, "--input", table)
    print(f"One row from a phrasebook's file: {median(alone().seconds for _ in range(5)):.2f} s.")


def catalogue(bench: Bench) -> None:
    """With the network."""
    model, (table, _) = _model(bench), _files(bench)
    ours = partial(_ours, bench, "--model", model)
    jobs = _peers(bench) | {"default": ours, "default, fp32": partial(ours, "--precision", "fp32")}
    alike = look_alike_share(nlgtool.load(model), list(nlgtool.read_records(table)))
    show_speeds(f"{_ROWS:,} rows, {alike:.0%} look-alike", "rows/s", medians(jobs, 1), list(PEERS))


def _files(bench: Bench) -> tuple[Path, Path]:
    write_rows(table := bench.work / "catalogue.csv", _ROWS)
    return table, bench.work / "written.csv"


def _ours(bench: Bench, *flags: object) -> float:
    files = ("--input", bench.work / "catalogue.csv", "--out", bench.work / "written.csv", "--overwrite")
    return _ROWS / command("generate", *files, *bench.flags(), *flags).seconds


def _peers(bench: Bench) -> dict[str, Callable[[], float]]:
    """Each takes a part of the rows, already tokenised, at beam 5. Its start-up is not counted."""
    generator = nlgtool.load(_model(bench), hardware=bench.hardware)
    records = list(islice(nlgtool.read_records(bench.work / "catalogue.csv"), _PEERS_ROWS))
    length, words = peer_length(generator, records[:400], 5), vocabulary_size(generator)

    def speed(peer: CTranslate2) -> float:
        return len(records) / peer.seconds(bench, records, words, 5, length)

    return {name: partial(speed, peer) for name, peer in PEERS.items()}


def _model(bench: Bench) -> Path:
    if not (model := bench.work / "catalogue-model").exists():
        nlgtool.preprocess(
            _EXAMPLE, out=(data := bench.work / "catalogue-data"), read=_COLUMNS, overwrite=True
        )
        nlgtool.train_nlg(data, model, hardware=bench.hardware)
    return model


def write_rows(path: Path, count: int) -> None:
    """Each cell comes from another of the example's English rows, but for a name and a price of its own."""
    cells = [row for row in map(_cells, nlgtool.read_records(_EXAMPLE, _COLUMNS)) if row["Language"] == "en"]
    whole = [row for row in cells if len(row) == max(map(len, cells))]
    rng, words = random.Random(0), zipf_words(400_000, seed=5)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.DictWriter(stream, list(whole[0]))
        table.writeheader()
        for number in range(count):
            row = {column: rng.choice(whole)[column] for column in whole[0]}
            name, cents = f"{next(words)} {spelt(number)}a".title(), 5 * rng.randrange(100, 4000)
            table.writerow(row | {"Name": name, "Price": f"€{cents / 100:.2f}"})


def _cells(record: Record) -> dict[str, str]:
    return {key: ", ".join(f.value for f in record.facts if f.key == key) for key, _, _ in record.facts}
