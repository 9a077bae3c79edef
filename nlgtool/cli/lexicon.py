from pathlib import Path
from typing import Annotated

import typer

from nlgtool.cli.options import option
from nlgtool.config import DEFAULT_MODEL

_VALUES_SHOWN = 6


def lexicon(
    folder: Annotated[Path, typer.Argument(help="A data or model folder.")] = DEFAULT_MODEL,
    field: Annotated[str | None, option(None, "Show this field's values and phrases.")] = None,
) -> None:
    """Show what was learned about each field. Edit the folder's lexicon.json to correct it."""
    from nlgtool.encoding.migration import read_lexicon
    from nlgtool.reports.terminal import say, show_table

    learned = read_lexicon(folder)
    if field is not None:
        chosen = learned.field(field)
        rows = [[value, ", ".join(phrases)] for value, phrases in chosen.phrases.items()]
        if rows:
            show_table(["value", "stated by"], rows, numeric=False)
        else:
            say(f"No value of {field} recurs enough to have phrases of its own, so each is stated as itself.")
        if chosen.negators:
            say(f"Negated by: {', '.join(chosen.negators)}.")
        return
    rows = [
        [
            name,
            "yes" if entry.required else "no",
            f"{entry.stated:.0%}",
            ", ".join(list(entry.phrases)[:_VALUES_SHOWN]),
        ]
        for name, entry in learned.fields.items()
    ]
    show_table(["field", "required", "stated", "commonest values"], rows, numeric=False)
