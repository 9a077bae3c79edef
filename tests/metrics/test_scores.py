import math

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from scoring import score
from tagged_text import needs_mecab

import nlgtool
from nlgtool.metrics import METRICS


def test_bleu_by_hand():
    # 4/5, 3/4, 2/3 and 1/2 match; the nearest reference has 6 tokens.
    expected = 100 * math.exp(1 - 6 / 5) * (1 / 5) ** 0.25
    assert score(["a b c d x"], [["A b c d e f", "a b"]], "bleu") == {"bleu": pytest.approx(expected)}


def test_nist_by_hand():
    # Each word has log2(2 / 1) bits, and the bigram none.
    assert score(["a b"], [["a b"]], "nist") == {"nist": pytest.approx(1.0)}


def test_rouge_takes_precision_and_recall_from_different_references():
    assert score(["a b"], [["a b c d", "a"]], "rouge_l") == {"rouge_l": pytest.approx(100)}


def test_rouge_n_sees_every_script():
    assert score(["北区です"], [["南区です", "x"]], "rouge_1,rouge_2") == pytest.approx(
        {"rouge_1": 75, "rouge_2": 200 / 3}
    )


def test_cider_by_hand():
    # The first text matches in orders 1 and 2 of 4, and the second in none.
    assert score(["a b", "x"], [["a b"], ["c d"]], "cider") == {"cider": pytest.approx(2.5)}


def test_parent_credits_what_only_the_record_holds():
    scores = score(["a b c d"], [["a b c x"]], "parent", [["d"]])
    precision = (4 / 4 * 2.5 / 3 * (1 + 1 / 3) / 2 * 1 / 4) ** 0.25
    assert (scores["parent_precision"], scores["parent_recall"]) == pytest.approx((100 * precision, 100))


def test_unspaced_text_is_scored_by_character():
    text = "金閣寺は北区にあります。"
    assert score([text], [[text]], "bleu,rouge_l") == pytest.approx({"bleu": 100, "rouge_l": 100})
    assert 30 < score(["銀閣寺は左京区にあります。"], [[text]], "bleu")["bleu"] < 70


@given(
    st.lists(
        st.lists(
            st.lists(st.sampled_from(["a", "B", "c,", "1.5"]), min_size=4).map(" ".join),
            min_size=3,
            max_size=3,
        ),
        min_size=1,
    )
)
def test_bleu_agrees_with_sacrebleu(items):
    outputs, *references = zip(*items, strict=True)
    expected = sacrebleu.corpus_bleu(outputs, references, lowercase=True).score
    if expected:
        assert score(outputs, [item[1:] for item in items], "bleu")["bleu"] == pytest.approx(expected)


@given(
    st.lists(
        st.lists(st.text("abc É", min_size=1, max_size=9).filter(str.strip), min_size=3, max_size=3),
        min_size=1,
    )
)
def test_chrf_agrees_with_sacrebleu(items):
    outputs, *references = zip(*items, strict=True)
    expected = sacrebleu.corpus_chrf(outputs, references).score
    assert score(outputs, [item[1:] for item in items], "chrf")["chrf"] == pytest.approx(expected)


def test_length_variety_and_repetition_by_hand():
    scores = score(["a b a b a", "c"], [["x"], ["x"]], "length,distinct,repetition")
    assert scores == pytest.approx({"length": 3, "distinct_1": 50, "distinct_2": 50, "repetition": 100 / 6})


def test_empty_outputs_score_nothing():
    assert not any(
        score([""], [["a"]], ",".join(METRICS), [["a"]])[key] > 0.01 for key in ("bleu", "chrf", "parent_f")
    )


@needs_mecab
def test_japanese_is_scored_by_mecabs_words_however_it_is_spaced():
    spaced = [{"text": "金閣 寺 は 京都 に あり ます 。"}]
    expected = nlgtool.evaluate({"s": ["金閣 寺 は 奈良 に あり ます 。"]}, spaced)[0].scores
    assert nlgtool.evaluate({"s": ["金閣寺は奈良にあります。"]}, spaced, lang="ja")[0].scores == expected
    with pytest.raises(nlgtool.UserError, match="--lang ja"):
        nlgtool.evaluate({"s": ["金閣寺は奈良にあります。"]}, spaced)


def test_a_metric_that_cannot_run_is_an_error():
    with pytest.raises(nlgtool.UserError, match="PARENT needs records with values"):
        score(["a"], [["a"]], "parent")
    with pytest.raises(nlgtool.UserError, match="Did you mean 'bleu'"):
        score(["a"], [["a"]], "blue")


def test_vowel_signs_belong_to_their_words():
    scores = nlgtool.evaluate({"s": ["किला"]}, [{"a": "b", "text": "काली"}], metrics=["rouge_l"])[0].scores
    assert scores["rouge_l"] == 0
