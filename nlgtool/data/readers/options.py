"""The choices that every reader shares."""

from pathlib import Path

import msgspec

from nlgtool.effects import refuse_idle
from nlgtool.errors import UserError

TEXT_FORMATS = ("text", "conllu")


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    format: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    drop_columns: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None
    lang: str | None = None  # For a file that has its texts in several.
    split: str | None = None
    streaming: bool = False  # Hold no rows back, even to merge them.
    keeps_dropped: bool = False  # For a caller that drops them itself, from the texts too.
    for_audit: bool = False  # Keep the keys of empty values, a row of units, and texts of any length.
    # Columns chosen at training time. A file that lacks one of these is not in error.
    remembered: tuple[str, ...] = ()

    def after(self, training: ReadOptions) -> ReadOptions:
        """These options, with the columns chosen at training time filling the gaps."""
        return msgspec.structs.replace(
            self,
            text_column=self.text_column or training.text_column,
            id_column=self.id_column or training.id_column,
            drop_columns=(*self.drop_columns, *training.drop_columns),
            lang=self.lang or training.lang,
            remembered=tuple(training.named_columns()),
        )

    def refuse(self, path: Path, *names: str) -> None:
        """Refuse these options if they were given, since this file has no use for them."""
        given = {name: getattr(self, name) for name in names}
        refuse_idle(f"on {path}", {name: own for name, own in given.items() if own not in self.remembered})

    @property
    def id_names(self) -> list[str]:
        """Where to look for the id. A file that lacks the column chosen at training time may have `id`."""
        return [self.id_column, "id"] if self.id_column else ["id"]

    def named_columns(self) -> list[str]:
        return [name for name in (self.text_column, self.id_column, *self.drop_columns) if name]


class located:
    """Put the file and line before any error raised inside. A class, since every row enters one."""

    def __init__(self, path: Path | str, number: int, unit: str = "line"):
        self._place = path, unit, number

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UserError):
            raise UserError("{}, {} {}: {}".format(*self._place, error)) from error
