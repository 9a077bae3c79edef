import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlgtool import UserError
from nlgtool.grounding.condition_text import describe, parse_when
from nlgtool.grounding.conditions import holds, one_of
from nlgtool.grounding.terms import Cells, cell

ROW = {"kind": "Bed and Breakfast", "rooms": "21", "beds": "21.0", "pets": "TRUE", "town": "Évry"}
ROW |= {"opens": "2031-05-03", "shuts": "2031-05-30", "views": "sea; hills", "price": "€1,200.50"}
HEADINGS = {name: name for name in (*ROW, "notes")}


@pytest.mark.parametrize(
    ("text", "is_met"),
    [
        ("kind = bed and breakfast", True),
        ('kind = inn | "Bed and Breakfast" and pets = yes', True),
        ("rooms = beds and rooms >= 21 and price > 1200", True),
        ("rooms > beds", False),
        ('kind = "rooms"', False),
        ("opens < shuts and opens >= 2031-05-01 and opens same month as shuts = yes", True),
        ("shuts minus opens > 30", False),
        ("notes is empty and views contains hills and count of views = 2", True),
        ("notes != closed", False),
        ("first sound of town = vowel and ru plural of rooms = one", True),
    ],
)
def test_a_condition_is_read_met_and_written_back(text, is_met):
    when = parse_when(text, HEADINGS)
    assert holds(when, Cells(ROW, {})) == is_met
    assert parse_when(describe(when, HEADINGS), HEADINGS) == when


@given(st.lists(st.text("ab |\"\\=<'{}&“", min_size=1).map(str.strip).filter(bool), min_size=1, unique=True))
def test_any_values_survive_the_file(values):
    when = (one_of(cell("kind"), values),)
    assert parse_when(describe(when, HEADINGS), HEADINGS) == when


@given(st.text('ab1 |"=<>!-' + "and"))
def test_any_text_is_a_condition_or_a_clear_mistake(text):
    try:
        when = parse_when(text, HEADINGS)
    except UserError as error:
        assert "condition" in str(error)
    else:
        assert holds(when, Cells(ROW, {})) in (True, False)
