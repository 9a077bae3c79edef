"""Where sentences end."""

from itertools import accumulate

import regex
import sentencex

_UNIT = regex.compile(
    r"(?<=\d ?)\p{L}(?=\. +\p{Lu})"
)  # The library would take the g of "50 g." for an initial.


def sentence_ends(text: str) -> list[int]:
    """The offset after each. A line's end is one too."""
    # These rules serve as the library's fallback for other languages, and know every script's stops.
    lines = (_UNIT.sub("0", text) if ". " in text else text).splitlines(keepends=True)
    starts = accumulate(map(len, lines), initial=0)
    ends = set[int]()
    for start, line in zip(starts, lines, strict=False):
        own = sentencex.get_sentence_boundaries("en", line)
        ends.update(start + len(line[: one["end_index"]].rstrip()) for one in own)
        ends.add(start + len(line))
    return sorted(ends)
