import pytest
from hypothesis import given
from hypothesis import strategies as st
from tagged_text import needs_mecab

from nlgtool import Observer
from nlgtool.config import TextSettings
from nlgtool.data.running_text import line_of
from nlgtool.encoding.stream import encode_words, learn_codec
from nlgtool.encoding.words import WordReader
from nlgtool.text import taggers
from nlgtool.text.taggers import Tagger
from nlgtool.text.tokens import join
from nlgtool.text.vocabulary import END, NUMBER, UNKNOWN


def encoded(lines, tagger=None, **options):
    settings = TextSettings(**options)
    words = WordReader(settings, tagger, Observer()).whole(map(line_of, lines))
    codec = learn_codec(words, settings)
    return codec, encode_words(words, codec)


@pytest.mark.parametrize("options", [{}, {"subwords": 12}, pytest.param({"lang": "ja"}, marks=needs_mecab)])
@given(st.lists(st.text("ab É1.,'-河原の \t", max_size=20), min_size=1))
def test_lines_come_back_from_their_ids(options, lines):
    codec, stream = encoded([*lines, "a"], **options)
    written = [join(codec.vocabulary.surfaces[token] for token in line[:-1]) for line in stream.lines()]
    assert written[:-1] == [" ".join(line.split()) for line in lines]


def test_the_tagger_sees_our_tokens_before_lower_casing_and_symbols(monkeypatch):
    monkeypatch.setitem(taggers.TAGGERS, "echo", lambda _, sentences: sentences)
    tagger = Tagger.choose(TextSettings(tagger="echo"), None)
    codec, stream = encoded(["I can't pay 1,200 <unk> .", ""], tagger, lowercase=True, number_symbol=True)
    assert " ".join(codec.tags[tag] for tag in stream.tags) == "I can ' t pay 1,200 <unk> . <end> <end>"
    assert stream.tokens[[5, 6, 8, 9]].tolist() == [NUMBER, UNKNOWN, END, END]
