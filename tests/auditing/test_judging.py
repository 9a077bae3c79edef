"""The judge's stage, with a stand-in that compares words."""

import pytest
import torch
from conftest import FP32
from msgspec.structs import replace

import nlgtool
from nlgtool.auditing.checker import Checker
from nlgtool.auditing.judge import Judge
from nlgtool.auditing.judging.hearing import Answer
from nlgtool.auditing.table import Table
from nlgtool.data.record import make_record
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.phrasebook.learn import learn_phrasebook

CUP = make_record(1, [("name", "Dell Cup", ""), ("colour", "green", "")])


class WordJudge:
    """A hypothesis follows if the premise has all its longer words, and is false if it adds "never"."""

    def knows(self, language):
        return language == "en"

    def ask(self, questions):
        def answer(premise, hypothesis):
            new = {
                word
                for word in hypothesis.lower().strip(".").split()
                if word[3:] and word not in premise.lower()
            }
            return Answer(float(not new), float(new == {"never"}), len(premise + hypothesis) < 1000)

        return {pair: answer(*pair) for pair in questions}


def judged(record, *texts):
    return Checker(None, [], WordJudge(), None).check([(record, text) for text in texts])


def test_an_invention_is_placed_and_the_rest_left():
    results = judged(
        CUP,
        "The Dell Cup is green. Let me know if you need more!",
        "The Dell Cup is green and unbreakable.",
        "The Dell Cup is green. Chefs adore it.",
    )
    assert [result.unsupported for result in results] == [[], ["unbreakable"], ["Chefs adore it."]]


def test_the_end_of_a_long_cell_is_read():
    notes = (
        " ".join(f"Shelf {number} was dusted today." for number in range(300)) + " The boiler was serviced."
    )
    right, wrong = judged(
        make_record(1, [("notes", notes, "")]), "The boiler was serviced.", "The boiler was never serviced."
    )
    assert not right.flagged and [(one.kind, one.field) for one in wrong.findings] == [
        ("contradicted", "notes")
    ]


def test_what_the_judge_could_not_read_is_a_finding():
    (result,) = judged(CUP, "The Dell Cup is green" + " and green" * 100)
    assert [one.kind for one in result.findings] == ["unsure"]


def test_the_judge_runs_only_for_its_languages():
    english, german = judged(CUP, "The Dell Cup is green.", "Die Tasse ist sehr schön und außerdem grün.")
    assert "judge" in english.checks and "judge" not in german.checks


def test_a_judge_that_cannot_be_had_is_named(tmp_path, checkpoints):
    with pytest.raises(nlgtool.UserError, match="--judge none"):
        nlgtool.audit([{"kind": "flat"}], ["A flat."], judge=tmp_path, hardware=FP32)
    with pytest.raises(nlgtool.UserError, match="labels entailment"):
        nlgtool.audit([{"kind": "flat"}], ["A flat."], judge=checkpoints["bert"], hardware=FP32)


def test_a_model_may_have_two_labels_and_list_its_languages(tmp_path, checkpoints):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    labels = {0: "not_entailment", 1: "entailment"}
    model = AutoModelForSequenceClassification.from_pretrained(checkpoints["bert"], id2label=labels)
    model.classifier.bias.data = torch.tensor([0.0, 20.0])
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(checkpoints["bert"]).save_pretrained(tmp_path)
    (tmp_path / "README.md").write_text("---\nlanguage: [de, es]\n---\n")
    judge = Judge(str(tmp_path), FP32)
    short, long = ("a cup", "a cup"), ("a cup " * 600, "a cup")
    answers = judge.ask([short, long])
    assert answers[short] == (pytest.approx(1), 0, True) and not answers[long].is_whole
    assert judge.knows("de") and not judge.knows("en")


def test_the_files_usual_words_for_a_column_are_no_invention_but_its_usual_claim_is():
    def reasons(frame):
        records = [make_record(at, [("name", f"Mill {at}", ""), ("year", f"190{at}", "")]) for at in range(6)]
        pairs = [(record, frame.format(*(fact.value for fact in record.facts))) for record in records]
        return [
            one.reason
            for one in Checker(None, [], WordJudge(), "en").check(pairs, Table.of(pairs))[0].findings
        ]

    assert reasons("{} opened in {}.") == []
    assert reasons("{} is haunted, in {}.") == ["'haunted' does not follow from the record"]


class CountingJudge(WordJudge):
    def __init__(self):
        self.hypotheses = set()

    def ask(self, questions):
        self.hypotheses.update(hypothesis for _, hypothesis in questions)
        return super().ask(questions)


def test_a_sentence_that_the_phrasebook_verifies_is_not_put_to_the_judge():
    names = ["Alder", "Birch", "Cedar", "Elder", "Hazel", "Larch", "Maple", "Rowan"]
    records = [
        make_record(at, [("name", name, ""), ("height", str(11 + at), "")]) for at, name in enumerate(names)
    ]
    pairs = [(one, "{} towers at {} metres.".format(*(fact.value for fact in one.facts))) for one in records]
    records = [replace(record, references=(text,)) for record, text in pairs]
    lexicon, judge = learn_lexicon(records), CountingJudge()
    checker = Checker(lexicon, [], judge, "en", learn_phrasebook(records, lexicon))
    (result,) = checker.check([(records[0], f"{pairs[0][1]} Owls adore it.")])
    assert judge.hypotheses >= {"Owls adore it."} and pairs[0][1] not in judge.hypotheses
    assert result.unsupported == ["Owls adore it."] and "phrasebook" in result.checks


def test_a_sentence_that_only_retells_free_text_is_not_put_to_the_judge():
    record, judge = (
        make_record(1, [("review", "The soup was cold and the waiter was slow.", "")]),
        CountingJudge(),
    )
    (result,) = Checker(None, [], judge, "en").check([(record, "One customer disliked the soup.")])
    assert not result.flagged and not judge.hypotheses


def test_a_summary_may_not_add_an_example():
    record = make_record(1, [("review", "The soup was cold, but the pie was good.", "")])
    right, wrong = judged(
        record, *(f"It serves dishes including soup and {it}." for it in ("more", "waffles"))
    )
    assert not right.flagged and wrong.unsupported == ["waffles"]
