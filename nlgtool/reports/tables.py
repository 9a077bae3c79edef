"""Systems and their scores as one table, for the terminal, a page, Markdown or LaTeX."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import regex

_SIGNIFICANT = 0.05
_DECIMALS = {"nist": 4, "cider": 4}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


class Scored(Protocol):
    @property
    def system(self) -> str: ...
    @property
    def scores(self) -> Mapping[str, float]: ...
    @property
    def intervals(self) -> Mapping[str, tuple[float, float]]: ...
    @property
    def p_values(self) -> Mapping[str, float]: ...


class Table(NamedTuple):
    """A row for each system."""

    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def turned(self) -> Table:
        header, *rows = map(list, zip(self.header, *self.rows, strict=True))
        return Table(header, rows, self.note)


def score_table(systems: Sequence[Scored]) -> Table:
    names = list(dict.fromkeys(name for system in systems for name in system.scores))
    notes = []
    if any(system.intervals for system in systems):
        notes.append("± is half of a 95% bootstrap interval.")
    if any(system.p_values for system in systems):
        notes.append(f"p is from a paired test against {systems[0].system}, and * marks p < {_SIGNIFICANT}.")
    return Table(
        ["", *names],
        [[system.system, *(_cell(system, name) for name in names)] for system in systems],
        " ".join(notes),
    )


def figure(name: str, value: float) -> str:
    return f"{value:.1%}" if name.endswith("_rate") else f"{value:.{_DECIMALS.get(name, 2)}f}"


def _cell(system: Scored, name: str) -> str:
    cell = figure(name, system.scores[name]) if name in system.scores else ""
    if interval := system.intervals.get(name):
        cell += f" ± {figure(name, (interval[1] - interval[0]) / 2)}"
    if (p := system.p_values.get(name)) is not None:
        cell += f" (p {p:.3f}){'*' if p < _SIGNIFICANT else ''}"
    return cell


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return regex.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", _on_one_line(text))

    header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (table.header, *table.rows))
    rule = "|---" + "|--:" * (len(table.header) - 1) + "|"
    note = ["", escaped(table.note)] if table.note else []
    return "\n".join([header, rule, *rows, *note])


def as_latex(table: Table) -> str:
    """It needs the booktabs package."""

    def escaped(text: str) -> str:
        line = _on_one_line(text)
        return regex.sub(r"[\\~^±<>|\[*&%$#_{}]", lambda mark: _LATEX.get(mark[0], f"\\{mark[0]}"), line)

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    opening = rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}"
    note = [f"% {_on_one_line(table.note)}"] if table.note else []
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([opening, *body, r"\end{tabular}", *note])


def _on_one_line(text: str) -> str:
    return regex.sub(r"[\p{Cc}\p{Zl}\p{Zp}]", " ", text)
