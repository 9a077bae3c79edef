"""Options that several commands share. None means "not given", so that each default is written once."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nlgtool.config import Hardware, parse_assignments

if TYPE_CHECKING:
    from nlgtool.data.readers import ReadOptions


def option(panel: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=panel is None)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter as options, and hands the command the dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in parameters.items()
        if is_dataclass(parameter.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def flat(**options: Any) -> None:
        made = {
            name: group(**{field: options.pop(field) for field in fields[name]})
            for name, group in groups.items()
        }
        command(**options, **made)

    listed = [parameter for name, parameter in parameters.items() if name not in groups]
    listed += [parameter for own in fields.values() for parameter in own.values()]
    flat.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in listed])  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
    return flat


Model = Annotated[Path, option(None, "The model folder.")]
Data = Annotated[Path, option(None, "The folder that `preprocess` made.")]
NewModel = Annotated[Path, option(None, "The model folder to make.")]
Overwrite = Annotated[bool, option(None, "Replace the output if it exists.", "--overwrite")]
Strict = Annotated[bool, option(None, "Write everything, then exit 1 if a text is flagged.", "--strict")]
ReviewPage = Annotated[Path | None, option(None, "An HTML page of the texts that need a look.")]
Preset = Annotated[str | None, option(None, "A paper's untouched system; `nlgtool presets` lists them.")]
Assignments = Annotated[
    list[str] | None, option(None, "Any setting, as KEY=VALUE. May be repeated.", "--set")
]
SplitName = Annotated[str | None, option("Reading", "For a data folder: train, valid or test.")]
Lang = Annotated[str | None, option("Reading", "The language to take, from a WebNLG file with several.")]
FileEncoding = Annotated[str | None, option("Reading", "The file's encoding, if it is not UTF-8.")]
DropColumn = Annotated[list[str] | None, option("Reading", "A column to leave out. May be repeated.")]
OutputColumn = Annotated[str | None, option("Reading", "The column of outputs in a table.")]
TaggerModel = Annotated[Path | None, option("Tags", "A Stanza tagger's file, or the folder of an NLTK one.")]
Fraction = Annotated[float | None, option("Training", "Use this share of the records or lines.")]
Grounding = Annotated[bool | None, option("Grounding", "Repair the pairs and constrain the search.")]


@dataclass(frozen=True)
class Fields:
    require: Annotated[
        list[str] | None, option("Grounding", "A field that texts must state. May be repeated.")
    ] = None
    optional: Annotated[
        list[str] | None, option("Grounding", "A field that texts may omit. May be repeated.")
    ] = None

    def arguments(self) -> dict[str, Any]:
        return {"require": self.require or (), "optional": self.optional or ()}


@dataclass(frozen=True)
class ReadFlags:
    format: Annotated[
        str | None,
        option(
            "Reading", "jsonl, json, parquet, table, e2e, rnnlg, wikibio, webnlg, text or conllu.", "--format"
        ),
    ] = None
    text_column: Annotated[str | None, option("Reading", "The column of texts, if it is not 'text'.")] = None
    id_column: Annotated[str | None, option("Reading", "The column of ids, if it is not 'id'.")] = None
    drop_column: DropColumn = None
    encoding: FileEncoding = None
    sheet: Annotated[str | None, option("Reading", "A workbook's sheet, if not the first with data.")] = None

    def options(self, split: str | None = None, lang: str | None = None) -> ReadOptions:
        from nlgtool.data.readers import ReadOptions
        from nlgtool.text.languages import check_language

        check_language(lang)
        given = asdict(self)
        return ReadOptions(
            drop_columns=tuple(given.pop("drop_column") or ()), split=split, lang=lang, **given
        )


@dataclass(frozen=True)
class Machine:
    device: Annotated[str, option("Hardware", "auto, cpu, cuda, cuda:N or mps.")] = "auto"
    precision: Annotated[str, option("Hardware", "auto, fp32, bf16 or int8.")] = "auto"
    threads: Annotated[int | None, option("Hardware", "CPU threads.")] = None

    @property
    def hardware(self) -> Hardware:
        return Hardware(device=self.device, precision=self.precision, threads=self.threads)


@dataclass(frozen=True)
class Training(Machine):
    preset: Preset = None
    config: Annotated[Path | None, option(None, "A TOML file of settings.")] = None
    assignments: Assignments = None
    resume: Annotated[bool, option(None, "Go on from the last checkpoint.", "--resume")] = False
    overwrite: Overwrite = False
    epochs: Annotated[float | None, option("Training", "Passes over the data.")] = None
    max_steps: Annotated[int | None, option("Training", "Updates of the weights.")] = None
    max_minutes: Annotated[float | None, option("Training", "Fit the schedule into this time.")] = None
    batch_size: Annotated[int | None, option("Training", "Rows in each process's pass.")] = None
    accumulate: Annotated[int | None, option("Training", "Passes whose gradients make one update.")] = None
    max_records: Annotated[int | None, option("Training", "Use at most this many records or lines.")] = None
    seed: Annotated[int | None, option("Training", "The random seed.")] = None

    def arguments(self, **flags: Any) -> dict[str, Any]:
        """For a training function, with the command's own `flags`."""
        given = {key: value for key, value in asdict(self).items() if key not in Hardware.__struct_fields__}
        return settings_from(given.pop("assignments"), **given, **flags) | {"hardware": self.hardware}


def settings_from(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """`--set` and the flags that were given, as one layer."""
    given = {name: flag for name, flag in flags.items() if flag is not None}
    return parse_assignments(assignments or ()) | given
