"""A data folder to a model folder."""

import math
import random
from pathlib import Path
from typing import Any

import torch

from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL, Hardware, Settings, TrainingSettings, changed
from nlgtool.decoding.writer import Writer
from nlgtool.encoding.corpus import Corpus, build_corpus
from nlgtool.encoding.folder import DataFolder
from nlgtool.errors import UserError
from nlgtool.files import (
    PathLike,
    check_output,
    partial_path,
    read_json_lines,
    whole_folder,
    write_json_lines,
)
from nlgtool.grounding.lexicon import LEXICON_FILE, read_lexicon
from nlgtool.grounding.repair import REPAIRS_FILE
from nlgtool.models.folder import ModelManifest, StoredModel, build_network
from nlgtool.presets import resolve
from nlgtool.runtime.device import Runtime
from nlgtool.training.batches import Batches
from nlgtool.training.checkpoint import (
    CHECKPOINT_FILE,
    HISTORY_FILE,
    RunState,
    Sample,
    TensorGroups,
    Validation,
    load_checkpoint,
)
from nlgtool.training.objectives import objective_for
from nlgtool.training.observer import Observer
from nlgtool.training.schedule import LIMITS, Schedule, batch_size_for
from nlgtool.training.trainer import Task, Trainer

_SAMPLES = 3


def train_nlg(
    data: PathLike = DEFAULT_DATA,
    out: PathLike = DEFAULT_MODEL,
    *,
    preset: str | None = None,
    config: PathLike | None = None,
    hardware: Hardware | None = None,
    resume: bool = False,
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> list[Validation]:
    """Train a generator, and return its history. `settings` takes `decoder`, `grounding` and any setting."""
    out, observer = Path(out), observer or Observer()
    folder, runtime = DataFolder(Path(data)), Runtime.choose(hardware or Hardware())
    chosen = resolve(Settings(text=folder.manifest.text), preset, Path(config) if config else None, settings)
    check_output(out, [folder.path], overwrite or resume)
    if (partial_path(out.resolve()) / CHECKPOINT_FILE).exists() and not resume and not overwrite:
        raise UserError(
            f"{partial_path(out)} holds an unfinished run. Give --resume, or --overwrite to drop it."
        )
    fingerprint = folder.fingerprint(chosen.text, chosen.grounding.repair)
    with (
        whole_folder(out, "model", keep=CHECKPOINT_FILE) as work,
        runtime.active(),
        runtime.own_random_state(),
    ):
        earlier = _earlier_run(work, out, chosen, fingerprint, overwrite) if resume else None
        corpus = _corpus(folder, chosen, fingerprint, observer)
        torch.manual_seed(chosen.training.seed)
        network = build_network(chosen.model, corpus.codec).to(runtime.device)
        longest = int(corpus.train.targets.lengths.max())
        task = _task(corpus, folder, chosen, Writer(network, corpus.codec, folder.lexicon, longest, runtime))
        state, tensors = earlier or (None, None)
        if state is None or changed(state.settings.training, chosen.training):
            schedule = Schedule.plan(
                chosen.training, len(corpus.train), len(task.train), state.step if state else 0
            )
            state = state or RunState(chosen, fingerprint, schedule)
            state.settings, state.schedule = chosen, schedule
        weights = sum(weight.numel() for weight in network.parameters())
        resumed = f", from step {state.step:,}" if state.step else ""
        observer.note(f"Training {weights:,} weights on {len(corpus.train):,} pairs ({runtime}){resumed}.")
        Trainer(task, state, work, runtime, observer).run(tensors)
        manifest = ModelManifest(
            kind="model",
            settings=chosen,
            columns=folder.manifest.columns,
            longest_text=longest,
            data_fingerprint=fingerprint,
            steps=state.step,
        )
        # A model that is trained further keeps the corrections made to its lexicon.
        lexicon = (
            read_lexicon(out)
            if earlier and not overwrite and (out / LEXICON_FILE).exists()
            else folder.lexicon
        )
        StoredModel(manifest, corpus.codec, lexicon, network).save(work)
        write_json_lines(work / REPAIRS_FILE, corpus.repairs)
    return state.history


def _corpus(folder: DataFolder, settings: Settings, fingerprint: str, observer: Observer) -> Corpus:
    training = settings.training
    if fingerprint == folder.manifest.encoded_from and training.fraction == 1 and not training.max_records:
        return folder.stored_corpus()
    observer.note("Encoding the records for these settings.")
    records = folder.records("train")
    order = random.Random(0).sample(range(len(records)), len(records))  # One order, so that fractions nest.
    count = min(math.ceil(training.fraction * len(records)), training.max_records or len(records))
    records = [records[index] for index in sorted(order[:count])]
    return build_corpus(
        records, folder.records("valid"), folder.lexicon, settings.text, settings.grounding.repair
    )


def _task(corpus: Corpus, folder: DataFolder, settings: Settings, writer: Writer) -> Task:
    valid = folder.records("valid")
    shown = valid[:: math.ceil(len(valid) / _SAMPLES)]

    def samples() -> list[Sample]:
        outputs = writer.write(shown, settings.search, grounded=False, traced=False)
        return [Sample(record.describe(), output.text) for record, output in zip(shown, outputs, strict=True)]

    size, seed = batch_size_for(len(corpus.train), settings.training), settings.training.seed
    train, held_out = (
        Batches(pairs, size, seed, writer.runtime.device) for pairs in (corpus.train, corpus.valid)
    )
    return Task(objective_for(writer.network, settings.training), train, held_out, samples)


def _earlier_run(
    work: Path, out: Path, settings: Settings, fingerprint: str, overwrite: bool
) -> tuple[RunState, TensorGroups] | None:
    """The unfinished run, or else the finished one, if it had the same data and settings."""
    if (work / CHECKPOINT_FILE).exists():
        state, tensors = load_checkpoint(work / CHECKPOINT_FILE)
    elif out.exists() and any(out.iterdir()) and not overwrite:
        state, tensors = _finished_run(out)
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
            f"{out}: cannot resume with other settings: {', '.join(differences)}. Limits may only grow."
        )
    if fingerprint != state.data_fingerprint:
        raise UserError(f"{out}: cannot resume, because the data or its lexicon has changed.")
    return state, tensors


def _is_lower(new: TrainingSettings, old: TrainingSettings, limit: str) -> bool:
    return None not in (getattr(new, limit), getattr(old, limit)) and getattr(new, limit) < getattr(
        old, limit
    )


def _finished_run(out: Path) -> tuple[RunState, TensorGroups]:
    model = StoredModel.load(out)
    steps, weights = (
        model.manifest.steps,
        {f"model.{name}": w for name, w in model.network.named_parameters()},
    )
    history = read_json_lines(out / HISTORY_FILE, Validation)
    schedule, seconds = Schedule(steps, steps, settled=True, warmup=1), history[-1].seconds if history else 0
    state = RunState(
        model.manifest.settings, model.manifest.data_fingerprint, schedule, steps, seconds, history
    )
    return state, dict.fromkeys(("live", "average", "best"), weights)
