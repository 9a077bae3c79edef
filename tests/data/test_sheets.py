from hypothesis import given
from hypothesis import strategies as st

from nlgtool.data.sheets import guarded, unguarded


@given(st.text())
def test_no_cell_is_a_formula_and_each_comes_back(text):
    cell = guarded(f"={text}x")
    assert cell[0] == "'" and unguarded(guarded(text)) == text and guarded("-1,5") == "-1,5"
