import nlgtool


def test_held_out_records_share_no_input_with_training(tmp_path):
    nlgtool.preprocess(
        [{"name": f"n{number % 20}", "text": f"It is n{number % 20}."} for number in range(60)],
        out=tmp_path / "d",
    )
    kept, held = (
        {r.facts for r in nlgtool.read_records(tmp_path / "d", nlgtool.ReadOptions(split=s))}
        for s in ("train", "valid")
    )
    assert (len(kept), len(held), kept & held) == (18, 2, set())
