import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from verdicts import OPENING, lodging_record, verdict

import nlgtool
from nlgtool import Fact, Record
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.workflows.inputs import records_from


@pytest.mark.parametrize(
    ("fields", "rest", "missing", "unsupported"),
    [
        ({"pets": "yes"}, "It takes pets.", [], []),
        ({"pets": "yes"}, "It is pet-friendly.", [], []),
        ({"pets": "no"}, "It is not pet-friendly.", [], []),
        ({"pets": "no"}, "It takes pets.", ["pets"], ["pets"]),
        ({"pets": "yes"}, "It does not take pets.", ["pets"], ["pets"]),
        ({"view": "lake"}, "", ["view"], []),
        ({"view": "lake"}, "It looks out on the old town.", ["view"], ["old town"]),
        ({"view": "Great Salt Flats"}, "It looks out on the great salt flats.", [], []),
        ({"rooms": "1200"}, "It has 1,200 rooms.", [], []),
        ({"rooms": "12"}, "It has 120 rooms.", ["rooms"], ["120"]),
        ({}, "It is run by Wendy Quox.", [], ["Wendy Quox"]),
    ],
)
def test_verdicts(lexicon, fields, rest, missing, unsupported):
    found = verdict(CompiledLexicon(lexicon), lodging_record(**fields), f"{OPENING} {rest}")
    assert found.missing == missing
    assert len(found.unsupported) == len(unsupported)
    assert all(expected in span for span, expected in zip(found.unsupported, unsupported, strict=True))


def test_part_of_a_name_states_no_other_field(lexicon):
    text = "Lake Hotel is an inn in Corlun."
    assert verdict(CompiledLexicon(lexicon), lodging_record(name="Lake Hotel", view="lake"), text) == (
        ["view"],
        [],
    )


def test_every_item_of_a_list_must_be_stated_and_one_name_can_fill_two_fields():
    compiled = CompiledLexicon(
        Lexicon(fields={name: Field(required=True) for name in ("serves", "name", "title")})
    )
    record = Record(
        1, (Fact("name", "Ann"), Fact("title", "Ann"), Fact("serves", "tea"), Fact("serves", "cake"))
    )
    assert verdict(compiled, record, "Ann serves cake and tea.") == ([], [])
    assert verdict(compiled, record, "Ann serves tea.") == (["serves"], [])


@pytest.mark.parametrize(
    ("rest", "kind", "span"),
    [
        ("It looks out on the lake and has a view of the lake.", "repeated", "lake"),
        ("It looks out on the lake", "garbled", ""),
        ("It looks out on the (lake.", "garbled", "("),
        ("It looks out on the lovely lake.", "unaccounted", "lovely"),
    ],
)
def test_a_finding_has_its_kind_and_place(lexicon, rest, kind, span):
    text = f"{OPENING} {rest}"
    (finding,) = [
        one
        for one in findings_in(
            align(index_record(lodging_record(view="lake"), CompiledLexicon(lexicon)), text)
        )
        if one.kind != "unverified"
    ]
    assert (finding.kind, text[finding.start : finding.end]) == (kind, span)


@given(st.text(), st.text(min_size=1))
def test_any_text_can_be_audited(lexicon, text, value):
    assert all(
        span in text
        for span in verdict(CompiledLexicon(lexicon), lodging_record(view=value), text).unsupported
    )


def roasts(count):
    rng, origins = random.Random(0), ["Kenya", "Colombia", "Bolivia", "Rwanda", "Cuba"]
    for number in range(count):
        origin, name = rng.choice(origins), f"{rng.choice('BCDFG')}el{'aeiou'[number % 5]}x{number}"
        opening = rng.choice([f"comes from {origin}", f"is our {origin}n coffee"])
        row = {"name": name, "origin": origin, "text": f"{name} {opening}."}
        if number % 10:
            row["farm"] = f"Fin{rng.choice('aeiou')}{'ndrst'[number % 5] * 2}o{number}"
            row["text"] += f" It was picked at {row['farm']}."
        yield row


@pytest.mark.parametrize(
    ("origin", "text", "kinds"),
    [
        ("Kenya", "Zed is our Kenyan coffee.", []),
        ("Kenya", "Zed comes from Kenya. It was picked at.", ["unverified"]),
        ("Kenya", "Zed comes from Kenya. It was our coffee.", ["unverified"]),
        ("China", "Zed comes from China.", []),
        ("China", "Zed is our Chinan coffee.", ["unsure"]),
    ],
)
def test_a_phrase_without_its_value_and_a_guessed_ending_are_findings(origin, text, kinds):
    compiled = CompiledLexicon(learn_lexicon(list(records_from(roasts(120), nlgtool.ReadOptions()))))
    indexed = index_record(Record(1, (Fact("name", "Zed"), Fact("origin", origin))), compiled)
    assert [finding.kind for finding in findings_in(align(indexed, text))] == kinds
