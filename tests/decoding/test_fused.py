"""The compiled search against its plain twin."""

import msgspec
import pytest
from tiny_models import FP32, train

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding import permits
from nlgtool.models.folder import StoredModel


def scored(outputs):
    return {(output.id, one.text): one.score for output in outputs for one in output.candidates}


@pytest.fixture(scope="module", params=["confident", "pointer"])
def barely_trained(request, small_data, tmp_path_factory):
    """It reads and copies every value's own words, and is unsure enough to try all sorts of tokens."""
    out = tmp_path_factory.mktemp("fused") / "model"
    train(
        small_data, out, decoder=request.param, max_steps=25, placeholders=False, max_length=6, validations=1
    )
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


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_in_bf16_or_int8_it_scores_nearly_as_in_fp32(model, generator, precision):
    rounded = nlgtool.load(model, hardware=nlgtool.Hardware(device="cpu", precision=precision))
    records = lodgings(20, seed=9)
    if not (rounded.runtime.bf16 or rounded.runtime.int8):
        pytest.skip("this processor has neither")
    rounded.compile()
    best = [[o.candidates[0].score for o in one.generate(records, n_best=2)] for one in (rounded, generator)]
    assert best[0] == pytest.approx(best[1], abs=0.2)
