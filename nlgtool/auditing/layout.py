"""A text without its HTML, Markdown and citation marks, and what they said about its parts."""

import html
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from nlgtool.text.words import Span
from nlgtool.values.markup import ENTITY, TAG, masked

_MARKS = regex.compile(
    r"(?m)^[ \t]*(?:#{1,6}|[-*+•>]|\d\d?[.)])(?=[ \t])|^[ \t]*```\w*|^[ \t|:=-]{3,}$|\*+|__|`"
    r"|\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]|【\d[^】\n]{0,30}】|<sup>\W?\d+\W?</sup>(?<!m<sup>[23]</sup>)"
    r"|(?s:<!--.*?-->|<(style|script)\b.*?</\1>)"
)
_LINK_TARGET = regex.compile(r"(?<=\])\(([^()\s]+)\)")
_LABEL = r"\p{L}[^\s\d:：.!?,|]{0,30}(?: [^\s\d:：.!?,|]{1,30}){0,3}"  # Up to four words.
_HEADING = regex.compile(
    r"(?im)^[ \t]*#{1,6} .*|<(h[1-6]|th|dt|caption)\b.*?</\1>|^[ \t]*\*\*[^*\n]{1,60}\*\*:?[ \t]*$"
    rf"|^\W*{_LABEL}:\W*$|^\|.*(?=\n[ \t|:]*-[ \t|:-]{{2,}}$)"
)
_LABELLED = regex.compile(rf"(?m)^[ \t]*({_LABEL}) *(?::[ \t]|：)[ \t]*(\S.*)")
_PIPE_TABLE = regex.compile(r"(?m)^(.*\|.*)\n[ \t|:]*-[ \t|:-]{2,}$(?:\n(.*\|.*))+")
_HTML_TABLE = regex.compile(r"(?is)<table\b.*?</table>")
_HTML_ROW, _HTML_CELL = (
    regex.compile(r"(?is)<tr\b.*?</tr>"),
    regex.compile(r"(?is)<t([dh])\b[^<>]*>(.*?)</t\1>"),
)


class Labelled(NamedTuple):
    """A table's cell under its heading, or a line's text after its "Label:"."""

    label: Span
    content: Span


class Layout(NamedTuple):
    """Spans are in `plain`."""

    plain: str
    origins: Sequence[int]  # For each place in `plain`, that in the text.
    headings: list[Span]
    labelled: list[Labelled]


def layout_of(text: str, values: Sequence[str]) -> Layout:
    """A link's target is kept only if it is one of the record's `values`."""
    text, origins = _unescaped(text)
    plain = _LINK_TARGET.sub(
        lambda link: link[0] if link[1] in values else _blank(link), _MARKS.sub(_blank, text)
    )
    plain = _with_quoted(masked(plain, values), text, values)
    lines = [Labelled(line.span(1), line.span(2)) for line in _LABELLED.finditer(plain)]
    headings = [heading.span() for heading in _HEADING.finditer(text)] + [line.label for line in lines]
    cells = [cell for rows in (*_pipe_tables(text), *_html_tables(text)) for cell in _cells(rows)]
    return Layout(plain.replace("|", ";") if cells else plain, origins, headings, cells + lines)


def _with_quoted(plain: str, text: str, values: Sequence[str]) -> str:
    """A value's own tags and marks are no layout, where the text has them as the record does."""
    for value in map(html.unescape, values) if plain != text else ():
        start = text.find(value) if any(map(str.isalpha, value)) else -1
        while start >= 0 and (_MARKS.search(value) or TAG.search(value)):
            plain = plain[:start] + value + plain[start + len(value) :]
            start = text.find(value, start + len(value))
    return plain


def _blank(match: regex.Match[str]) -> str:
    return " " * len(match[0])


def _unescaped(text: str) -> tuple[str, Sequence[int]]:
    if "&" not in text:
        return text, range(len(text) + 1)
    parts, origins, reached = [], list[int](), 0
    for entity in ENTITY.finditer(text):
        character = html.unescape(entity[0]).replace("\u00a0", " ")
        parts += [text[reached : entity.start()], character]
        origins += [*range(reached, entity.start()), *[entity.start()] * len(character)]
        reached = entity.end()
    return "".join(parts) + text[reached:], [*origins, *range(reached, len(text) + 1)]


def _pipe_tables(text: str) -> Iterator[list[list[Span]]]:
    for table in _PIPE_TABLE.finditer(text) if "|" in text else ():
        rows = (table.span(1), *table.spans(2))
        yield [[cell.span() for cell in regex.finditer(r"[^|]+", text, pos=a, endpos=b)] for a, b in rows]


def _html_tables(text: str) -> Iterator[list[list[Span]]]:
    for table in _HTML_TABLE.finditer(text):
        rows = _HTML_ROW.finditer(text, *table.span())
        yield [[cell.span(2) for cell in _HTML_CELL.finditer(text, *row.span())] for row in rows]


def _cells(rows: list[list[Span]]) -> Iterator[Labelled]:
    """A cell belongs to its column and, in a table of names and values, to its row."""
    for row in rows[1:]:
        yield from map(Labelled, rows[0], row, strict=False)
    yield from (Labelled(*row) for row in rows if len(row) == 2)
