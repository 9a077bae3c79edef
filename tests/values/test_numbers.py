from decimal import Decimal

import pytest

from nlgtool.text.words import words_of
from nlgtool.values.numbers import Number, quantity_of


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        ("3e-04", "0.0003"),
        ("-4.25E+03", "-4250"),
        ("1,5E-02", "0.015"),
        ("2.0E7", "20000000"),
        ("1e3", "1000"),
    ],
)
def test_an_exponent_is_part_of_its_number(cell, plain):
    assert quantity_of(cell).amount == Decimal(plain)
    assert words_of(f"at {cell} or so") == ("at", plain, "or", "so")


def test_an_exponent_is_written_out_with_its_unit():
    assert Number(group=",").write("1.5e+06 kg") == "1,500,000 kg"
    assert Number(places=2, rounds=True).write("1e+99") == f"1{'0' * 99}.00"


@pytest.mark.parametrize("code", ["12E3", "4E2", "7e-2b", "B2e-4", "1e+999", "3e-4-1"])
def test_a_code_has_no_exponent(code):
    assert not quantity_of(code) and "e" in words_of(code)
