import json

import pytest
from scoring import golden_lines

import nlgtool
from data_recipes.e2e.slot_error import SlotScorer
from data_recipes.rnnlg import protocol
from data_recipes.rnnlg import slot_error as rnnlg
from nlgtool import Record
from nlgtool.data.readers.table import parse_meaning_representation


def test_official_e2e_slot_error(shared):
    folder = shared / "golden" / "e2e-test-tgen"
    records = [
        Record(0, tuple(parse_meaning_representation(mr)[1])) for mr in golden_lines(folder / "mrs.txt")
    ]
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["slot_error"]["semerr"]
    assert SlotScorer(records).rate(records, golden_lines(folder / "hyps.txt")) == pytest.approx(
        100 * expected
    )


@pytest.mark.parametrize("case", ["rnnlg-hotel-hdc", "rnnlg-restaurant-knn"])
def test_official_rnnlg_protocol(shared, case, tmp_path):
    folder = shared / "golden" / case
    pairs = [
        (mr, text)
        for mr, texts in zip(
            golden_lines(folder / "mrs.txt"), golden_lines(folder / "hyps.jsonl"), strict=True
        )
        for text in texts
    ]
    (tmp_path / "acts.json").write_text(json.dumps([[mr] for mr, _ in pairs]))
    rate = rnnlg.rate(list(nlgtool.read_records(tmp_path / "acts.json")), [text for _, text in pairs])
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["scores"]
    references = golden_lines(folder / "refs.jsonl")
    assert rate == pytest.approx(100 * expected["ERR"])
    assert protocol.bleu(golden_lines(folder / "hyps.jsonl"), references) == pytest.approx(
        expected["BLEU"], abs=1e-6
    )
    rewrites = protocol.read_rewrites(shared / "data/rnnlg/resource/mapping.pair")
    domain = case.split("-")[1]
    built = protocol.references(
        protocol.read_rows(shared / "data/rnnlg" / domain / "test.json"), rewrites, domain
    )
    assert list(map(sorted, built)) == list(map(sorted, references))
