import json

from command_line import run


def test_the_demo_shows_records_beside_faithful_texts(tmp_path):
    shown = run("demo", "--out", tmp_path / "demo", COLUMNS="200").stdout
    outputs = [json.loads(line) for line in (tmp_path / "demo/outputs.jsonl").read_text("utf-8").splitlines()]
    assert not any(output["missing"] or output["unsupported"] for output in outputs)
    assert outputs[0]["text"][:20] in shown and "bleu" in shown
