"""Scoring running text with a language model."""

import math
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch

from nlgtool.config import Hardware, TextSettings
from nlgtool.data.readers import ReadOptions
from nlgtool.data.running_text import text_format
from nlgtool.effects import refuse_idle
from nlgtool.encoding.stream import Stream, encode_words
from nlgtool.encoding.text_folder import TextFolder
from nlgtool.encoding.words import UNKNOWN_WORD, Array, NumberedText, WordReader
from nlgtool.errors import UserError
from nlgtool.files import PathLike
from nlgtool.folders import is_folder_of_ours
from nlgtool.models.folder import StoredModel
from nlgtool.models.language_model import LanguageModel
from nlgtool.observer import Observer
from nlgtool.runtime.device import Runtime
from nlgtool.text.taggers import Tagger
from nlgtool.text.vocabulary import END, NUMBER, UNKNOWN
from nlgtool.training.windows import SEGMENT, Segments
from nlgtool.workflows.inputs import Lines, lines_from, name_of, path_of

_SYMBOLS = {UNKNOWN: UNKNOWN_WORD, NUMBER: "<number>", END: "<end>"}
_TOKENS_FOR_BF16 = 8 * SEGMENT


class LineScore(msgspec.Struct, frozen=True, omit_defaults=True):
    """The natural log probability of a line and its end mark, after the lines before it."""

    line: int
    tokens: int
    log_probability: float
    trace: list[tuple[str, float]] | None = None


class Perplexity(msgspec.Struct, frozen=True, omit_defaults=True):
    perplexity: float
    perplexity_given_tags: float | None  # None if the text has no tags and cannot be given any.
    tokens: int
    vocabulary: int
    unknown_rate: float
    lines: list[LineScore] | None = None


def perplexity(
    model: PathLike,
    input: Lines,
    *,
    read: ReadOptions | None = None,
    per_line: bool = False,
    trace: bool = False,
    tagger_model: PathLike | None = None,
    hardware: Hardware | None = None,
    observer: Observer | None = None,
) -> Perplexity:
    """`perplexity` uses no tag that has seen later words. `perplexity_given_tags` uses a tagger's."""
    runtime, observer = Runtime.choose(hardware or Hardware()), observer or Observer()
    with runtime.own_random_state():
        stored = StoredModel.load(Path(model))
    if not isinstance(network := stored.network.to(runtime.device), LanguageModel):
        raise UserError(f"{model} is a generator. To score its texts, give --outputs and --references.")
    if network.core.tags is None or stored.manifest.settings.text.tagger is None:
        refuse_idle(f"since {model} uses no tagger", {"tagger_model": tagger_model})
    if tagger_model:  # One that was named must be there. A remembered one may have gone.
        Tagger.choose(stored.manifest.settings.text, Path(tagger_model))
    tagger_path = path_of(tagger_model) or stored.manifest.tagger_path(Path(model))
    words = _words(input, read or ReadOptions(), stored, tagger_path, runtime.threads, observer)
    if network.core.tags and 2 * len(set(words.tag_names) - set(stored.codec.tags)) >= len(words.tag_names):
        observer.note("There is no perplexity given tags: the text's are not those that the model learned.")
        words = replace(words, tags=None)
    stream = encode_words(words, stored.codec)
    if not len(stream):
        raise UserError(f"{name_of(input)}: there is no text to score")
    log_probs = _log_probs(network, stream, runtime, with_tags=False)
    given = None if network.core.tags else log_probs
    if network.core.tags and stream.tags is not None:
        given = _log_probs(network, stream, runtime, with_tags=True)
    pieces = [_SYMBOLS.get(id, surface.text) for id, surface in enumerate(stored.codec.vocabulary.surfaces)]
    return Perplexity(
        perplexity=math.exp(-log_probs.mean()),
        perplexity_given_tags=None if given is None else math.exp(-given.mean()),
        tokens=len(stream),
        vocabulary=len(stored.codec.vocabulary.outcomes),
        unknown_rate=float(np.mean(stream.tokens == UNKNOWN)),
        lines=_by_line(stream, log_probs, pieces if trace else None) if per_line or trace else None,
    )


def _words(
    input: Lines,
    read: ReadOptions,
    model: StoredModel,
    tagger_model: Path | None,
    threads: int | None,
    observer: Observer,
) -> NumberedText:
    text, path = model.manifest.settings.text, path_of(input)
    needs_tags = model.manifest.settings.model.tags != "none"
    if path and is_folder_of_ours(path) and model.manifest.can_read(TextFolder(path).manifest):
        return TextFolder(path).words(read.split)
    is_conllu = text_format(path, read) == "conllu"
    if is_conllu and not text.pretokenized:
        raise UserError(
            f"{path}: CoNLL-U brings its own words, and this model cuts them otherwise. Give plain text."
        )
    tagger = _working_tagger(text, tagger_model, threads, observer) if needs_tags and not is_conllu else None
    return WordReader(text, tagger, observer).whole(lines_from(input, read, text))


def _working_tagger(
    text: TextSettings, model: Path | None, threads: int | None, observer: Observer
) -> Tagger | None:
    try:
        if not (tagger := Tagger.choose(text, model, threads)):
            raise UserError("the model learned from CoNLL-U's own tags, and this text has none.")
        list(tagger.tag([["a"]]))
    except UserError as error:
        observer.note(f"There is no perplexity given tags: {error}")
        return None
    return tagger


@torch.no_grad()
def _log_probs(network: LanguageModel, stream: Stream, runtime: Runtime, with_tags: bool) -> Array:
    segments = Segments(stream, runtime.device)
    with runtime.active(), runtime.autocast(rows=None if len(stream) > _TOKENS_FOR_BF16 else 1):
        parts = [
            network.log_probs(window.words_BT, window.tags_BT if with_tags else None, window.scored_BT).cpu()
            for window in map(segments.at, range(len(segments)))
        ]
    return torch.cat(parts).double().numpy()


def _by_line(stream: Stream, log_probs: Array, pieces: list[str] | None) -> list[LineScore]:
    lines = zip(stream.lines(), np.split(log_probs, stream.line_ends[:-1]), strict=True)
    scores = []
    for number, (ids, values) in enumerate(lines, 1):
        trace = list(zip((pieces[id] for id in ids.tolist()), values.tolist(), strict=True)) if pieces else []
        scores.append(LineScore(number, len(ids), float(values.sum()), trace or None))
    return scores
