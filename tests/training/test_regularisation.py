from hypothesis import given
from hypothesis import strategies as st

from nlgtool.training.regularisation import Strength, strength_for

sizes, lengths = st.integers(1, 10**9), st.floats(0.01, 1000)


@given(sizes, sizes, lengths, st.booleans())
def test_a_larger_text_is_never_held_back_harder(one, other, epochs, fine_tunes):
    small, large = (strength_for(size, epochs, 32, fine_tunes) for size in sorted((one, other)))
    assert 0 < large.dropout <= small.dropout <= 1 and 0 < large.decay <= small.decay


@given(sizes, st.floats(32, 1000))
def test_the_strength_settles_in_a_long_run(tokens, epochs):
    assert strength_for(tokens, epochs, 32, False) == strength_for(tokens, 32, 32, False)


def test_a_preset_can_keep_its_own_rates():
    assert strength_for(10**6, 40, 0, False) == Strength(1, 1)
