"""Time and memory on large inputs, through the command line. Their only peer is another revision."""

import io
import os
import shutil
import subprocess
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory

import nlgtool
from benchmarks.bench import Bench, Usage, command
from benchmarks.corpora import write_infoboxes, zipf_lines, zipf_words
from benchmarks.workloads import e2e
from nlgtool.data.synthetic import lodgings
from nlgtool.files import read_lines, write_json_lines
from nlgtool.reports.terminal import show_table

WIKITEXT_TOKENS, WIKITEXT_WORDS = 2_088_628, 33_278
WIKIBIO = {"train": 582_659, "valid": 72_831}


def large_text(bench: Bench) -> None:
    rows = {}
    for times in (1, 10):
        path = _written(bench.work / "large.txt", zipf_lines(times * WIKITEXT_TOKENS, times * WIKITEXT_WORDS))
        rows[f"{times} × WikiText-2"] = command(
            "preprocess", "--train", path, "--out", bench.work / "large", "--overwrite"
        )
    _show("preprocess running text", rows)


def large_records(bench: Bench) -> None:
    share = bench.pairs / sum(WIKIBIO.values()) if bench.pairs else 1
    train, valid = (_infoboxes(bench, split, round(share * count)) for split, count in WIKIBIO.items())
    data, rows = bench.work / "large", {}
    arguments = ("preprocess", "--train", train, "--valid", valid, "--out", data)
    if bench.against:
        shutil.rmtree(data, ignore_errors=True)
        with _exported(bench.against) as code:
            found_first = os.environ | {"PYTHONPATH": str(code)}
            rows[f"preprocess at {bench.against}"] = command(*arguments, cwd=code, env=found_first)
    shutil.rmtree(data, ignore_errors=True)
    rows["preprocess"] = command(*arguments)
    _show(title := f"{bench.pairs or sum(WIKIBIO.values()):,} infoboxes", rows)
    training = ("--data", data, "--out", bench.work / "large-model", "--overwrite", *bench.flags())
    usage = command("train-nlg", *training, "--max-steps", 10)
    started = usage._replace(seconds=usage.silent_seconds)
    _show(title, {"train-nlg, until it starts; its peak over 10 steps": started})


def scoring(bench: Bench) -> None:
    records, boxes = e2e(bench).test, _infoboxes(bench, "valid", WIKIBIO["valid"])
    write_json_lines(references := bench.work / "references.jsonl", (record.to_json() for record in records))
    outputs = _written(
        bench.work / "outputs.txt", (" ".join(record.references[0].split()) for record in records)
    )
    rows = {
        f"E2E, {metrics}": median_low(
            command(
                "evaluate", "--outputs", outputs, "--references", references, "--metrics", metrics, "--json"
            )
            for _ in range(3)
        )
        for metrics in ("bleu,nist,rouge_l,cider", "all")
    }
    outputs = _written(
        outputs, (line.split(" ", 1)[1].strip() for line in read_lines(boxes.with_suffix(".sent")))
    )
    rows[f"{WIKIBIO['valid']:,} infoboxes, parent"] = command(
        "evaluate", "--outputs", outputs, "--references", boxes, "--metrics", "parent", "--json"
    )
    _show("evaluate", rows)


def streaming(bench: Bench) -> None:
    """A small model, so that what grows with the input is not lost beside the weights."""
    data, model, rows = bench.work / "lodgings", bench.work / "lodgings-model", {}
    nlgtool.preprocess(lodgings(800, seed=1), out=data, overwrite=True)
    nlgtool.train_nlg(
        data, model, decoder="pointer", width=48, learning_rate=0.01, max_steps=400, overwrite=True
    )
    for count in (10_000, 1_000_000):
        lines = (f"r{n},Inn {n},inn,{town}" for n, town in enumerate(islice(zipf_words(400_000, 0), count)))
        path = _written(bench.work / "records.csv", lines, header="id,name,kind,town\n")
        options = (
            "--input",
            path,
            "--out",
            bench.work / "texts.csv",
            "--beam",
            1,
            "--overwrite",
            *bench.flags(),
        )
        rows[f"{count:,} rows"] = command("generate", "--model", model, *options)
    _show("generate", rows)


def _infoboxes(bench: Bench, split: str, count: int) -> Path:
    if not (stem := bench.work / f"{split}-{count}").with_suffix(".nb").exists():
        write_infoboxes(stem, count, seed=WIKIBIO[split])
    return stem.with_suffix(".box")


@contextmanager
def _exported(revision: str) -> Iterator[Path]:
    """A folder with the package as it was at a git revision."""
    archive = subprocess.check_output(["git", "archive", revision, "nlgtool"], cwd=Path(__file__).parents[1])
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
        yield Path(folder)


def _written(path: Path, lines: Iterable[str], header: str = "") -> Path:
    with path.open("w", encoding="utf-8") as stream:
        stream.write(header)
        stream.writelines(f"{line}\n" for line in lines)
    return path


def _show(title: str, rows: dict[str, Usage]) -> None:
    show_table(
        [title, "seconds", "peak MB"],
        ([name, f"{u.seconds:.2f}", f"{u.megabytes:,.0f}"] for name, u in rows.items()),
    )
