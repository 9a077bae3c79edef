"""What every model must satisfy. A new model is one more entry in MODELS."""

import msgspec
import numpy as np
import pytest
import torch
from tiny_models import FP32, train

import nlgtool
from nlgtool.config import SearchSettings
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding.proposals import Stepwise, most_likely
from nlgtool.decoding.search import Search
from nlgtool.encoding.examples import encode_examples, example_of
from nlgtool.grounding.alignment import align_all
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.repair import TrainingPair
from nlgtool.models.folder import StoredModel
from nlgtool.presets import DECODERS, PRESETS
from nlgtool.runtime.device import Runtime
from nlgtool.text.vocabulary import END, PAD, START
from nlgtool.training.batches import batch_of
from nlgtool.training.likelihood import objective_for

MODELS = {
    **{name: {"decoder": name} for name in DECODERS["records"]},
    **{name: {"preset": name} for name in PRESETS["records"] if not name.endswith(("threshold", "pairs"))},
    "confident-no-copy": {"copy": False, "encoder": "lstm", "encoder_layers": 2, "layers": 2},
    "confident-cascade": {
        "decoder": "cascade",
        "copy": True,
        "confidence": True,
        "skip": "tokens",
        "gamma": 1e-4,
    },
    "t5": {"decoder": "transformer", "preset": "few-pairs", "recombine": 50},
}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


@pytest.fixture(scope="module", params=MODELS)
def folder(request, tagged_data, checkpoints, tmp_path_factory):
    out, options = tmp_path_factory.mktemp("contract") / "model", MODELS[request.param]
    if "bert" in request.param or options.get("decoder") == "transformer":
        options = options | {"pretrained": checkpoints["t5" if request.param == "t5" else "bert"]}
    if request.param.startswith("yoshino"):
        options = options | {"cell_width": 32, "tag_width": 16}
    train(tagged_data, out, max_steps=12, max_length=8, **options)
    return out


@pytest.fixture(params=DEVICES)
def stored(request, folder):
    model = StoredModel.load(folder)
    model.network.to(request.param)
    if model.network.settings.confidence:
        model.network.kappa.data.fill_(0.7)  # Far from 0, so that a slip in calibration shows.
    return model


def batch_for(stored, rows=range(3)):
    """Records of very different lengths, with words that the model has never seen."""
    records = lodgings(3, seed=9)
    records[1] = msgspec.structs.replace(records[1], facts=records[1].facts[:1], references=("Zqxwv is.",))
    records[2] = msgspec.structs.replace(records[2], facts=records[2].facts * 6)
    lineariser = stored.codec.lineariser
    readings = align_all(
        [(record, record.references[0]) for record in records], CompiledLexicon(stored.lexicon)
    )
    examples = [example_of(TrainingPair(r), lineariser, lineariser.source(r.indexed)) for r in readings]
    return batch_of(encode_examples(examples, stored.codec), np.array(rows), stored.network.bias.device)


@torch.no_grad()
def test_stepping_equals_a_full_pass_and_distributions_sum_to_one(stored):
    network, (source, targets, *_) = stored.network, batch_for(stored)
    if not network.settings.copy:
        targets = targets.clamp_max(network.vocabulary_size - 1)
    scores = network.score(source, targets)
    state = network.start(source)
    previous = torch.full_like(targets[:, :1], START)
    for position, target in enumerate(targets.split(1, 1)):
        log_probs, state = network.step(previous, state)
        torch.testing.assert_close(log_probs.exp().sum(-1), torch.ones_like(log_probs[..., 0]))
        torch.testing.assert_close(
            log_probs[:, 0].gather(1, target)[:, 0], scores.calibrated[:, position], atol=1e-4, rtol=1e-4
        )
        previous = target


@torch.no_grad()
def test_training_scores_equal_the_whole_distribution_before_calibration(stored):
    if stored.network.settings.confidence:
        stored.network.kappa.zero_()
    source, targets, *_ = batch_for(stored)
    scores = stored.network.score(source, targets)
    torch.testing.assert_close(scores.log_prob, scores.calibrated, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_batch_equals_its_records_alone(stored):
    together = stored.network.score(*batch_for(stored)[:2])
    for row in range(3):
        alone = stored.network.score(*batch_for(stored, [row])[:2])
        for part in ("calibrated", "log_confidence"):
            single = getattr(alone, part)[0]
            torch.testing.assert_close(
                getattr(together, part)[row, : len(single)], single, atol=1e-4, rtol=1e-4
            )


@pytest.mark.parametrize("bf16", [False, True])
def test_every_weight_gets_a_finite_gradient(stored, bf16):
    objective = objective_for(stored.network, stored.manifest.settings.training).train()
    runtime = Runtime(stored.network.bias.device, bf16, automatic=False, threads=1)
    with runtime.active():
        with runtime.autocast():
            loss = objective(batch_for(stored), 1.0).loss
        loss.backward()
    for name, weight in stored.network.named_parameters():
        # A softmax ignores the bias of its keys, and no record here has a piece without a placeholder.
        is_idle = name.endswith(("key.bias", "own_bias"))
        assert weight.grad.isfinite().all() and (weight.grad.any() or is_idle), name


@pytest.mark.parametrize("bias", [-200.0, 200.0])
def test_a_saturated_copy_gate_leaves_the_loss_finite(stored, bias):
    settings = stored.manifest.settings.model
    if settings.architecture != "recurrent" or not settings.copy:
        pytest.skip("this model has no copy gate")
    stored.network.gate.bias.data.fill_(bias)
    loss = (
        objective_for(stored.network, stored.manifest.settings.training).train()(batch_for(stored), 1.0).loss
    )
    loss.backward()
    assert loss.isfinite() and all(weight.grad.isfinite().all() for weight in stored.network.parameters())


@torch.no_grad()
def test_saving_and_loading_are_exact(stored, tmp_path):
    stored.save(tmp_path)
    loaded = StoredModel.load(tmp_path)
    loaded.network.to(stored.network.bias.device)
    assert (loaded.codec, loaded.lexicon, loaded.manifest) == (stored.codec, stored.lexicon, stored.manifest)
    assert torch.equal(*(model.network.score(*batch_for(model)[:2]).calibrated for model in (stored, loaded)))


@torch.no_grad()
def test_search_scores_equal_rescoring(stored):
    source = batch_for(stored).source_BSC
    state = stored.network.start_search(source, torch.ones_like(stored.network.bias).bool().repeat(3, 1))
    proposer = Stepwise(stored.network, state, source.device, [], most_likely(8))
    found = Search(SearchSettings(beam=4, n_best=3), 12).run(proposer, 3)
    for row, hypotheses in enumerate(found):
        assert len(hypotheses) >= 3
        for hypothesis in hypotheses:
            text = torch.tensor([[*hypothesis.tokens, END]], device=source.device)
            assert PAD not in hypothesis.tokens
            rescored = stored.network.score(source[row : row + 1], text)
            assert hypothesis.log_prob == pytest.approx(rescored.calibrated.sum().item(), abs=1e-3)


def test_texts_are_finished_and_the_same_at_any_batch_size(folder):
    generator, records = nlgtool.load(folder, hardware=FP32), lodgings(4, seed=9)
    texts = [[o.text for o in generator.generate(records, batch_size=size, max_length=12)] for size in (1, 4)]
    assert texts[0] == texts[1]
    assert not any("< " in text or "\x1f" in text for text in texts[0])


def test_it_fine_tunes_on_raw_records_with_new_words_and_fields(folder, tmp_path):
    records = [
        msgspec.structs.replace(
            r, facts=(*r.facts, nlgtool.Fact("floor", "top")), references=(f"{r.references[0]} Upstairs!",)
        )
        for r in lodgings(30, seed=4)
    ]
    nlgtool.finetune(folder, records, tmp_path / "tuned", max_steps=2, hardware=FP32, max_length=8)
    old, new = (StoredModel.load(path).codec for path in (folder, tmp_path / "tuned"))
    assert new.vocabulary.pieces[: len(old.vocabulary)] == old.vocabulary.pieces != new.vocabulary.pieces
    assert new.fields == (*old.fields, "floor")
    (output,) = nlgtool.load(tmp_path / "tuned", hardware=FP32).generate(
        records[:1], trace=True, grounding=False
    )
    assert output.tokens and all(0 <= token.confidence <= 1 for token in output.tokens)
