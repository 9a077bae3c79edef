import pytest

from nlgtool import UserError
from nlgtool.data.running_text import Line, read_conllu


def test_conllu_skips_comments_ranges_and_empty_nodes(tmp_path):
    def row(id, form, upos="_", xpos="_"):
        return "\t".join([id, form, "_", upos, xpos, *"_____"])

    rows = [
        "# text",
        row("1-2", "don't"),
        row("1", "do", "AUX", "VB"),
        row("2", "1 000", "NUM", "CD"),
        row("2.1", "x"),
    ]
    (tmp_path / "a.conllu").write_text("\r\n".join([*rows, row("1", "#", "SYM")]))
    assert list(read_conllu(tmp_path / "a.conllu", None, "xpos")) == [
        Line("do 1_000", ["VB", "CD"]),
        Line("#", ["_"]),
    ]
    (tmp_path / "a.conllu").write_text("\n".join([*rows, "3 spaced out"]))
    with pytest.raises(UserError, match="line 6: a word in CoNLL-U has 10 columns"):
        list(read_conllu(tmp_path / "a.conllu", None, "upos"))
