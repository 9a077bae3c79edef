"""Part-of-speech taggers for our own tokens. A new one is one function and one entry in `TAGGERS`."""

import json
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nlgtool.config import TextSettings
from nlgtool.errors import UserError, unknown
from nlgtool.parallel import chunked, on_cores
from nlgtool.text.mecab import language_of, morphemes
from nlgtool.text.tagsets import universal_tag
from nlgtool.text.tokens import join_with_spans, surface

SentenceWords = Sequence[str]
_WORDS_PER_BATCH = 50_000
_STANZA_WORDS = 500  # Longer lines are tagged in parts, since a batch is padded to its longest.


@dataclass(frozen=True)
class Tagger:
    name: str
    lang: str
    universal: bool
    model: Path | None
    threads: int | None = None

    @classmethod
    def choose(cls, settings: TextSettings, model: Path | None, threads: int | None = None) -> Tagger | None:
        if settings.tagger is None:
            return None
        if settings.tagger not in TAGGERS:
            raise unknown("tagger", settings.tagger, TAGGERS)
        if model is not None and not model.exists():
            raise UserError(f"{model}: the tagger's model is not there. Name it with --tagger-model.")
        lang = language_of(settings.lang or ("ja" if settings.tagger == "mecab" else None))
        return cls(settings.tagger, lang, settings.tagset == "upos", model and model.absolute(), threads)

    def tag(self, sentences: Iterable[SentenceWords]) -> Iterator[list[str]]:
        """A tag for each word of each sentence, in order."""
        batches = chunked(sentences, _WORDS_PER_BATCH, lambda sentence: len(sentence) + 1)
        workers = 1 if self.name == "stanza" else self.threads  # Stanza has torch's threads.
        for tagged in on_cores(partial(TAGGERS[self.name], self), batches, workers):
            yield from tagged


def _tag_with_nltk(tagger: Tagger, sentences: list[SentenceWords]) -> list[list[str]]:
    if tagger.lang not in ("en", "eng") and tagger.model is None:
        raise UserError(f"NLTK's tagger is for English. For '{tagger.lang}', give --tagger stanza.")
    perceptron = _perceptron(tagger.model, os.environ.get("NLTK_DATA"))
    tags = ([tag for _, tag in perceptron.tag(sentence)] for sentence in sentences)
    return [list(map(universal_tag, row)) if tagger.universal else row for row in tags]


@cache
def _perceptron(model: Path | None, _search_path: str | None) -> Any:
    from nltk.tag import PerceptronTagger

    if model is None:
        try:
            return PerceptronTagger()
        except LookupError as error:
            raise UserError(
                "NLTK's tagger has no model. Fetch it with: "
                "python -m nltk.downloader averaged_perceptron_tagger_eng"
            ) from error
    perceptron = PerceptronTagger(load=False)
    try:
        parts = (next(model.rglob(f"*.{part}.json")) for part in ("weights", "tagdict", "classes"))
        perceptron.decode_json_params([json.loads(path.read_bytes()) for path in parts])
    except (StopIteration, ValueError) as error:
        raise UserError(f"{model}: not a folder with the JSON files of an NLTK perceptron.") from error
    return perceptron


def _tag_with_mecab(tagger: Tagger, sentences: list[SentenceWords]) -> list[list[str]]:
    """MeCab cuts the sentence for itself, and each word takes the tag of the morpheme where it starts."""
    if tagger.model is not None:
        raise UserError("MeCab uses the dictionary of unidic-lite, and takes no --tagger-model.")
    tagged = []
    for sentence in sentences:
        text, spans = join_with_spans([surface(word) for word in sentence])
        found = morphemes(text)
        starts = [morpheme.start for morpheme in found]
        tags = [found[max(0, bisect_right(starts, start) - 1)].tag if found else "X" for start, _ in spans]
        tagged.append(list(map(universal_tag, tags)) if tagger.universal else tags)
    return tagged


def _tag_with_stanza(tagger: Tagger, sentences: list[SentenceWords]) -> list[list[str]]:
    parts = [
        list(row[at : at + _STANZA_WORDS]) for row in sentences for at in range(0, len(row), _STANZA_WORDS)
    ]
    words = list(_pipeline(tagger.lang, tagger.model)(parts).iter_words()) if parts else []
    tags = [word.upos if tagger.universal else word.xpos for word in words]
    if tags and not any(tags):
        raise UserError("this Stanza model gives no such tags. Choose the other --tagset.")
    ends = accumulate(map(len, sentences))
    return [
        [tag or "X" for tag in tags[end - len(row) : end]] for row, end in zip(sentences, ends, strict=True)
    ]


@cache
def _pipeline(lang: str, model: Path | None) -> Any:
    import stanza

    from nlgtool.text.old_torch_files import loading_data

    options = {"processors": "tokenize,pos", "tokenize_pretokenized": True, "download_method": None}
    pipeline = partial(stanza.Pipeline, lang, verbose=False, **options)
    try:
        with loading_data(), TemporaryDirectory() as folder:
            if model is None:
                return pipeline()
            Path(folder, "resources.json").write_text("{}")
            return pipeline(dir=folder, allow_unknown_language=True, **_stanza_files(model))
    except UserError:
        raise
    except Exception as error:  # It has no error type of its own for a damaged or foreign file.
        if model or not isinstance(error, FileNotFoundError):
            raise UserError(f"{model or lang}: Stanza cannot load this tagger ({error}).") from error
        raise UserError(
            f"Stanza has no tagger for '{lang}' here. Fetch it with: "
            f"python -c \"import stanza; stanza.download('{lang}', processors='tokenize,pos')\""
        ) from error


def _stanza_files(model: Path) -> dict[str, str]:
    """A tagger's file only names the word vectors and character models that it was trained with."""
    from stanza.models.common.pretrain import find_pretrain_file

    from nlgtool.text.old_torch_files import load_data

    config, named = load_data(model)["config"], {}
    if config.get("pretrain"):
        keys = ("wordvec_pretrain_file", "save_dir", "shorthand", "lang")
        named["pretrain"] = find_pretrain_file(*map(config.get, keys))
    if config.get("char") and config.get("charlm"):
        named |= {f"{way}_charlm": config[f"charlm_{way}_file"] for way in ("forward", "backward")}
    files = {"pos_model_path": str(model)}
    for part, name in named.items():
        places = (model.parent / part / Path(name).name, model.with_name(Path(name).name), Path(name))
        if not (found := next((path for path in places if path.is_file() and path != model), None)):
            raise UserError(f"{model}: it was trained with {name}, which is gone. Put it at {places[0]}.")
        files[f"pos_{part}_path"] = str(found)
    return files


TAGGERS: dict[str, Callable[[Tagger, list[SentenceWords]], list[list[str]]]] = {
    "stanza": _tag_with_stanza,
    "nltk": _tag_with_nltk,
    "mecab": _tag_with_mecab,
}
