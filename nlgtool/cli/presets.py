from typing import Annotated

import typer

from nlgtool.config import changed
from nlgtool.errors import unknown
from nlgtool.presets import PRESETS, defaults, resolve

_COMMANDS = {"text": "train-lm", "records": "train-nlg"}
_PURPOSES = {
    ("yoshino", "text"): "Yoshino et al. (2020), tables 1 and 2",
    ("yoshino", "records"): "Yoshino et al. (2020), tables 3 and 4",
    ("tian", "records"): "Tian et al. (2020), table 2",
    ("few", "records"): "about a hundred pairs, with --pretrained",
}


def presets(name: Annotated[str | None, typer.Argument(help="Show what this preset sets.")] = None) -> None:
    """List what `--preset` takes."""
    from nlgtool.reports.terminal import show_table

    listed = [(own, content) for content, layers in PRESETS.items() for own in layers]
    if name is None:
        rows = [[own, _COMMANDS[kind], _PURPOSES[own.partition("-")[0], kind]] for own, kind in listed]
        show_table(["preset", "command", "for"], rows, numeric=False)
        return
    if not (contents := [content for own, content in listed if own == name]):
        raise unknown("preset", name, (own for own, _ in listed))
    for content in contents:
        before = defaults(content)
        after = resolve(before, name, None, {}, content)
        rows = []
        for section in before.__struct_fields__:
            old, new = getattr(before, section), getattr(after, section)
            rows += [[key, str(getattr(new, key))] for key in changed(old, new)]
        show_table([_COMMANDS[content], name], rows)
