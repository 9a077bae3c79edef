"""The commands that have no peer, on a small made-up corpus, as a whole process and as a function."""

import re
import shutil
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from typing import Any

import nlgtool
from benchmarks.bench import Bench, command, seconds_of
from nlgtool.data.synthetic import lodgings
from nlgtool.files import write_json_lines
from nlgtool.reports.terminal import show_table

_RECORDS, _STEPS = 1000, 10


def commands(bench: Bench) -> None:
    shutil.rmtree(folder := bench.work / "commands", ignore_errors=True)
    folder.mkdir()
    records = lodgings(_RECORDS, seed=1)
    write_json_lines(folder / "pairs.jsonl", (record.to_json() for record in records))
    (folder / "lines.txt").write_text("".join(f"{record.references[0]}\n" for record in records), "utf-8")
    rows = []
    with chdir(folder):
        for sheet in nlgtool.export_ratings("lines.txt", "pairs.jsonl", "answered", protocol="yoshino"):
            sheet.write_bytes(re.sub(rb",,(?=\r?\n)", b",4,5", sheet.read_bytes()))
        for line, function in _jobs(bench).items():
            usage = command(
                *line.split(), *(bench.flags() if function and "hardware" in function.keywords else ())
            )
            rows.append([line, str(usage), f"{seconds_of(function):.2f} s" if function else ""])
    show_table([f"{_RECORDS:,} records, {_STEPS} steps", "command", "API"], rows)


def _jobs(bench: Bench) -> dict[str, partial[Any] | None]:
    def writing(job: Callable[..., object], *arguments: Any, **options: Any) -> partial[object]:
        return partial(job, *arguments, overwrite=True, **options)

    running = partial(writing, hardware=bench.hardware)
    training, steps = partial(running, max_steps=_STEPS), f"--max-steps {_STEPS}"
    scored = "--outputs lines.txt --references pairs.jsonl"
    return {
        "presets": None,
        "preprocess --train pairs.jsonl": writing(nlgtool.preprocess, "pairs.jsonl"),
        "preprocess --train lines.txt --out text": writing(nlgtool.preprocess, "lines.txt", out="text"),
        f"train-nlg {steps}": training(nlgtool.train_nlg),
        f"train-lm --data text --out lm {steps}": training(nlgtool.train_lm, "text", "lm"),
        f"finetune --out tuned {steps}": training(nlgtool.finetune, "model", "data", "tuned"),
        f"sweep --model lm --data text --fractions 1 --out swept {steps}": training(
            nlgtool.sweep, ["lm"], "text", [1], "swept"
        ),
        "draft --input pairs.jsonl": partial(nlgtool.draft, "pairs.jsonl", "drafted.csv"),
        "generate --phrasebook phrasebook.csv --input pairs.jsonl --out texts.jsonl": None,
        "lexicon": None,
        "evaluate --model lm --input lines.txt": partial(
            nlgtool.perplexity, "lm", "lines.txt", hardware=bench.hardware
        ),
        f"evaluate {scored} --model model --report report.html": running(
            nlgtool.evaluate, "lines.txt", "pairs.jsonl", model="model", report="report.html"
        ),
        f"ratings export {scored}": writing(nlgtool.export_ratings, "lines.txt", "pairs.jsonl", "ratings"),
        "ratings score answered": partial(nlgtool.score_ratings, "answered"),
        "demo": partial(nlgtool.demo, hardware=bench.hardware),
    }
