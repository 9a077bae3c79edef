"""Raw records or running text to a data folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nlgtool.config import DEFAULT_DATA, Settings, override
from nlgtool.data.readers import ReadOptions
from nlgtool.data.running_text import text_format
from nlgtool.encoding.manifest import DataManifest, seen_from
from nlgtool.errors import UserError
from nlgtool.files import PathLike, check_output, write_json
from nlgtool.folders import MANIFEST, Content, whole_folder
from nlgtool.observer import Observer
from nlgtool.presets import defaults, resolve
from nlgtool.text.mecab import uses_mecab
from nlgtool.text.taggers import Tagger
from nlgtool.workflows.inputs import Lines, Records, path_of, paths_among
from nlgtool.workflows.prepare_records import DataSummary, prepare_records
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
    overwrite: bool = False,
    observer: Observer | None = None,
    **settings: Any,
) -> DataSummary | TextSummary:
    """Read, tag and encode the splits into `out`. For records, learn a lexicon and repair the pairs."""
    read, observer, model = read or ReadOptions(), observer or Observer(), path_of(tagger_model)
    sources: dict[str, Any] = {"train": train, "valid": valid, "test": test}
    format = text_format(path_of(train), read)
    content: Content = "text" if format else "records"
    if format and (require or optional or allow or read.named_columns()):
        raise UserError("running text has no fields or columns to choose.")
    chosen = _with_tagger(resolve(defaults(content), preset, None, settings, content), format, model)
    read = replace(read, lang=read.lang or chosen.text.lang)
    check_output(Path(out), paths_among(train, valid, test), overwrite)
    tagger = Tagger.choose(chosen.text, model)
    summary: DataSummary | TextSummary
    columns = ReadOptions(
        text_column=read.text_column, id_column=read.id_column, drop_columns=read.drop_columns, lang=read.lang
    )
    manifest = DataManifest(
        kind="data",
        content=content,
        text=chosen.text,
        columns=columns,
        tagger_model=seen_from(Path(out), model),
    )
    with whole_folder(Path(out), "data") as folder:
        if format:
            manifest, summary = prepare_text(folder, sources, manifest, read, tagger, observer)
        else:
            manifest, summary = prepare_records(
                folder,
                sources,
                manifest,
                read,
                tagger,
                observer,
                chosen.grounding.repair,
                require,
                optional,
                allow,
            )
        write_json(folder / MANIFEST, manifest)
    return summary


def _with_tagger(settings: Settings, format: str | None, model: Path | None) -> Settings:
    """Japanese and the tag models' presets imply a tagger. CoNLL-U brings its own tokens and tags."""
    text = settings.text
    if model and text.tagger is None:
        raise UserError("--tagger-model needs --tagger.")
    if format == "conllu":
        return override(settings, {"pretokenized": True})
    implied = "mecab" if uses_mecab(text.lang) else "stanza" if settings.model.tags != "none" else None
    return override(settings, {"tagger": text.tagger or implied})
