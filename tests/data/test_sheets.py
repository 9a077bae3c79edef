import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from nlgtool.data.sheets import delimited, guarded, unguarded


@given(st.text())
def test_no_cell_is_a_formula_and_each_comes_back(text):
    cell = guarded(f"={text}x")
    assert cell[0] == "'" and unguarded(guarded(text)) == text and guarded("-1,5") == "-1,5"


@given(st.lists(st.text("a ,;\t\"'\r\n")), st.sampled_from(",;\t"))
def test_a_row_is_quoted_as_the_standard_library_quotes_it(cells, separator):
    csv.writer(row := io.StringIO(), delimiter=separator).writerow(cells)
    assert delimited(cells, separator) + "\r\n" == row.getvalue()
