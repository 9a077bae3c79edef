"""Fine-tuning several models on growing shares of one data set (Yoshino et al., 2020, figure 3)."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.config import Hardware
from nlgtool.data.readers import ReadOptions
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output, partial_path, write_json, write_json_lines
from nlgtool.folders import MANIFEST, Manifest, content_of, split_file, unfinished_error, whole_folder
from nlgtool.observer import Observer
from nlgtool.reports.plots import plot_sweep
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.processes import connect_processes
from nlgtool.workflows.evaluate import evaluate
from nlgtool.workflows.finetune import finetune
from nlgtool.workflows.load import load
from nlgtool.workflows.perplexity import perplexity

SWEEP_FILE, PLOT_FILE = "sweep.jsonl", "sweep.png"


class SweepPoint(msgspec.Struct, frozen=True):
    model: str
    fraction: float
    from_scratch: bool
    scores: dict[str, float]


def sweep(
    models: Sequence[PathLike],
    data: PathLike,
    fractions: Sequence[float],
    out: PathLike,
    *,
    split: str | None = None,
    baseline: bool = False,
    hardware: Hardware | None = None,
    resume: bool = False,
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> list[SweepPoint]:
    """Score each model after fine-tuning on each fraction. `baseline` also trains each from scratch.

    `out` gets the models, the scores and the plot. `split` is the test set if the data has one.
    """
    data, out, observer = Path(data), Path(out), observer or Observer()
    names, split = _names(models), _scored_split(data, split, models)
    if not fractions or not all(0 < fraction <= 1 for fraction in fractions):
        raise UserError("--fractions takes shares above 0 and up to 1, such as 0.01,0.1,1.")
    processes = connect_processes(Runtime.choose(hardware or Hardware()).device)
    check_output(out, [data, *map(Path, models)], overwrite)
    observer, points = observer if processes.is_leader else Observer(), []
    runs = product(
        zip(models, names, strict=True), (False, True) if baseline else (False,), sorted(set(fractions))
    )
    leaders_folder = nullcontext(partial_path(out.resolve()))
    with processes.after_leader(_work_folder(out, resume, overwrite), leaders_folder) as work:
        for (model, name), from_scratch, fraction in runs:
            label = f"{name}-scratch" if from_scratch else name
            tuned = work / f"{label}-{fraction:g}"
            observer.note(f"{tuned.name}:")
            own: dict[str, Any] = {"from_scratch": from_scratch, "fraction": fraction, "resume": True}
            finetune(model, data, tuned, hardware=hardware, observer=observer, **settings | own)
            if processes.is_leader:
                points.append(SweepPoint(name, fraction, from_scratch, _scores(tuned, data, split, hardware)))
        if len({point.scores.get("vocabulary") for point in points}) > 1:
            observer.note("The models' vocabularies differ, so their perplexities cannot be compared.")
        if processes.is_leader:
            _write_results(work, points, split)
    return points


def _write_results(work: Path, points: Sequence[SweepPoint], split: str) -> None:
    curves: dict[tuple[str, bool], list[tuple[float, dict[str, float]]]] = {}
    for point in points:
        curves.setdefault((point.model, point.from_scratch), []).append((point.fraction, point.scores))
    plot_sweep(curves, split, work / PLOT_FILE)
    write_json_lines(work / SWEEP_FILE, points)
    write_json(work / MANIFEST, Manifest(kind="sweep"))


def _names(models: Sequence[PathLike]) -> list[str]:
    names = [Path(model).resolve().name for model in models]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}-{number}" for number, name in enumerate(names, 1)]


def _scored_split(data: Path, split: str | None, models: Sequence[PathLike]) -> str:
    content = content_of(data, "data")
    for model in models:
        if content_of(Path(model), "model") != content:
            raise UserError(
                f"{model} and {data} do not go together: one is for records, the other for running text."
            )
    suffix = ".txt" if content == "text" else ".jsonl"
    return split_file(data, split or ("test" if (data / f"test{suffix}").exists() else "valid"), suffix).stem


@contextmanager
def _work_folder(out: Path, resume: bool, overwrite: bool) -> Iterator[Path]:
    with whole_folder(out, "sweep", keeps=True) as work:
        unfinished = [path for path in work.glob("[!.]*") if path.is_dir()]
        if unfinished and not resume and not overwrite:
            raise unfinished_error(work, "sweep")
        if not resume:
            for path in unfinished:
                shutil.rmtree(path)
        yield work


def _scores(model: Path, data: Path, split: str, hardware: Hardware | None) -> dict[str, float]:
    read = ReadOptions(split=split)
    if content_of(model, "model") == "records":
        outputs = load(model, hardware=hardware).generate(data, read=read)
        return evaluate({model.name: outputs}, data, read=read, model=model)[0].scores
    result = msgspec.structs.asdict(perplexity(model, data, read=read, hardware=hardware))
    return {name: value for name, value in result.items() if value is not None}
