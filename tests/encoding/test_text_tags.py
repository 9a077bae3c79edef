from nlgtool.encoding.text_tags import TextTags
from nlgtool.text.tokens import Tokenizer


def test_tags_follow_a_text_through_a_cut():
    text, cut = "a red mug with a lid", "a mug with a lid"
    tags = TextTags([text], [(0, word.start, tag) for tag, word in enumerate(Tokenizer().units(text), 1)])
    assert tags.for_tokens(0, cut, Tokenizer().split(cut)) == [1, 3, 4, 5, 6]
