"""A data folder of running text to a language model."""

import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from nlgtool.config import DEFAULT_DATA, DEFAULT_MODEL, Hardware, Settings, TrainingSettings
from nlgtool.decoding.continuation import Continuer, Prompt
from nlgtool.encoding.stream import Stream, encode_words, frequencies, learn_codec
from nlgtool.encoding.text_folder import TextFolder
from nlgtool.files import PathLike
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.models.language_model import LanguageModel
from nlgtool.observer import Observer, Sample, Validation, counted
from nlgtool.presets import defaults
from nlgtool.training.next_word import NextWord
from nlgtool.training.schedule import batch_size_for
from nlgtool.training.trainer import Task
from nlgtool.training.windows import Segments, Windows
from nlgtool.workflows.run import (
    ModelToTrain,
    Run,
    RunContext,
    check_tokens,
    train_and_save,
    training_settings,
)
from nlgtool.workflows.start import Start, started_network

# Validation reads at least so many tokens, and otherwise a small share of what training does.
_VALIDATION_TOKENS, _VALIDATION_SHARE, _MAX_VALIDATION_TOKENS = 16_384, 0.04, 131_072
_PROMPT_WORDS, _SAMPLE_LENGTH = 4, 20


def train_lm(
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
    """Train a language model, and return its history. `settings` takes `decoder` and any setting."""
    folder = TextFolder(Path(data))
    base = msgspec.structs.replace(defaults("text"), text=folder.manifest.text)
    chosen = training_settings(base, preset, config, settings, "text")
    return fit_language_model(Run(Path(out), hardware, resume, overwrite, observer), folder, chosen, None)


def fit_language_model(
    run: Run, folder: TextFolder, settings: Settings, start: Start | None
) -> list[Validation]:
    check_tokens(settings, folder.manifest)
    if start:
        start.check(settings)

    def set_up(context: RunContext) -> ModelToTrain:
        # The vocabulary comes from the whole training set, so that every fraction of it has the same one.
        codec = learn_codec(folder.words("train"), settings.text, start.model.codec if start else None)
        train, valid = (encode_words(folder.words(split), codec) for split in ("train", "valid"))
        if start:
            context.observer.note(start.growth(codec, valid.tokens))
        train = _first_part(train, settings.training)
        network = started_network("text", settings, codec, start)
        assert isinstance(network, LanguageModel)
        counts = torch.from_numpy(frequencies(train.tokens, len(codec.vocabulary)))
        fine_tunes = bool(start and start.gives_weights)
        if not fine_tunes:
            network.start_from_frequencies(counts)
        if network.core.tags and train.tags is not None:
            network.core.tags.count(torch.tensor(train.tokens), torch.tensor(train.tags))
        continuer = Continuer(network.to(context.runtime.device), codec, context.runtime)
        objective = NextWord(network, settings.training, counts, fine_tunes)
        task = _task(objective, train, valid, continuer, _opening(folder), settings, context)
        return ModelToTrain(
            network,
            codec,
            Lexicon(),
            task,
            int(np.diff(train.line_ends, prepend=0).max()),
            counted(len(train), "token"),
        )

    fingerprint = folder.fingerprint(settings.text, start.fingerprint if start else "")
    return train_and_save(run, folder.path, settings, fingerprint, set_up)


def _first_part(stream: Stream, settings: TrainingSettings) -> Stream:
    lines = len(stream.line_ends)
    return stream.first_lines(min(math.ceil(settings.fraction * lines), settings.max_records or lines))


def _opening(folder: TextFolder) -> str:
    line = next(line.text for line in folder.lines("valid") if line.text)
    return " ".join(line.split()[:_PROMPT_WORDS])[: 8 * _PROMPT_WORDS]


def _task(
    objective: NextWord,
    train: Stream,
    valid: Stream,
    continuer: Continuer,
    prompt: str,
    settings: Settings,
    context: RunContext,
) -> Task:
    def samples() -> list[Sample]:
        search = msgspec.structs.replace(settings.search, max_length=_SAMPLE_LENGTH, beam=1)
        return [Sample(prompt, continuer.write([Prompt(1, prompt)], search, traced=False)[0].text)]

    training, device = settings.training, context.runtime.device
    examples = math.ceil(len(train) / training.window)
    windows = Windows(
        train,
        batch_size_for(examples, training, context.processes.count),
        training.window,
        training.seed,
        device,
    )
    validated = int(np.clip(_VALIDATION_SHARE * len(train), _VALIDATION_TOKENS, _MAX_VALIDATION_TOKENS))
    return Task(
        objective,
        examples,
        windows,
        Segments(valid, device, validated),
        samples,
    )
