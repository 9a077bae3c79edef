import json
import math

import pytest
import sacrebleu
from conftest import needs_mecab
from hypothesis import given
from hypothesis import strategies as st

import nlgtool
from data_recipes.e2e.slot_error import SlotScorer
from data_recipes.rnnlg import protocol
from data_recipes.rnnlg import slot_error as rnnlg
from nlgtool import Fact, Record
from nlgtool.data.readers.table import parse_meaning_representation
from nlgtool.metrics import METRICS
from nlgtool.metrics.tokenizers import caption_tokens, tokens_13a


def score(texts, references, metric, tables=None):
    tables = tables or [[]] * len(texts)
    records = [
        Record(id, tuple(Fact("key", value) for value in values), references=tuple(texts))
        for id, (texts, values) in enumerate(zip(references, tables, strict=True))
    ]
    return nlgtool.evaluate({"system": texts}, records, metrics=metric.split(","))[0].scores


def lines(path):
    rows = path.read_text("utf-8").split("\n")[:-1]
    return list(map(json.loads, rows)) if path.suffix == ".jsonl" else rows


def test_tokenisers():
    assert " ".join(tokens_13a("É costs £20-25, or 1,000.50.")) == "É costs £20 - 25 , or 1,000.50 ."
    assert (
        " ".join(caption_tokens("It can't (really) cost £20-25."))
        == "it ca n't -lrb- really -rrb- cost # 20-25"
    )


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


@pytest.mark.parametrize(
    "case", ["e2e-test-tgen", "e2e-test-tuda", "edge-ngram", "edge-smoothing", "ja-gsd-segmented"]
)
def test_official_scores(shared, case):
    folder = shared / "golden" / case
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    expected = expected["scores"] | expected.get("scores_whitespace_tokens", {})
    scores = score(lines(folder / "hyps.txt"), lines(folder / "refs.jsonl"), "bleu,nist,rouge_l,cider")
    assert list(scores.values()) == pytest.approx(
        [100 * expected["BLEU"], expected["NIST"], 100 * expected["ROUGE_L"], expected["CIDEr"]], abs=1e-6
    )


@pytest.mark.parametrize("case", ["parent-e2e-multiref", "parent-wikibio-perturbed"])
def test_official_parent(shared, case):
    folder = shared / "golden" / case
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["scores"]
    tables = [[" ".join(value) for _, value in table] for table in lines(folder / "tables.jsonl")]
    scores = score(lines(folder / "hyps.txt"), lines(folder / "refs.jsonl"), "parent,parent_auto", tables)
    parts = [
        expected[f"google_lambda_{mode}"][part]
        for mode in ("0.5", "auto")
        for part in ("precision", "recall", "f1")
    ]
    assert list(scores.values()) == pytest.approx([100 * part for part in parts], abs=1e-4)


def test_official_e2e_slot_error(shared):
    folder = shared / "golden" / "e2e-test-tgen"
    records = [Record(0, tuple(parse_meaning_representation(mr)[1])) for mr in lines(folder / "mrs.txt")]
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["slot_error"]["semerr"]
    assert SlotScorer(records).rate(records, lines(folder / "hyps.txt")) == pytest.approx(100 * expected)


@pytest.mark.parametrize("case", ["rnnlg-hotel-hdc", "rnnlg-restaurant-knn"])
def test_official_rnnlg_protocol(shared, case, tmp_path):
    folder = shared / "golden" / case
    pairs = [
        (mr, text)
        for mr, texts in zip(lines(folder / "mrs.txt"), lines(folder / "hyps.jsonl"), strict=True)
        for text in texts
    ]
    (tmp_path / "acts.json").write_text(json.dumps([[mr] for mr, _ in pairs]))
    rate = rnnlg.rate(list(nlgtool.read_records(tmp_path / "acts.json")), [text for _, text in pairs])
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["scores"]
    references = lines(folder / "refs.jsonl")
    assert rate == pytest.approx(100 * expected["ERR"])
    assert protocol.bleu(lines(folder / "hyps.jsonl"), references) == pytest.approx(
        expected["BLEU"], abs=1e-6
    )
    rewrites = protocol.read_rewrites(shared / "data/rnnlg/resource/mapping.pair")
    domain = case.split("-")[1]
    built = protocol.references(
        protocol.read_rows(shared / "data/rnnlg" / domain / "test.json"), rewrites, domain
    )
    assert list(map(sorted, built)) == list(map(sorted, references))
