import json

import pytest
from scoring import golden_lines, score


@pytest.mark.parametrize(
    "case", ["e2e-test-tgen", "e2e-test-tuda", "edge-ngram", "edge-smoothing", "ja-gsd-segmented"]
)
def test_official_scores(shared, case):
    folder = shared / "golden" / case
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    expected = expected["scores"] | expected.get("scores_whitespace_tokens", {})
    scores = score(
        golden_lines(folder / "hyps.txt"), golden_lines(folder / "refs.jsonl"), "bleu,nist,rouge_l,cider"
    )
    assert list(scores.values()) == pytest.approx(
        [100 * expected["BLEU"], expected["NIST"], 100 * expected["ROUGE_L"], expected["CIDEr"]], abs=1e-6
    )


@pytest.mark.parametrize("case", ["parent-e2e-multiref", "parent-wikibio-perturbed"])
def test_official_parent(shared, case):
    folder = shared / "golden" / case
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["scores"]
    tables = [[" ".join(value) for _, value in table] for table in golden_lines(folder / "tables.jsonl")]
    scores = score(
        golden_lines(folder / "hyps.txt"), golden_lines(folder / "refs.jsonl"), "parent,parent_auto", tables
    )
    parts = [
        expected[f"google_lambda_{mode}"][part]
        for mode in ("0.5", "auto")
        for part in ("precision", "recall", "f1")
    ]
    assert list(scores.values()) == pytest.approx([100 * part for part in parts], abs=1e-4)
