import msgspec
from verdicts import verdict

from nlgtool.data.synthetic import lodgings
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.recombine import recombined


def test_recombined_pairs_are_new_and_faultless():
    records = lodgings(100, seed=1, noise=0.2)
    compiled = CompiledLexicon(learn_lexicon(lodgings(400, seed=2)))
    invented = list(recombined(records, compiled, 200))
    assert len({record.references for record in invented} - {record.references for record in records}) > 150
    assert not any(any(verdict(compiled, record, record.references[0])) for record in invented)
    backwards = [msgspec.structs.replace(record, facts=record.facts[::-1]) for record in records]
    assert {record.facts[-1].key for record in recombined(backwards, compiled, 50)} == {"name"}
