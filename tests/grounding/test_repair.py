import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st
from verdicts import OPENING, lodging_record

import nlgtool
from nlgtool import Fact, Record
from nlgtool.data.synthetic import lodgings
from nlgtool.grounding.alignment import align_all
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.repair import Repairer


def training_pairs(records, lexicon):
    repairer = Repairer(records, lexicon)
    pairs = [(record, text) for record in records for text in record.references]
    return list(map(repairer.repaired, align_all(pairs, repairer.compiled)))


def test_repair_makes_the_record_match_its_text(lexicon):
    noisy = lodging_record(f"{OPENING} It looks out on the harbour.", view="lake", pets="no")
    *_, pair = training_pairs([*lodgings(200, seed=1), noisy], lexicon)
    assert (
        pair.reading.indexed.record.facts == lodging_record(view="harbour").facts
        and not pair.reading.unsupported
    )
    assert [(change.action, change.field, change.value) for change in pair.repair.changes] == [
        ("drop field", "view", "lake"),
        ("drop field", "pets", "no"),
        ("add field", "view", "harbour"),
    ]


def test_repair_cuts_a_whole_clause_where_no_text_does_without_the_field(lexicon):
    corpus = [record for record in lodgings(600, seed=1) if any(fact.key == "view" for fact in record.facts)]
    noisy = lodging_record(f"{OPENING} It looks out on the lake and costs €9 a night.", price="€9")
    *_, pair = training_pairs([*corpus, noisy], lexicon)
    assert (pair.reading.indexed.record, pair.reading.text) == (noisy, f"{OPENING} It costs €9 a night.")


def test_without_repair_pairs_are_untouched(tmp_path):
    summary = nlgtool.preprocess(lodgings(100, seed=4, noise=0.5), out=tmp_path / "data", repair=False)
    assert summary.repaired == 0 and summary.splits["train"].texts == 90


def test_the_data_folder_keeps_the_users_records_and_lists_the_repairs(data):
    assert list(nlgtool.read_records(data, nlgtool.ReadOptions(split="train"))) == lodgings(
        800, seed=1, noise=0.2
    )
    repairs = [json.loads(line) for line in (data / "repairs.jsonl").read_text("utf-8").splitlines()]
    assert 100 < len(repairs) < 220 and all(
        change["why"] for repair in repairs for change in repair["changes"]
    )


@given(
    st.lists(
        st.tuples(*[st.text("ab1 .(京", min_size=1, max_size=8).filter(str.strip)] * 2),
        min_size=1,
        max_size=12,
    )
)
def test_any_corpus_can_be_learned_and_repaired(rows):
    records = [
        Record(id, (Fact("key", value.strip()),), references=(text,))
        for id, (value, text) in enumerate(rows * 3)
    ]
    lexicon = learn_lexicon(records)
    assert msgspec.json.decode(msgspec.json.encode(lexicon), type=Lexicon) == lexicon
    assert len(list(training_pairs(records, lexicon))) == len(records)
