"""Options that several commands share. None means "not given", so that each default is written once."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from nlgtool.data.readers import ReadOptions


def option(panel: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=panel is None)


Model = Annotated[Path, option(None, "The model folder.")]
Overwrite = Annotated[bool, option(None, "Replace the output if it exists.", "--overwrite")]
Preset = Annotated[str | None, option(None, "A paper's untouched system, such as tian-confident-pointer.")]
Assignments = Annotated[
    list[str] | None, option(None, "Any setting, as KEY=VALUE. May be repeated.", "--set")
]

Format = Annotated[str | None, option("Reading", "jsonl, table, e2e, rnnlg, wikibio or webnlg.", "--format")]
TextColumn = Annotated[str | None, option("Reading", "The column of texts, if it is not 'text'.")]
IdColumn = Annotated[str | None, option("Reading", "The column of ids, if it is not 'id'.")]
DropColumn = Annotated[list[str] | None, option("Reading", "A column to leave out. May be repeated.")]
Encoding = Annotated[str | None, option("Reading", "The file's encoding, if it is not UTF-8.")]
Split = Annotated[str | None, option("Reading", "For a data folder: train, valid or test.")]

Grounding = Annotated[bool | None, option("Grounding", "Repair the pairs and constrain the search.")]
Require = Annotated[list[str] | None, option("Grounding", "A field that texts must state. May be repeated.")]
Optional = Annotated[list[str] | None, option("Grounding", "A field that texts may omit. May be repeated.")]

Device = Annotated[str, option("Hardware", "auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, option("Hardware", "auto, fp32 or bf16.")]
Threads = Annotated[int | None, option("Hardware", "CPU threads.")]


def read_options(
    format: str | None,
    text_column: str | None,
    id_column: str | None,
    drop_column: list[str] | None,
    encoding: str | None,
    split: str | None = None,
) -> "ReadOptions":
    from nlgtool.data.readers import ReadOptions

    return ReadOptions(
        format=format,
        text_column=text_column,
        id_column=id_column,
        drop_columns=tuple(drop_column or ()),
        encoding=encoding,
        split=split,
    )


def settings_from(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    """`--set` and the flags that were given, as one layer."""
    from nlgtool.config import parse_assignments

    return parse_assignments(assignments or ()) | {
        name: flag for name, flag in flags.items() if flag is not None
    }
