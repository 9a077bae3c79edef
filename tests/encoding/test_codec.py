import pytest

from nlgtool.encoding.codec import Codec
from nlgtool.encoding.placeholders import Placeholders
from nlgtool.text.tokens import Surface, join
from nlgtool.text.vocabulary import Vocabulary


@pytest.mark.parametrize(("pretokenized", "text"), [(False, "Mug。「Cup"), (True, "Mug 。 「 Cup")])
def test_a_full_width_mark_takes_no_space_unless_all_words_are_spaced(pretokenized, text):
    codec = Codec(Vocabulary(("。", "「")), (), Placeholders(), pretokenized, None)
    assert join(codec.surfaces({2: Surface("Mug"), 3: Surface("Cup")}, [2, 0, 1, 3])) == text
