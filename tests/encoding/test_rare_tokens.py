import numpy as np

from nlgtool.encoding.arrays import Pairs, Ragged
from nlgtool.encoding.rare_tokens import rare_tokens
from nlgtool.text.vocabulary import SPECIALS, Vocabulary


def test_a_word_is_rare_only_if_no_kind_of_record_calls_for_it():
    vocabulary = Vocabulary((*SPECIALS, "< name>", "< moons>", "is", "orbits", "quaint"))
    name, moons, usual, orbits, quaint = np.arange(len(SPECIALS), len(vocabulary)).tolist()
    sources = [[name]] * 998 + [[name, moons]] * 2
    targets = [[usual]] * 996 + [[usual, quaint, quaint, quaint]] * 2 + [[orbits, len(vocabulary) + 1]] * 2
    assert rare_tokens(Pairs(Ragged.of_column(sources), Ragged.of_column(targets)), vocabulary) == (quaint,)
