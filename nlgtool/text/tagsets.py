"""Tags as ids, and the Penn Treebank's and UniDic's tags as Universal Dependencies' coarse ones."""

from collections.abc import Iterable, Sequence
from functools import cache

# The tag of the start and end marks, and of whitespace.
BOUNDARY, BOUNDARY_NAME = 0, "<end>"

# A tag takes the class of its longest prefix here.
_PREFIXES = {
    "ADJ": "JJ 形容詞 形状詞",
    "ADP": "IN RP 助詞",
    "ADV": "RB WRB 副詞",
    "AUX": "MD 助動詞 形状詞-助動詞語幹",
    "CCONJ": "CC 接続詞",
    "DET": "DT PDT WDT 連体詞",
    "INTJ": "UH 感動詞",
    "NOUN": "NN 名詞 接頭辞 接尾辞",
    "NUM": "CD 名詞-数詞",
    "PART": "POS TO 助詞-終助詞",
    "PRON": "EX PRP WP 代名詞",
    "PROPN": "NNP 名詞-固有名詞",
    "PUNCT": ". , : ( ) `` '' 補助記号",
    "SCONJ": "助詞-接続助詞 助詞-準体助詞",
    "SYM": "# $ SYM 記号",
    "VERB": "VB 動詞",
}


@cache
def universal_tag(tag: str) -> str:
    fitting = (
        (len(prefix), name)
        for name, listed in _PREFIXES.items()
        for prefix in listed.split()
        if tag.startswith(prefix)
    )
    return max(fitting, default=(0, "X"))[1]


class Numbering(dict[str, int]):
    """Gives each new name the next id."""

    def __init__(self, names: Iterable[str]):
        super().__init__((name, index) for index, name in enumerate(names))

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


def renumbering(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """For each of `names`, its id among `known`."""
    ids = Numbering(known)
    return [ids.get(name, BOUNDARY) for name in names]
