"""Ordinary tables, from cell to text. The expected texts never come from the audit."""

import random

import pytest
from made_up import MadeUp, word
from tiny_models import assert_exact, trained

import nlgtool


@pytest.mark.parametrize("seed", range(3))
def test_a_made_up_table_gets_exact_texts(seed, tmp_path):
    table = MadeUp(seed)
    generator, _ = trained(table.rows(200), tmp_path, steps=130)
    assert_exact(generator, table.rows(50, longest_list=9))
    (long,) = generator.generate([table.row(1) | {"items": (items := [f"part{n}" for n in range(900)])}])
    assert all(item in long.text for item in items) and not long.flagged


def vote(rng):
    ayes, noes = rng.sample(range(20, 200), 2)
    motion, outcome = word(rng, 3).title(), "carried" if ayes > noes else "lost"
    text = (
        f"Motion {motion} was {outcome} by {abs(ayes - noes)} votes, {max(ayes, noes)} to {min(ayes, noes)}."
    )
    return {"motion": motion, "ayes": ayes, "noes": noes, "text": text}


def test_order_and_difference_are_worked_out_and_a_tie_is_flagged(tmp_path):
    rng = random.Random(0)
    generator, summary = trained([vote(rng) for _ in range(200)], tmp_path)
    assert summary.derived == ["ayes minus noes", "ayes vs noes"]
    assert_exact(generator, [vote(rng) for _ in range(40)])
    (tie,) = generator.generate({"motion": "Even", "ayes": 50, "noes": 50})
    assert tie.flagged


def member(rng, surnames):
    first, last, role = word(rng).title(), rng.choice(surnames), rng.choice(["alto", "tenor", "bass"])
    article, year = "an" if role == "alto" else "a", rng.randint(1990, 2020)
    text = f"{first} {last} is {article} {role}. {last} joined in {year}."
    return {"name": f"{first} {last}", "voice": role, "year": year, "text": text}


@pytest.fixture(scope="module")
def choir(tmp_path_factory):
    """A third of the texts also name a teacher, for whom there is no column."""
    rng, notes, observer = random.Random(0), [], nlgtool.Observer()
    surnames, teachers = ([word(rng, 4).title() for _ in range(count)] for count in (50, 4))
    rows, observer.note = [member(rng, surnames) for _ in range(200)], notes.append
    for row in rows[::3]:
        teacher = rng.choice(teachers)
        added = rng.choice([f", taught by {teacher}.", f". {teacher} praised the audition."])
        row["text"] = row["text"][:-1] + added
    folder = tmp_path_factory.mktemp("choir")
    return *trained(rows, folder, observer=observer), folder, [*surnames, *teachers], notes


def test_what_no_column_holds_is_neither_written_nor_stored(choir):
    generator, summary, folder, names, _ = choir
    rng = random.Random(1)
    assert_exact(generator, [member(rng, ["Okonkwo", "Lindqvist"]) for _ in range(20)])
    stored = b"".join(path.read_bytes() for path in (folder / "model").iterdir()).lower()
    assert [name for name in names if name.lower().encode() in stored] == []
    assert 0.8 < summary.survey.accounted < 0.97
    assert any("praised the audition" in stretch for stretch in summary.survey.left_out)


def test_training_ends_with_a_verdict(choir):
    verdict = choir[-1][-1]
    assert verdict.startswith("20 of 20 texts for held-out records are verified") and "Next:" in verdict
    assert verdict.count("joined in") == 3


@pytest.mark.parametrize("absent", ["", "N/A", "#N/A", "NULL", "-"])
def test_a_record_without_a_usual_field_gets_a_sound_text(choir, absent):
    row = {"name": "Ada Quill", "voice": "alto", "year": absent, "text": "Ada Quill is an alto."}
    assert_exact(choir[0], [row])


def test_a_value_unlike_those_in_training_is_flagged(choir):
    (output,) = choir[0].generate({"name": "Ada Quill", "voice": "alto", "year": "next spring"})
    assert [one.kind for one in output.findings] == ["unverified"] and output.confidence < 0.5


def test_support_marks_only_the_false_words(choir):
    row = {"name": "Ada Quill", "voice": "alto", "year": 2001}
    (tokens,) = choir[0].trace([row], ["Ada Quill is an alto. Brandt joined in 2002."])
    assert [token.text for token in tokens if token.support < 1] == ["Brandt", "2002"]


def test_a_phrase_can_be_allowed_and_texts_that_no_column_explains_are_refused(tmp_path):
    rng = random.Random(0)
    rows = [member(rng, [word(rng, 4).title()]) for _ in range(90)]
    for row in rows[::2]:
        row["text"] += " Bookings are open."
    shares = [
        nlgtool.preprocess(rows, out=tmp_path / str(len(allow)), allow=allow).survey.accounted
        for allow in ([], ["Bookings are open"])
    ]
    assert shares[0] < shares[1] == 1
    with pytest.raises(nlgtool.UserError, match="too little to learn from"):
        nlgtool.preprocess([row | {"text": f"{word(rng)} {word(rng)}."} for row in rows], out=tmp_path / "d")
