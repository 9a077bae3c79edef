"""What belongs to a dropped column, or to one person, stays out of the model."""

import random

import pytest
from made_up import word
from tiny_models import FP32, train

import nlgtool

AILMENTS = ["gout", "mumps", "tinnitus", "vertigo", "eczema", "shingles", "sciatica", "anaemia"]


def visits():
    rng = random.Random(0)
    people = [
        {"name": f"{word(rng, 3).title()} {word(rng, 4).title()}", "card": f"K{n}", "ailment": ailment}
        | {"phone": f"0113-49{n}77", "born": f"19{60 + n}-03-1{n}"}
        for n, ailment in enumerate(AILMENTS)
    ]
    for _ in range(160):
        row = rng.choice(people) | {"ward": rng.choice(["Ash", "Elm", "Oak"]), "nights": rng.randint(20, 50)}
        born, surname = f"{row['born'][-2:]} March {row['born'][:4]}", row["name"].split()[1]
        stay = f"{row['name']} spent {row['nights']} nights in {row['ward']} with {row['ailment']}."
        yield row | {"text": f"{stay} Ring {surname}, born {born}, on {row['phone']}."}


@pytest.mark.parametrize("dropped", [(), ("name", "ailment", "phone", "born")])
def test_peoples_details_are_neither_stored_nor_written(tmp_path, dropped):
    rows = list(visits())
    nlgtool.preprocess(rows, out=tmp_path / "data", read=nlgtool.ReadOptions(drop_columns=dropped))
    train(tmp_path / "data", tmp_path / "model", max_steps=60, validations=1)
    outputs = nlgtool.load(tmp_path / "model", hardware=FP32).generate(
        {"card": "K1", "ward": "Elm", "nights": 3}
    )
    paths = tmp_path.glob("*/*.json*" if dropped else "model/*.json*")
    stored = " ".join([*(path.read_text("utf-8") for path in paths), outputs[0].text]).lower()
    secrets = {part for row in rows for part in (*row["name"].split(), row["ailment"], row["phone"][5:])}
    assert [
        one for one in secrets if f"{one.lower()}" in stored.replace(".", " . ") and not one.isdigit()
    ] == []
    assert not any(f'"{row["phone"][5:]}' in stored or row["phone"] in stored for row in rows)
    assert not dropped or "march" not in stored
