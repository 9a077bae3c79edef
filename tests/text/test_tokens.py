import pytest
from hypothesis import given
from hypothesis import strategies as st
from tagged_text import needs_mecab

from nlgtool.config import TextSettings
from nlgtool.text.subwords import learn_subwords, subword_splitter
from nlgtool.text.tokens import GLUE, Surface, Token, Tokenizer, join, join_with_spans, surface, symbol

texts = st.text() | st.text("aB1 .,-'(<>)\n\x1f\u0301\u2028あ京ー한é£")
SUBWORDS = subword_splitter(
    learn_subwords([("the cat sat on the mat", 5), ("容量は２５㎡です", 5)], TextSettings(subwords=8000))
)
TOKENIZERS = [
    Tokenizer(),
    Tokenizer(pretokenized=True),
    Tokenizer(subwords=SUBWORDS),
    pytest.param(Tokenizer(lang="ja"), marks=needs_mecab),
]


def pieces(text):
    return [token.piece for token in Tokenizer().split(text)]


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=["words", "pretokenized", "subwords", "japanese"])
@given(texts)
def test_tokens_join_back_to_the_text_and_know_their_places(tokenizer, text):
    tokens = tokenizer.split(text)
    joined, spans = join_with_spans([surface(token.piece) for token in tokens])
    assert joined == text and tokenizer.pieces(text) == [token.piece for token in tokens]
    assert spans == [(token.start, token.end) for token in tokens]


@given(texts, st.text(min_size=1), texts)
def test_a_symbol_can_stand_for_any_span(before, value, after):
    text, placed = before + value + after, Token(symbol("x"), len(before), len(before + value))
    tokens = Tokenizer().split(text, [placed])
    assert join(Surface(value) if token == placed else surface(token.piece) for token in tokens) == text


def test_words_and_numbers_are_the_same_piece_wherever_they_stand():
    assert pieces("(Aroma) 1,000.50") == [f"({GLUE}", "Aroma", f"{GLUE})", "1,000.50"]
    assert pieces("容量は500mlです") == ["容", "量", "は", "500", f"{GLUE}ml", "で", "す"]


def test_subwords_split_unseen_words_and_do_not_normalise():
    assert [surface(token.piece).text for token in TOKENIZERS[2].split("catmat ２５㎡")] == [
        "cat",
        "mat",
        "２５",
        "㎡",
    ]
