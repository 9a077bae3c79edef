"""A sentence with slots, such as `{name} costs {price:#,##0.00}.`. It is only ever filled in, never run."""

import json
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from nlgtool.errors import UserError
from nlgtool.grounding.articles import article_for
from nlgtool.grounding.condition_text import parse_term
from nlgtool.grounding.facts import written_as
from nlgtool.grounding.patterns import Sketch
from nlgtool.grounding.terms import Cells, Term
from nlgtool.phrasebook.doubled_units import neighbours, with_one_unit
from nlgtool.values.formats import QUOTED, format_of, parse_format
from nlgtool.values.learn import AnyRendering, is_a_fragment
from nlgtool.values.names import Prefixed
from nlgtool.values.rendering import Typed

_PIECE = regex.compile(rf"\{{\{{|\}}\}}|\\[n\\]|(?P<slot>\{{(?:{QUOTED}|[^{{}}]|(?&slot))*+\}})|[{{}}]")
_ESCAPES = {"{{": "{", "}}": "}", "\\n": "\n", "\\\\": "\\"}
_ESCAPED = str.maketrans({plain: escape for escape, plain in _ESCAPES.items()})
_NAME_AND_FORMAT = regex.compile(rf"\s*({QUOTED}|(?:[^:]|: (?![#0]))*)\s*(?::(.*))?", regex.DOTALL)
# "Vitamin A" has no article, so a capital counts only where no word comes before it.
_ARTICLE = regex.compile(r"(?:(?<![\w'’.&-])a|(?<!\w\s*)A)(n?)(?= (?:<[^<>]+>|[*_\"“])*$)")


_STOP = regex.compile(r"""(?:\p{Sentence_Terminal}[\p{Pe}\p{Pf}"'*_]*|>)$""")


class Slot(NamedTuple):
    term: Term
    rendering: AnyRendering


class Template:
    def __init__(self, text: str, columns: Collection[str]):
        self.words, self.slots = [""], list[Slot]()  # The words before each slot, and those after the last.
        for piece in _pieces(text):
            if isinstance(piece, str):
                self.words[-1] += piece
                continue
            name, format = piece
            rendering, before, after = parse_format(format)
            self.words[-1:] = self.words[-1] + before, after
            self.slots.append(Slot(parse_term(name, columns), rendering))
        self.needs = frozenset(field for slot in self.slots for field in slot.term.fields)
        self._articles = [_ARTICLE.search(words) for words in self.words]

    @property
    def states(self) -> list[str]:
        """A surname refers to a name, but does not state it."""
        return [slot.term.name for slot in self.slots if not is_a_fragment(slot.rendering)]

    @property
    def has_article(self) -> bool:
        return any(self._articles[:-1])

    def filler(self, escapes: Mapping[int, str], fits_articles: bool) -> Filler:
        articles = self._articles if fits_articles else [None] * len(self.slots)
        parts = zip(self.slots, pairwise(self.words), articles, strict=False)
        return Filler([_Part(*part, escapes) for part in parts], self.words[-1])


class _Part:
    """A slot, with the words before it."""

    def __init__(
        self,
        slot: Slot,
        around: tuple[str, str],
        article: regex.Match[str] | None,
        escapes: Mapping[int, str],
    ):
        self.term, self.rendering = slot
        self.words, self.article, self.escapes = around[0], article, escapes
        self.neighbours = neighbours(*around)
        self.column = self.term.fields[0] if self.term.kind == "value" else None
        self.has_a_stop = _opens_with_a_stop(self.words)


@lru_cache(maxsize=1 << 15)
def _written(part: _Part, value: str) -> tuple[str, bool]:
    """With whether the value suits its format. If not, it stands as it was typed."""
    words, article, suits = part.words, part.article, True
    if not (written := written_as(part.rendering, value, part.escapes)):
        written, suits = Typed().write(value).translate(part.escapes), is_a_fragment(part.rendering)
    if any(part.neighbours):
        single = with_one_unit(written, *part.neighbours)
        written, suits = single or written, suits and bool(single)
    if article and (fitting := article_for(written)):
        words = words[: article.start(1)] + fitting[1:] + words[article.end() :]
    return words + written, suits


class Filler:
    """A template, ready for one row after another."""

    def __init__(self, parts: list[_Part], ending: str):
        self._parts, self._ending, self._ends_with_a_stop = parts, ending, _opens_with_a_stop(ending)

    def fill(self, cells: Cells, unsuited: list[str]) -> str:
        """It adds to `unsuited` the fields whose values do not suit their format."""
        text, values = "", cells.values
        for part in self._parts:
            value = values.get(part.column) if part.column else cells.text(part.term)
            piece, suits = _written(part, value or "")
            if not suits:
                unsuited.append(part.term.name)
            text += piece[1:] if part.has_a_stop and text.endswith(".") else piece
        return text + (self._ending[1:] if self._ends_with_a_stop and text.endswith(".") else self._ending)


def _opens_with_a_stop(words: str) -> bool:
    """One that "Inc." makes needless."""
    return words.startswith(".") and not words.startswith("..")


def _pieces(text: str) -> Iterator[str | tuple[str, str]]:
    reached = 0
    for found in _PIECE.finditer(text):
        yield text[reached : found.start()]
        reached = found.end()
        if found[0] in _ESCAPES:
            yield _ESCAPES[found[0]]
        elif (parts := _NAME_AND_FORMAT.fullmatch(found[0][1:-1])) and parts[1].strip():
            yield parts[1], parts[2] or ""
        else:
            problem = "names no field" if found["slot"] else "has no partner"
            raise UserError(
                f"'{found[0]}' {problem}. Write a value as {{field}}, and a brace itself as {{{{ or }}}}"
            )
    yield text[reached:]


def has_a_stop(sentence: str) -> bool:
    """Or a tag or a line end, either of which parts it from the next."""
    return bool(_STOP.search(sentence)) or sentence.startswith(("\\n", "\n"))


def template_of(sketch: Sketch, text: str, headings: Mapping[str, str]) -> str:
    """The sentence as this text spells it, with the line ends before it."""
    reached, template = sketch.tokens[0].start, ""
    for token, following in pairwise(sketch.tokens):
        if token.rendering is not None:
            slot = _slot(headings.get(token.field, token.field), token.rendering)
            template += text[reached : token.start].translate(_ESCAPED) + slot
            reached = token.end
        elif token.text.lower() == "a" and following.rendering is not None:  # It may have been "an".
            template += text[reached : token.start].translate(_ESCAPED) + token.text
            reached = token.end
    rest = text[reached : sketch.tokens[-1].end] or "." * (sketch.tokens[-2].text == ".")
    return (template + rest.translate(_ESCAPED)).replace("\r", "").strip()


def _slot(name: str, rendering: AnyRendering) -> str:
    if isinstance(rendering, Prefixed):
        return rendering.prefix + _slot(name, Typed())
    name = json.dumps(name, ensure_ascii=False) if regex.search(r'[:{}"]', name) else name
    return f"{{{name}:{format}}}" if (format := format_of(rendering)) else f"{{{name}}}"
