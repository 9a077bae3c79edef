import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlgtool.text.words import word_spans, words_of

texts = st.text() | st.text("aB1 .,-'(<>)\n\x1f\u0301\u2028あ京ー한é£")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café Rouge", "CAFE rouge"),
        ("1,000.0", "1000"),
        ("family-friendly", "family friendly"),
        ("３丁目", "3丁目"),
    ],
)
def test_words_ignore_style(one, other):
    assert words_of(one) == words_of(other)


def test_words_keep_different_numbers_apart():
    assert len({words_of(number) for number in ("1.5", "15", "150", "1,500", "0.15", "0")}) == 6


@given(texts)
def test_every_word_has_a_span(text):
    assert len(word_spans(text)) == len(words_of(text))
