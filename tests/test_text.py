import pytest
from conftest import needs_mecab
from hypothesis import given
from hypothesis import strategies as st

from nlgtool.config import TextSettings
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.placeholders import Placeholders
from nlgtool.text.subwords import learn_subwords, subword_splitter
from nlgtool.text.tokens import GLUE, Surface, Token, Tokenizer, join, join_with_spans, surface, symbol
from nlgtool.text.vocabulary import NUMBER, SPECIALS, UNKNOWN, Census, Vocabulary, build_vocabulary
from nlgtool.text.words import word_spans, words_of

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


def test_vocabulary_ranks_by_records_and_breaks_ties_by_spelling():
    records = [{"b", "a", "7", "z"}, {"z", "a", "b", "7"}, {"z", "c"}]
    vocabulary = vocabulary_of(
        [list(record) for record in records], TextSettings(vocab_size=2, number_symbol=True)
    )
    assert vocabulary.pieces == (*SPECIALS, "z", "a")
    assert (vocabulary.stand_in("7"), vocabulary.stand_in("b")) == (NUMBER, UNKNOWN)


def test_lower_cased_pieces_get_their_case_back():
    text = pieces("It is in Paris. It is open.")
    vocabulary = vocabulary_of([text], TextSettings(lowercase=True))
    assert "Paris" not in vocabulary.pieces
    surfaces = [vocabulary.surfaces[vocabulary.ids[piece]] for piece in vocabulary.fold(text)]
    assert join(vocabulary.recase(surfaces, [False] * len(text))) == "It is in Paris. It is open."


def vocabulary_of(texts, settings):
    census = Census()
    for text in texts:
        census.count_record((), [text], settings.lowercase)
    return build_vocabulary(census, settings)


@pytest.mark.parametrize(("pretokenized", "text"), [(False, "Mug。「Cup"), (True, "Mug 。 「 Cup")])
def test_a_full_width_mark_takes_no_space_unless_all_words_are_spaced(pretokenized, text):
    codec = Codec(Vocabulary(("。", "「")), (), Placeholders(), pretokenized, None)
    assert join(codec.surfaces({2: Surface("Mug"), 3: Surface("Cup")}, [2, 0, 1, 3])) == text
