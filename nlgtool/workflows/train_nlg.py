"""A data folder of records to a generator."""

import math
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import torch

from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL, Hardware, Settings, override
from nlgtool.data.record import Record
from nlgtool.decoding.searcher import Plan
from nlgtool.decoding.writer import Writer
from nlgtool.encoding.arrays import TAG, TOKEN
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.corpus import Corpus, Recipe, build_corpus
from nlgtool.encoding.folder import DataFolder, fingerprint
from nlgtool.encoding.rare_tokens import rare_tokens
from nlgtool.errors import UserError
from nlgtool.files import PathLike, read_json
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.merge import merged
from nlgtool.models.building import CORE_SHAPE, needs_checkpoint
from nlgtool.models.checkpoints import DEFAULT_CHECKPOINT, open_checkpoint
from nlgtool.models.folder import StoredModel
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.models.recurrent import RecurrentGenerator
from nlgtool.observer import Observer, Sample, Validation, counted
from nlgtool.phrasebook.book import Phrasebook
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.learn import learn_phrasebook
from nlgtool.phrasebook.vouching import vouching_by
from nlgtool.presets import sized_for
from nlgtool.text.vocabulary import UNKNOWN
from nlgtool.training.batches import Batches
from nlgtool.training.likelihood import objective_for
from nlgtool.training.schedule import batch_size_for
from nlgtool.training.trainer import Task
from nlgtool.workflows.closing import closing_verdict
from nlgtool.workflows.run import (
    ModelToTrain,
    Run,
    RunContext,
    check_tokens,
    train_and_save,
    training_settings,
)
from nlgtool.workflows.start import SPELLING, Start, started_network
from nlgtool.workflows.without_network import is_too_small, save_without_network
from nlgtool.workflows.wording import better, composer_steps_in, read_phrasebook

_SAMPLES, _JUDGED, _SAMPLED_FROM = 3, 100, 1000
_VALIDATION_PAIRS = 5000


def train_nlg(
    data: PathLike = DEFAULT_DATA,
    out: PathLike = DEFAULT_MODEL,
    *,
    init: PathLike | None = None,
    pretrained: PathLike | None = None,
    preset: str | None = None,
    config: PathLike | None = None,
    hardware: Hardware | None = None,
    resume: bool = False,
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> list[Validation]:
    """Train a generator, and return its history. `settings` takes `decoder`, `grounding` and any setting.

    From a few examples, and with no setting given, it trains no network and has no history.
    """
    folder = DataFolder(Path(data))
    asks_for_a_network = any(
        (init, pretrained, preset, config, *(one is not None for one in settings.values()))
    )
    if not asks_for_a_network and is_too_small(folder):
        save_without_network(folder, Path(out), overwrite or resume, observer or Observer())
        return []
    start = Start(Path(init), StoredModel.load(Path(init))) if init else None
    if start and pretrained:
        raise UserError("give --init or --pretrained, not both.")
    if pretrained and not preset and not config and not settings.get("encoder"):
        settings.setdefault("decoder", "transformer")
        if settings["decoder"] != "transformer":
            settings["encoder"] = "bert"
    vocabulary = read_json(folder.path / CODEC_FILE, Codec).vocabulary
    base = override(Settings(text=folder.manifest.text), sized_for(len(vocabulary)))
    chosen = training_settings(
        _shaped_like(start, base) if start else base, preset, config, settings, "records"
    )
    if pretrained and not needs_checkpoint(chosen.model):
        raise UserError("--pretrained needs --decoder transformer or --encoder bert.")
    name = str(pretrained or DEFAULT_CHECKPOINT) if needs_checkpoint(chosen.model) and not start else None
    run = Run(Path(out), hardware, resume, overwrite, observer, [Path(p) for p in (init, pretrained) if p])
    return fit_generator(run, folder, chosen, start, name)


def fit_generator(
    run: Run, folder: DataFolder, settings: Settings, start: Start | None, pretrained: str | None = None
) -> list[Validation]:
    check_tokens(settings, folder.manifest)
    if start:
        start.check(settings)
    recipe = Recipe(
        merged(start.model.lexicon, folder.lexicon) if start else folder.lexicon,
        settings.text,
        settings.grounding.repair,
        folder.manifest.tags,
        open_checkpoint(pretrained) if pretrained else None,
        start.model.codec if start else None,
    )
    digest = fingerprint(folder.path, recipe) + (start.fingerprint if start else "")

    def set_up(context: RunContext) -> ModelToTrain:
        corpus = _corpus(folder, recipe, settings, digest, context)
        if start:
            context.observer.note(start.growth(corpus.codec, corpus.valid.targets.rows[:, TOKEN]))
        network = started_network("records", settings, corpus.codec, start, pretrained)
        assert isinstance(network, GeneratorNetwork)
        _count_tags(network, corpus)
        longest = int(corpus.train.targets.lengths.max())
        lexicon = recipe.lexicon if recipe.repair else _never_shortened(recipe.lexicon)
        # A model that began elsewhere knows uses of words that these pairs do not show.
        rare = () if start or pretrained else rare_tokens(corpus.train, corpus.codec.vocabulary)
        writer = Writer(
            network.to(context.runtime.device), corpus.codec, lexicon, longest, rare, context.runtime
        )
        valid = list(islice(folder.split("valid").records(), _SAMPLED_FROM))
        task, size = _task(corpus, valid, settings, writer, context), counted(len(corpus.train), "pair")
        book = _phrasebook(folder, lexicon, settings, start)
        verdict = partial(_verdict, valid, settings, writer, book)
        return ModelToTrain(network, corpus.codec, lexicon, task, longest, size, verdict, rare, book)

    return train_and_save(run, folder.path, settings, digest, set_up)


def _shaped_like(start: Start, settings: Settings) -> Settings:
    old, is_generator = start.model.manifest.settings, start.model.manifest.content == "records"
    spelling = (*SPELLING, *(("placeholders", "hide_values") if is_generator else ()))
    text = msgspec.structs.replace(settings.text, **{name: getattr(old.text, name) for name in spelling})
    shape = msgspec.structs.replace(settings.model, **{name: getattr(old.model, name) for name in CORE_SHAPE})
    return Settings(text, model=old.model if is_generator else shape)


def _corpus(
    folder: DataFolder, recipe: Recipe, settings: Settings, digest: str, context: RunContext
) -> Corpus:
    training = settings.training
    if digest == folder.manifest.encoded_from and training.fraction == 1 and not training.max_records:
        return Corpus.load(folder.path)
    context.observer.note("Encoding the records for these settings.")
    train = folder.split("train").part(training.fraction, training.max_records)
    return build_corpus(
        context.scratch, train, folder.split("valid"), recipe, context.observer, context.runtime.threads
    )


def _count_tags(network: GeneratorNetwork[Any], corpus: Corpus) -> None:
    if isinstance(network, RecurrentGenerator) and network.core.tags:
        tokens, tags = (torch.tensor(corpus.train.targets.rows[:, column]) for column in (TOKEN, TAG))
        network.core.tags.count(tokens.where(tokens < network.vocabulary_size, UNKNOWN), tags)


def _never_shortened(lexicon: Lexicon) -> Lexicon:
    """Only repair shows a model texts without the fields that every record has."""
    fields = {name: msgspec.structs.replace(field, omissible=False) for name, field in lexicon.fields.items()}
    return msgspec.structs.replace(lexicon, fields=fields)


def _phrasebook(folder: DataFolder, lexicon: Lexicon, settings: Settings, start: Start | None) -> Phrasebook:
    train = folder.split("train").part(settings.training.fraction, settings.training.max_records)
    book, old = learn_phrasebook(train.sample, lexicon), start and read_phrasebook(start.folder)
    return old.extended(book) if old else book


def _verdict(valid: list[Record], settings: Settings, writer: Writer, book: Phrasebook) -> str:
    judged = valid[:: math.ceil(len(valid) / _JUDGED)]
    writer.network.eval()
    outputs = writer.write(judged, Plan(settings.search, settings.grounding.constrain, 32), vouching_by(book))
    if composer_steps_in(settings):
        composer = Composer(book.sentences, writer.compiled.lexicon, is_users=False)
        outputs = [better(output, composer, record) for record, output in zip(judged, outputs, strict=True)]
    return closing_verdict(judged, outputs)


def _task(
    corpus: Corpus, valid: list[Record], settings: Settings, writer: Writer, context: RunContext
) -> Task:
    shown = valid[:: math.ceil(len(valid) / _SAMPLES)]

    def samples() -> list[Sample]:
        outputs = writer.write(
            shown, Plan(settings.search, grounded=False, together=_SAMPLES), vouching_by(None)
        )
        return [Sample(record.describe(), output.text) for record, output in zip(shown, outputs, strict=True)]

    training, pairs, device = settings.training, len(corpus.train), context.runtime.device
    size = batch_size_for(pairs, training, context.processes.count)
    train = Batches(corpus.train, size, training.seed, device)
    held_out = Batches(
        corpus.valid,
        max(32, size // context.processes.count // training.accumulate),
        training.seed,
        device,
        _VALIDATION_PAIRS,
    )
    return Task(objective_for(writer.network, training), pairs, train, held_out, samples)
