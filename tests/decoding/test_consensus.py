import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlgtool.decoding.consensus import _overlaps, by_consensus
from nlgtool.decoding.search import Hypothesis
from nlgtool.encoding.arrays import Ragged


def test_consensus_prefers_the_central_text_and_then_the_one_nearer_its_record():
    texts = [[1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [6, 7, 8, 9, 11], [6, 7, 8, 12, 10]]
    found = [Hypothesis(-5 - place / 10, 0, 0, place, tokens) for place, tokens in enumerate(texts)]
    winners = [ordered[0].tokens for ordered in by_consensus([found, found, found[:2]], 5, [{}, {11: 3}, {}])]
    assert winners == [[6, 7, 8, 9, 10], [6, 7, 8, 9, 11], [1, 2, 3, 4, 5]]


def test_consensus_never_takes_an_unlikely_text():
    texts = {-0.5: [1, 2, 3, 7, 8, 9], -1.0: [1, 2, 3, 10, 11, 12], -7.0: [1, 2, 3]}
    found = [Hypothesis(rank, 0, 0, place, tokens) for place, (rank, tokens) in enumerate(texts.items())]
    assert by_consensus([found], 5, [{1: 1, 2: 1, 3: 1}]) == [found]


@given(st.lists(st.lists(st.integers(5, 8), min_size=1, max_size=9), min_size=6, max_size=6))
def test_overlaps_of_a_batch_equal_those_of_sets(texts):
    sets = [
        {tuple(text[at : at + n]) for n in (1, 2, 3, 4) for at in range(len(text) - n + 1)} for text in texts
    ]
    plain = [2 * len(a & b) / (len(a) + len(b)) for own in (sets[:3], sets[3:]) for a in own for b in own]
    assert _overlaps(Ragged.of_column(texts), 3).flatten().tolist() == pytest.approx(plain)
