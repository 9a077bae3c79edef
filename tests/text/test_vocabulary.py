from nlgtool.config import TextSettings
from nlgtool.text.tokens import Tokenizer, join
from nlgtool.text.vocabulary import NUMBER, SPECIALS, UNKNOWN, Census, build_vocabulary


def pieces(text):
    return [token.piece for token in Tokenizer().split(text)]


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
