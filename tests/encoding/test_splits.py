import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.encoding import splits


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


def test_workers_prepare_the_same_folder_as_one_process(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "_CHUNK_RECORDS", 40)
    monkeypatch.setattr(splits.Split, "is_large", True)
    records, read = lodgings(150, seed=1, noise=0.2), nlgtool.ReadOptions(drop_columns=("town",))
    folders = []
    for threads in (1, 2):
        nlgtool.preprocess(records, out=(out := tmp_path / str(threads)), read=read, threads=threads)
        folders.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert folders[0] == folders[1]
