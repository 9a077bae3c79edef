"""Raw records or running text to a data folder."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nlgtool.config import DEFAULT_DATA, Hardware, Settings, override
from nlgtool.data.readers import ReadOptions
from nlgtool.data.running_text import text_format
from nlgtool.effects import check_preparing_flags
from nlgtool.encoding.manifest import DataManifest, seen_from
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output, write_json
from nlgtool.folders import MANIFEST, Content, whole_folder
from nlgtool.observer import Observer
from nlgtool.presets import defaults, resolve
from nlgtool.text.languages import check_language
from nlgtool.text.mecab import uses_mecab
from nlgtool.text.taggers import Tagger
from nlgtool.workflows.inputs import Lines, Records, path_of, paths_among
from nlgtool.workflows.prepare_records import DataSummary, LexiconChoices, prepare_records
from nlgtool.workflows.prepare_text import TextSummary, prepare_text


def preprocess(
    train: Records | Lines,
    valid: Records | Lines | None = None,
    test: Records | Lines | None = None,
    out: PathLike = DEFAULT_DATA,
    *,
    read: ReadOptions | None = None,
    preset: str | None = None,
    tagger_model: PathLike | None = None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    allow: Sequence[str] = (),
    threads: int | None = None,
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> DataSummary | TextSummary:
    """Read, tag and encode the splits into `out`. For records, learn a lexicon and repair the pairs."""
    read, model = read or ReadOptions(), path_of(tagger_model)
    format = text_format(path_of(train), read)
    content: Content = "text" if format else "records"
    if format and (require or optional or allow):
        raise UserError("running text has no fields to choose.")
    chosen = with_tagger(resolve(defaults(content), preset, None, settings, content), format)
    check_preparing_flags(settings, content, has_tags=bool(chosen.text.tagger) or format == "conllu")
    if model and chosen.text.tagger is None:
        raise UserError("--tagger-model needs --tagger.")
    if chosen.text.tagger != "stanza":  # It has codes of its own, and refuses those that it lacks.
        check_language(chosen.text.lang)
    check_output(Path(out), paths_among(train, valid, test), overwrite)
    sources = {"train": train, "valid": valid, "test": test}
    return prepare(
        sources,
        Path(out),
        chosen,
        read,
        tagger_model=model,
        hardware=Hardware(device="cpu", threads=threads),
        observer=observer or Observer(),
        choices=LexiconChoices(require, optional, allow),
    )


def prepare(
    sources: Mapping[str, Any],
    out: Path,
    chosen: Settings,
    read: ReadOptions,
    *,
    tagger_model: Path | None,
    hardware: Hardware,
    observer: Observer,
    choices: LexiconChoices,
) -> DataSummary | TextSummary:
    """Make the folder, with settings that have been checked."""
    content: Content = "text" if text_format(path_of(sources["train"]), read) else "records"
    read = replace(read, lang=read.lang or chosen.text.lang)
    tagger = Tagger.choose(chosen.text, tagger_model, hardware.threads)
    summary: DataSummary | TextSummary
    columns = ReadOptions(
        text_column=read.text_column, id_column=read.id_column, drop_columns=read.drop_columns, lang=read.lang
    )
    manifest = DataManifest(
        kind="data",
        content=content,
        text=chosen.text,
        columns=columns,
        tagger_model=seen_from(out, tagger_model),
    )
    with whole_folder(out, "data") as folder, _threads_of(tagger, hardware):
        if content == "text":
            manifest, summary = prepare_text(folder, sources, manifest, read, tagger, observer)
        else:
            manifest, summary = prepare_records(
                folder,
                sources,
                manifest,
                read,
                tagger,
                observer,
                repair=chosen.grounding.repair,
                choices=choices,
                threads=hardware.threads,
            )
        write_json(folder / MANIFEST, manifest)
    return summary


def _threads_of(tagger: Tagger | None, hardware: Hardware) -> AbstractContextManager[None]:
    if not tagger or tagger.name != "stanza":
        return nullcontext()
    from nlgtool.runtime.device import Runtime  # Only Stanza needs torch.

    return Runtime.choose(hardware).active()


def with_tagger(settings: Settings, format: str | None) -> Settings:
    """Japanese and the tag models' presets imply a tagger. CoNLL-U brings its own tokens and tags."""
    text = settings.text
    if format == "conllu":
        return override(settings, {"pretokenized": True})
    implied = "mecab" if uses_mecab(text.lang) else "stanza" if settings.model.tags != "none" else None
    return override(settings, {"tagger": text.tagger or implied})
