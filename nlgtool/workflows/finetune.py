"""A trained model and new data to another model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from nlgtool.config import Hardware, Settings, TrainingSettings, override
from nlgtool.data.readers import ReadOptions
from nlgtool.data.running_text import text_format
from nlgtool.effects import refuse_idle
from nlgtool.encoding.folder import DataFolder
from nlgtool.encoding.manifest import DataManifest
from nlgtool.encoding.text_folder import TextFolder
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output
from nlgtool.folders import SPLITS, is_folder_of_ours, read_manifest
from nlgtool.models.folder import StoredModel
from nlgtool.observer import Observer, Validation
from nlgtool.presets import resolve
from nlgtool.workflows.inputs import Lines, Records, lines_from, path_of, paths_among
from nlgtool.workflows.prepare_records import LexiconChoices
from nlgtool.workflows.preprocess import prepare, with_tagger
from nlgtool.workflows.run import Run, training_settings
from nlgtool.workflows.start import Start
from nlgtool.workflows.train_lm import fit_language_model
from nlgtool.workflows.train_nlg import fit_generator

# These fitted the old data, and say nothing about the new.
_NOT_INHERITED = (
    "epochs",
    "max_steps",
    "max_minutes",
    "batch_size",
    "accumulate",
    "fraction",
    "max_records",
    "seed",
)
_GENTLER = {"text": {"learning_rate": 0.5, "effort": 0.25}, "records": {"learning_rate": 0.5, "effort": 1.0}}


def finetune(
    model: PathLike,
    data: Records | Lines,
    out: PathLike,
    *,
    valid: Records | Lines | None = None,
    read: ReadOptions | None = None,
    tagger_model: PathLike | None = None,
    from_scratch: bool = False,
    preset: str | None = None,
    config: PathLike | None = None,
    hardware: Hardware | None = None,
    resume: bool = False,
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> list[Validation]:
    """Train a model further on a data folder or on raw data, adding new words and fields to its own.

    With `from_scratch`, only its vocabulary and settings are used, which gives the baseline for transfer.
    """
    start = Start(Path(model), StoredModel.load(Path(model)), gives_weights=not from_scratch)
    content, inputs = start.model.manifest.content, paths_among(model, data, valid)
    run = Run(Path(out), hardware, resume, overwrite, observer, inputs, fine_tunes=not from_scratch)
    check_output(Path(out), inputs, overwrite or resume)
    # The data folder has no say in what is checked here, so a slip is caught before it is made.
    asked = training_settings(start.model.manifest.settings, preset, path_of(config), settings, content)
    with _prepared_for(
        start, data, valid, read or ReadOptions(), path_of(tagger_model), asked, run
    ) as folder:
        base = _inherited(start, read_manifest(folder, "data", DataManifest))
        chosen = resolve(base, preset, path_of(config), settings, content)
        if content == "text":
            return fit_language_model(run, TextFolder(folder), chosen, start)
        return fit_generator(run, DataFolder(folder), chosen, start)


@contextmanager
def _prepared_for(
    start: Start,
    data: Any,
    valid: Any,
    read: ReadOptions,
    tagger_model: Path | None,
    asked: Settings,
    run: Run,
) -> Iterator[Path]:
    """A data folder whose words are cut and tagged as the model needs: the given one, or one made for now."""
    model, manifest, sources = start.folder, start.model.manifest, [data, valid, None]
    text, is_text = manifest.settings.text, manifest.content == "text"
    tagger = text.tagger if manifest.settings.model.tags != "none" else None
    if not tagger:
        refuse_idle(f"since {model} uses no tagger", {"tagger_model": tagger_model})
    if (folder := path_of(data)) and is_folder_of_ours(folder):
        if valid is not None or read != ReadOptions():
            raise UserError(f"{folder} is prepared already. --valid and the reading options are for a file.")
        stored = (TextFolder if is_text else DataFolder)(folder).manifest
        if manifest.can_read(stored):
            refuse_idle(f"since {folder} is tagged already", {"tagger_model": tagger_model})
            yield folder
            return
        paths = (folder / f"{split}{'.txt' if is_text else '.jsonl'}" for split in SPLITS)
        sources, read = [path if path.exists() else None for path in paths], ReadOptions()
    if (format := text_format(path_of(sources[0]), read)) and not is_text:
        raise UserError(f"{model} is a generator, and needs records, not running text.")
    if is_text:
        sources = [None if source is None else lines_from(source, read, text) for source in sources]
    read = ReadOptions(format=format or "text") if is_text else read.after(manifest.columns)
    chosen = with_tagger(Settings(msgspec.structs.replace(text, tagger=tagger), asked.grounding), read.format)
    with TemporaryDirectory() as name:
        prepare(
            dict(zip(SPLITS, sources, strict=True)),
            Path(name, "data"),
            chosen,
            read,
            tagger_model=(tagger_model or manifest.tagger_path(model)) if tagger else None,
            hardware=run.hardware or Hardware(),
            observer=run.observer or Observer(),
            choices=LexiconChoices(),
        )
        yield Path(name, "data")


def _inherited(start: Start, data: DataManifest) -> Settings:
    old, fresh = start.model.manifest.settings, TrainingSettings()
    training = msgspec.structs.replace(
        old.training, **{name: getattr(fresh, name) for name in _NOT_INHERITED}
    )
    text = msgspec.structs.replace(old.text, tagger=data.text.tagger, tagset=data.text.tagset)
    if data.content == "text":  # CoNLL-U brings its own words.
        text = msgspec.structs.replace(text, pretokenized=data.text.pretokenized)
    settings = msgspec.structs.replace(old, training=training, text=text)
    # A model that was fine-tuned before has the gentler settings already.
    shares = _GENTLER[data.content] if start.gives_weights and not start.model.manifest.is_fine_tuned else {}
    return override(settings, {name: getattr(training, name) * share for name, share in shares.items()})
