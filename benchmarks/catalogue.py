"""A large table from CSV to CSV, as one whole process, against CTranslate2's search alone."""

import csv
import random
from functools import partial
from itertools import islice
from pathlib import Path

import nlgtool
from benchmarks.bench import Bench, command, medians, show_speeds
from benchmarks.corpora import zipf_words
from benchmarks.generation import PEERS, look_alike_share, peer_length, vocabulary_size
from benchmarks.peers import CTranslate2
from nlgtool import Record

_EXAMPLE = Path(__file__).parent.parent / "examples" / "catalogue.csv"
_COLUMNS = nlgtool.ReadOptions(text_column="Description", id_column="SKU", drop_columns=("Stock",))
_ROWS, _PEERS_ROWS = 100_000, 5000


def catalogue(bench: Bench) -> None:
    """The peer takes a part of the rows, already tokenised, and its start-up is not counted."""
    model, table = _model(bench), bench.work / "catalogue.csv"
    write_rows(table, _ROWS)
    generator, records = nlgtool.load(model, hardware=bench.hardware), list(nlgtool.read_records(table))
    length, words = peer_length(generator, records[:1000], 5), vocabulary_size(generator)

    def peers(peer: CTranslate2) -> float:
        return _PEERS_ROWS / peer.seconds(bench, records[:_PEERS_ROWS], words, 5, length)

    def ours(*flags: str) -> float:
        files = ("--model", model, "--input", table, "--out", bench.work / "written.csv", "--overwrite")
        return _ROWS / command("generate", *files, *bench.flags(), *flags).seconds

    jobs = {name: partial(peers, peer) for name, peer in PEERS.items()}
    speeds = medians({**jobs, "default": ours, "default, fp32": partial(ours, "--precision", "fp32")}, 1)
    title = f"{_ROWS:,} rows, {look_alike_share(generator, records):.0%} look-alike, {length} tokens"
    show_speeds(title, "rows/s", speeds, list(PEERS))


def _model(bench: Bench) -> Path:
    if not (model := bench.work / "catalogue-model").exists():
        nlgtool.preprocess(
            _EXAMPLE, out=(data := bench.work / "catalogue-data"), read=_COLUMNS, overwrite=True
        )
        nlgtool.train_nlg(data, model, hardware=bench.hardware)
    return model


def write_rows(path: Path, count: int) -> None:
    """Each cell comes from another of the example's English rows, and each row has a name of its own."""
    cells = [row for row in map(_cells, nlgtool.read_records(_EXAMPLE, _COLUMNS)) if row["Language"] == "en"]
    whole = [row for row in cells if len(row) == max(map(len, cells))]
    rng, words = random.Random(0), zipf_words(400_000, seed=5)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.DictWriter(stream, list(whole[0]))
        table.writeheader()
        for _ in range(count):
            row = {column: rng.choice(whole)[column] for column in whole[0]}
            table.writerow(row | {"Name": " ".join(islice(words, 2)).title()})


def _cells(record: Record) -> dict[str, str]:
    return {key: ", ".join(f.value for f in record.facts if f.key == key) for key, _, _ in record.facts}
