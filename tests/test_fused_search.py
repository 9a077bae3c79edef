"""The compiled search against its plain twin, and the work that a search is spared."""

import subprocess
import sys

import msgspec
import numpy as np
import pytest
from conftest import FP32, train

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding import permits
from nlgtool.decoding.searcher import Searcher
from nlgtool.encoding.arrays import Pairs, Ragged
from nlgtool.encoding.rare_tokens import rare_tokens
from nlgtool.models.folder import StoredModel
from nlgtool.text.vocabulary import SPECIALS, Vocabulary


def scored(outputs):
    return {(output.id, one.text): one.score for output in outputs for one in output.candidates}


@pytest.fixture(scope="module", params=["confident", "pointer"])
def barely_trained(request, data, tmp_path_factory):
    """It reads and copies every value's own words, and is unsure enough to try all sorts of tokens."""
    out = tmp_path_factory.mktemp("fused") / "model"
    train(data, out, decoder=request.param, max_steps=25, placeholders=False, max_length=6, validations=1)
    stored = StoredModel.load(out)
    if stored.network.kappa is not None:
        stored.network.kappa.data.fill_(0.7)
    stored.save(out)
    return out


@pytest.mark.parametrize("commonest", [3, 1024])
@pytest.mark.parametrize("options", [{}, {"grounding": False, "beam": 3, "min_length": 5}])
def test_the_compiled_search_finds_what_the_plain_one_does(barely_trained, monkeypatch, commonest, options):
    monkeypatch.setattr(permits, "COMMONEST", commonest)
    generator, records = nlgtool.load(barely_trained, hardware=FP32), lodgings(6, seed=9)
    records[1] = msgspec.structs.replace(records[1], facts=records[1].facts[:1])
    plain = generator.generate(records, n_best=2, **options)
    generator.compile()
    assert generator.writer.searcher.uses_compiled_code
    fused = generator.generate(records, n_best=2, **options)
    assert scored(fused) == pytest.approx(scored(plain), abs=1e-3)
    assert [output.findings for output in fused] == [output.findings for output in plain]


def test_in_bf16_it_scores_nearly_as_in_fp32(model, generator):
    rounded, records = nlgtool.load(model, hardware=nlgtool.Hardware(device="cpu")), lodgings(20, seed=9)
    if not rounded.runtime.bf16:
        pytest.skip("this processor has no bf16")
    rounded.compile()
    best = [[o.candidates[0].score for o in one.generate(records, n_best=2)] for one in (rounded, generator)]
    assert best[0] == pytest.approx(best[1], abs=0.2)


def test_records_that_look_alike_are_searched_once_and_keep_their_own_values(generator, monkeypatch):
    searched, search = [], Searcher._search
    monkeypatch.setattr(Searcher, "_search", lambda *given: searched.extend(given[1]) or search(*given))
    rows = [{"name": f"Zed {n}", "kind": "inn", "town": f"Q{'u' * n}x"} for n in range(1, 8)]
    texts = [output.text for output in generator.generate(rows, batch_size=3)]
    assert texts == [f"{row['name']} is an inn in {row['town']}." for row in rows]
    assert len(searched) == 1


def test_a_word_is_rare_only_if_no_kind_of_record_calls_for_it():
    vocabulary = Vocabulary((*SPECIALS, "< name>", "< moons>", "is", "orbits", "quaint"))
    name, moons, usual, orbits, quaint = np.arange(len(SPECIALS), len(vocabulary)).tolist()
    sources = [[name]] * 998 + [[name, moons]] * 2
    targets = [[usual]] * 996 + [[usual, quaint, quaint, quaint]] * 2 + [[orbits, len(vocabulary) + 1]] * 2
    assert rare_tokens(Pairs(Ragged.of_column(sources), Ragged.of_column(targets)), vocabulary) == (quaint,)


def test_a_single_record_never_loads_the_compiler(model):
    script = (
        "import sys, nlgtool; nlgtool.load(sys.argv[1]).generate([{'name': 'Zed', 'kind': 'inn'}]);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, model], check=True)
