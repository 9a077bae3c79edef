"""What every training job shares: the output folder, resuming, the processes, and saving."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from nlgtool.config import Hardware, Settings, TrainingSettings, changed
from nlgtool.effects import check_training_flags
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.manifest import DataManifest, ModelManifest, digest_of, seen_from
from nlgtool.encoding.migration import read_lexicon
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output, json_line, partial_path, read_json_lines, write_json_lines
from nlgtool.folders import (
    CHECKPOINT_FILE,
    HISTORY_FILE,
    SCRATCH,
    Content,
    read_manifest,
    unfinished_error,
    whole_folder,
)
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.models.building import Network
from nlgtool.models.folder import StoredModel
from nlgtool.observer import Observer, Validation, counted
from nlgtool.phrasebook.book import PHRASEBOOK_FILE, Phrasebook
from nlgtool.presets import resolve
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.processes import Processes, connect_processes
from nlgtool.training.checkpoint import RunState, TensorGroups, load_checkpoint
from nlgtool.training.schedule import LIMITS, Schedule
from nlgtool.training.trainer import Task, Trainer


@dataclass(frozen=True)
class Run:
    """Where training writes, and how it runs."""

    out: Path
    hardware: Hardware | None = None
    resume: bool = False
    overwrite: bool = False
    observer: Observer | None = None
    inputs: list[Path] = field(default_factory=list)
    fine_tunes: bool = False


class RunContext(NamedTuple):
    """What a workflow is given to set up its model with."""

    scratch: Path
    runtime: Runtime
    processes: Processes
    observer: Observer


class ModelToTrain(NamedTuple):
    """The trainer's task, and all that is saved beside the weights."""

    network: Network
    codec: Codec
    lexicon: Lexicon
    task: Task
    longest_text: int
    size: str  # Of the training set, in words.
    verdict: Callable[[], str] | None = None  # On the trained network.
    rare_tokens: tuple[int, ...] = ()
    phrasebook: Phrasebook | None = None


def train_and_save(
    run: Run, data: Path, settings: Settings, fingerprint: str, set_up: Callable[[RunContext], ModelToTrain]
) -> list[Validation]:
    """Train what `set_up` gives, save it, and return its history."""
    runtime = Runtime.choose(run.hardware or Hardware())
    prepared = read_manifest(data, "data", DataManifest)
    processes = connect_processes(runtime.device)
    observer = (processes.is_leader and run.observer) or Observer()
    folder = processes.after_leader(_work_folder(run, data), _throwaway_folder())
    with folder as work, runtime.active(), runtime.own_random_state():
        earlier = _earlier_run(run, settings, fingerprint, processes) if run.resume else None
        torch.manual_seed(settings.training.seed)
        model = set_up(RunContext(work / SCRATCH, runtime, processes, observer))
        state, tensors = earlier or (None, None)
        state = _planned(state, settings, fingerprint, model, processes, run.out)
        weights = sum(weight.numel() for weight in model.network.parameters())
        where = f"{runtime}, {processes.count} processes" if processes.count > 1 else runtime
        resumed = f", from step {state.step:,}" if state.step else ""
        observer.note(f"Training {weights:,} weights on {model.size} ({where}){resumed}.")
        Trainer(model.task, state, work, runtime, processes, observer).run(tensors)
        manifest = ModelManifest(
            kind="model",
            content=prepared.content,
            settings=settings,
            columns=prepared.columns,
            tagger_model=seen_from(run.out, prepared.tagger_path(data)),
            longest_text=model.longest_text,
            data_fingerprint=fingerprint,
            steps=state.step,
            is_fine_tuned=run.fine_tunes,
            rare_tokens=model.rare_tokens,
        )
        # A model that is trained further keeps the corrections made to its lexicon.
        lexicon = read_lexicon(run.out) if earlier and _is_finished(run) else model.lexicon
        if processes.is_leader:
            StoredModel(manifest, model.codec, lexicon, model.network).save(work)
            if model.phrasebook:
                (work / PHRASEBOOK_FILE).write_bytes(json_line(model.phrasebook))
            write_json_lines(work / HISTORY_FILE, (replace(line, samples=[]) for line in state.history))
    if processes.is_leader and run.observer and model.verdict:
        with runtime.active():
            observer.note(model.verdict())
    processes.wait()
    return state.history


def _planned(
    state: RunState | None,
    settings: Settings,
    fingerprint: str,
    model: ModelToTrain,
    processes: Processes,
    out: Path,
) -> RunState:
    """A new run's state, or an earlier one's with a new schedule if its limits have changed."""
    schedule = Schedule.plan(
        settings.training, model.task.examples, len(model.task.train), state.step if state else 0
    )
    if state is None:
        return RunState(
            settings, fingerprint, schedule, processes=processes.count, vocabulary=_digest(model.codec)
        )
    if state.vocabulary not in ("", _digest(model.codec)):
        raise UserError(
            f"{out}: its data is now encoded otherwise. Train it further with `nlgtool finetune`."
        )
    if changed(state.settings.training, settings.training):
        if state.schedule.settled and schedule.last < state.schedule.last:
            raise UserError(f"{out}: cannot resume, because these limits would shorten the run.")
        state.settings, state.schedule = settings, schedule
    return state


def _digest(codec: Codec) -> str:
    return digest_of((codec.vocabulary.pieces, codec.fields), [])


def training_settings(
    base: Settings, preset: str | None, config: PathLike | None, given: dict[str, Any], content: Content
) -> Settings:
    """`base` under the preset, the file and the keywords. A keyword that would have no effect is refused."""
    settings = resolve(base, preset, Path(config) if config else None, given, content)
    check_training_flags(given, settings, content)
    return settings


def check_tokens(settings: Settings, prepared: DataManifest) -> None:
    """Words are cut and tagged once, by `preprocess`."""
    if settings.model.tags != "none" and not prepared.tags:
        raise UserError(
            f"a {settings.model.tags} model needs tags. Run `nlgtool preprocess` with --tagger or, "
            "for CoNLL-U without XPOS, with --tagset upos."
        )
    if settings.model.tags != "none" and settings.text.recombine:
        raise UserError(f"recombined texts have no tags, so a {settings.model.tags} model cannot use them.")
    fixed = ("tagger", "tagset", *(("pretokenized", "lang") if prepared.content == "text" else ()))
    if names := [name for name in changed(prepared.text, settings.text) if name in fixed]:
        raise UserError(
            f"'{names[0]}' was settled when the data was prepared. Give it to `nlgtool preprocess`."
        )


@contextmanager
def _work_folder(run: Run, data: Path) -> Iterator[Path]:
    check_output(run.out, [data, *run.inputs], run.overwrite or run.resume)
    if _checkpoint(run).exists() and not run.resume and not run.overwrite:
        raise unfinished_error(partial_path(run.out), "run")
    with whole_folder(run.out, "model") as work:
        yield work


@contextmanager
def _throwaway_folder() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        Path(name, SCRATCH).mkdir()
        yield Path(name)


def _checkpoint(run: Run) -> Path:
    return partial_path(run.out.resolve()) / CHECKPOINT_FILE


def _is_finished(run: Run) -> bool:
    return run.out.exists() and any(run.out.iterdir()) and not run.overwrite


def _earlier_run(
    run: Run, settings: Settings, fingerprint: str, processes: Processes
) -> tuple[RunState, TensorGroups] | None:
    """The unfinished run, or else the finished one, if it had the same data and settings."""
    if _checkpoint(run).exists():
        state, tensors = load_checkpoint(_checkpoint(run))
    elif _is_finished(run):
        state, tensors = _finished_run(run.out, processes)
    else:
        return None
    differences = [
        name
        for section in Settings.__struct_fields__
        for name in changed(getattr(state.settings, section), getattr(settings, section))
        if name not in LIMITS or _is_lower(settings.training, state.settings.training, name)
    ]
    if differences:
        raise UserError(
            f"{run.out}: cannot resume with other settings: {', '.join(differences)}. Limits may only grow."
        )
    if fingerprint != state.data_fingerprint:
        raise UserError(
            f"{run.out}: cannot resume, because the data or its lexicon has changed, or the starting model."
        )
    if state.processes != processes.count:
        had = counted(state.processes, "process", "processes")
        raise UserError(f"{run.out}: the run had {had}, and must resume with as many.")
    return state, tensors


def _is_lower(new: TrainingSettings, old: TrainingSettings, limit: str) -> bool:
    after, before = getattr(new, limit), getattr(old, limit)
    return None not in (after, before) and after < before


def _finished_run(out: Path, processes: Processes) -> tuple[RunState, TensorGroups]:
    model, history = StoredModel.load(out), read_json_lines(out / HISTORY_FILE, Validation)
    manifest = model.manifest
    weights = {f"model.{name}": w.detach() for name, w in model.network.named_parameters()}
    schedule = Schedule(manifest.steps, manifest.steps, settled=True, warmup=1)
    seconds = history[-1].seconds if history else 0
    state = RunState(manifest.settings, manifest.data_fingerprint, schedule, manifest.steps, seconds, history)
    state.processes, state.vocabulary = processes.count, _digest(model.codec)
    return state, dict.fromkeys(("live", "average", "best"), weights)
