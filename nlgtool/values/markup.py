"""HTML and Markdown in texts: reading past them, escaping values for them, and checking that they close."""

from collections.abc import Container, Iterable, Sequence

import regex

TAG = regex.compile(r"<(/?)([a-zA-Z][\w-]*)(?:\s[^<>]*)?/?>")
ENTITY = regex.compile(r"&(?:[a-zA-Z]\w*|#\w+);")
_TAG_OR_ENTITY = regex.compile(f"{TAG.pattern}|{ENTITY.pattern}")
_INLINE = frozenset("a abbr b code em font i mark s small span strong sub sup u".split())  # noqa: SIM905
_VOID = frozenset("area br col embed hr img input link meta source track wbr".split())  # noqa: SIM905
_CLOSERS = dict(zip("([{（「『【«", ")]}）」』】»", strict=True)) | {"**": "**", "`": "`", '"': '"'}
_MARK = regex.compile(rf"{TAG.pattern}|\*\*|[`\"()\[\]{{}}（）「」『』【】«»]")
_REFERENCE = regex.compile(r"""\s(?:href|src|srcset|alt|title|data-[\w-]+)=(["'])(.*?)\1""", regex.DOTALL)
_DEAD_LINK = regex.compile(r"<a\b(?![^<>]*href=)[^<>]*>(.*?)</a>", regex.DOTALL)
_QUOTES = {'"': ("&quot;", "&#34;"), "'": ("&#39;", "&#x27;", "&apos;")}


def escapes_in(texts: list[str]) -> dict[str, str]:
    """What a value's characters must become in such texts. Nothing, unless most of them are HTML."""
    if 2 * sum(bool(TAG.search(text)) for text in texts) <= len(texts):
        return {}
    whole, escapes = "\n".join(texts), {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    for quote, entities in _QUOTES.items():
        # A value may be put into an attribute, which a bare quote would end.
        is_delimiter = regex.search(rf"<\w[^<>]*={quote}", whole)
        if entity := next((e for e in entities if e in whole), entities[0] if is_delimiter else None):
            escapes[quote] = entity
    return escapes


def masked(text: str, kept: Iterable[str] = ()) -> str:
    """With blanks for tags and entities, and a line end for a block's tag. Attributes keep what is `kept`."""

    def blank(match: regex.Match[str]) -> str:
        is_block = match[2] and match[2].lower() not in _INLINE
        blanks = ("\n" if is_block else " ").ljust(len(match[0]))
        if "=" not in match[0]:
            return blanks
        for part in kept:
            for quote in "\"'":
                if (start := match[0].find(f"{quote}{part}{quote}") + 1) > 0:
                    blanks = blanks[:start] + part + blanks[start + len(part) :]
        return blanks

    return _TAG_OR_ENTITY.sub(blank, text) if "<" in text or "&" in text else text


def unbalanced(text: str) -> tuple[int, int] | None:
    """The first tag, bracket or quotation mark that has no partner."""
    waiting: list[tuple[str, tuple[int, int]]] = []
    for match in _MARK.finditer(text):
        name = (match[2] or "").lower()
        mark = f"<{match[1]}{name}" if name else match[0]
        if name in _VOID or match[0].endswith("/>"):
            continue
        if waiting and waiting[-1][0] == mark:
            waiting.pop()
        elif mark in _CLOSERS or (name and not match[1]):
            waiting.append((_CLOSERS.get(mark, f"</{name}"), match.span()))
        else:
            return match.span()
    return waiting[0][1] if waiting else None


def references_in(text: str) -> set[str]:
    """What its tags link to, show or say, as against how they look."""
    return {found[2] for tag in TAG.finditer(text) for found in _REFERENCE.finditer(tag[0])}


def without_references(text: str, unwanted: Container[str]) -> str:
    """A link that loses its target leaves its words, and a picture leaves nothing."""

    def cleaned(tag: regex.Match[str]) -> str:
        rest = _REFERENCE.sub(lambda found: "" if found[2] in unwanted else found[0], tag[0])
        is_pointless = "src=" in tag[0] and "src=" not in rest and tag[2].lower() in _VOID
        return "" if is_pointless else rest

    return without_empty_elements(_DEAD_LINK.sub(r"\1", TAG.sub(cleaned, text)))


def without_empty_elements(text: str) -> str:
    while (shorter := regex.sub(r"<(?!t[dh]\b)(\w+)[^<>]*>\s*</\1>\n?", "", text)) != text:
        text = shorter
    return regex.sub(r" +(?=</(?:p|li|div|td)>)", "", text)


def closed(sentences: Sequence[str]) -> list[str]:
    """With the tags that they lack, since the one that would close a list may have been left out."""
    mended, waiting = list[str](), list[str]()
    for sentence in sentences:
        opening = ""
        for closes, name in (tag.groups() for tag in TAG.finditer(sentence) if not tag[0].endswith("/>")):
            if name.lower() in _VOID:
                continue
            if not closes:
                waiting.append(name)
            elif name in waiting:
                del waiting[len(waiting) - 1 - waiting[::-1].index(name) :]
            else:
                opening = f"<{name}>{opening}"
        body = sentence.lstrip()
        mended.append(sentence.removesuffix(body) + opening + body)
    if waiting:
        mended[-1] += "".join(f"</{name}>" for name in reversed(waiting))
    return mended


def is_block_boundary(before: str, after: str) -> bool:
    """Whether a paragraph, list item or line ends where the two meet."""
    tags = (TAG.fullmatch(before, before.rfind("<")) if before.endswith(">") else None, TAG.match(after))
    return any(tag and tag[2].lower() not in _INLINE for tag in tags)
