import json

import pytest
from tiny_models import FP32, generate, train

import nlgtool
from nlgtool import ReadOptions, UserError
from nlgtool.data.synthetic import lodgings


@pytest.mark.parametrize("first", [0, 1])
def test_shards_share_out_the_records_and_keep_their_ids(model, generator, tmp_path, first):
    records = [dict(fact[:2] for fact in record.facts) for record in lodgings(7, seed=5)]
    for number in range(first, first + 3):
        generate(model, records, tmp_path / f"{number}.jsonl", shard=f"{number}/3")
    lines = (json.loads(line) for path in tmp_path.iterdir() for line in path.read_text("utf-8").splitlines())
    assert sorted((line["id"], line["text"]) for line in lines) == [
        (o.id, o.text) for o in generator.generate(records)
    ]
    with pytest.raises(UserError, match="--shard takes I/N"):
        generate(model, records, tmp_path / "x.jsonl", shard="4/3")


def test_a_broken_run_goes_on_and_redoes_what_is_torn_or_changed(model, tmp_path):
    records, notes = lodgings(12, seed=5), []

    def failing():
        yield from records[:9]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate(model, failing(), tmp_path / "out.jsonl", batch_size=2)
    journal = tmp_path / "out.jsonl.partial/outputs"
    journal.write_bytes(journal.read_bytes()[:-5])
    with pytest.raises(UserError, match="cannot resume"):
        generate(model, records, tmp_path / "out.jsonl", batch_size=2, beam=2, resume=True)
    records[6], observer = nlgtool.Record(7, records[0].facts), nlgtool.Observer()
    observer.note = notes.append
    assert generate(model, records, tmp_path / "out.jsonl", batch_size=2, observer=observer).records == 12
    generate(model, records, tmp_path / "whole.jsonl", batch_size=2)
    assert notes == ["Going on after the 6 texts of an earlier run."]
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.jsonl", "whole.jsonl"]


def test_columns_chosen_at_training_time_may_be_absent_later(tmp_path):
    rows = [
        {"SKU": f"s{r.id}", "cost": r.id, "text": r.references[0], **{f.key: f.value for f in r.facts}}
        for r in lodgings(40, seed=1)
    ]
    read = ReadOptions(id_column="SKU", drop_columns=("cost",))
    nlgtool.preprocess(rows, out=tmp_path / "data", read=read)
    train(tmp_path / "data", tmp_path / "model", max_steps=1, max_length=3)
    generator, row = nlgtool.load(tmp_path / "model", hardware=FP32), {"id": "r1", "name": "Or"}
    (tmp_path / "new.csv").write_text("id,name\nr1,Or\n")
    assert [generator.generate(given)[0].id for given in ([row], tmp_path / "new.csv")] == ["r1", "r1"]
    assert [token.text for token in generator.trace([row], ["Or is"])[0]] == ["Or", "is"]


def test_a_failed_generation_leaves_the_old_output(model, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"name": "A"}\n{"name": "B"}\nbroken\n')
    (tmp_path / "out.jsonl").write_text("old")
    with pytest.raises(UserError, match="line 3"):
        nlgtool.generate(model, tmp_path / "in.jsonl", tmp_path / "out.jsonl", overwrite=True, batch_size=1)
    assert (tmp_path / "out.jsonl").read_text() == "old"
