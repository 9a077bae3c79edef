import json
import math
from functools import cache

import msgspec
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tagged_text import grammar, write_conllu
from tiny_models import FP32, Interrupt, train, weights

import nlgtool
from nlgtool import ReadOptions, UserError
from nlgtool.models.folder import StoredModel
from nlgtool.presets import DECODERS, PRESETS
from nlgtool.text.vocabulary import END, START

TEXT = ReadOptions(format="text")
SMALL = {"width": 16, "cell_width": 24, "tag_width": 8, "window": 12, "hardware": FP32}
CALM = {
    "dropout": 0.1,
    "input_dropout": 0.1,
    "word_dropout": 0.01,
    "recurrent_dropout": 0.1,
    "learning_rate": 0.02,
}


def lines(count, seed):
    return [" ".join(word for word, _ in sentence) for sentence in grammar(count, seed)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grammar")
    splits = [
        write_conllu(folder / f"{seed}.conllu", grammar(count, seed))
        for seed, count in enumerate((400, 20, 30))
    ]
    nlgtool.preprocess(*splits, out=folder / "data")
    return folder / "data"


@pytest.fixture(scope="module", params=DECODERS["text"])
def lm(request, corpus):
    out = corpus.with_name(request.param)
    nlgtool.train_lm(corpus, out, decoder=request.param, max_steps=150, validations=1, **SMALL | CALM)
    return out


@cache
def token_scores(model, text):
    result = nlgtool.perplexity(model, [text], trace=True, hardware=FP32)
    return [score for line in result.lines for _, score in line.trace]


def test_it_learns_under_both_measures(lm, corpus):
    result = nlgtool.perplexity(lm, corpus, read=ReadOptions(split="test"), hardware=FP32)
    assert (result.vocabulary, result.unknown_rate) == (12, 0)
    assert result.tokens == sum(len(sentence) + 1 for sentence in grammar(30, 2))
    assert 2 < result.perplexity < 3 and 2 < result.perplexity_given_tags < 3


@settings(max_examples=8)
@given(st.integers(0, 1500), st.integers(0, 99))
def test_later_words_never_change_an_earlier_words_probability(lm, cut, seed):
    words = " ".join(lines(260, 5)).split()
    changed = words[:cut] + " ".join(lines(260, seed)).split()[::-1][: len(words) - cut]
    before, after = (token_scores(lm, " ".join(text)) for text in (words, changed))
    assert before[:cut] == pytest.approx(after[:cut], abs=1e-5) and before != after


def test_the_honest_perplexity_ignores_supplied_tags(lm, tmp_path):
    right = grammar(20, 7)
    wrong = [[(word, "JJ") for word, _ in sentence] for sentence in right]
    first, second = (
        nlgtool.perplexity(lm, write_conllu(tmp_path / "t.conllu", s), hardware=FP32) for s in (right, wrong)
    )
    assert first.perplexity == second.perplexity
    assert (first.perplexity_given_tags == second.perplexity_given_tags) == (lm.name == "lstm")


@torch.no_grad()
def test_stepping_equals_scoring(lm):
    stored, text = StoredModel.load(lm), "the old fish duck a fish ."
    ids = [stored.codec.vocabulary.ids[word] for word in text.split()]
    state, stepped = stored.network.start(torch.tensor([ids[:2]])[..., None]), []
    for previous, word in zip([START, *ids[2:]], [*ids[2:], END], strict=True):
        log_probs, state = stored.network.step(torch.tensor([[previous]]), state)
        stepped.append(log_probs[0, 0, word].item())
        assert log_probs.exp().sum().item() == pytest.approx(1)
    assert stepped == pytest.approx(token_scores(lm, text)[2:], abs=1e-4)


def test_prompts_are_continued_alike_at_any_batch_size(lm):
    prompts = ["the", "", "a red Zqxwv sees"]
    together, alone = (
        nlgtool.load(lm, hardware=FP32).generate(prompts, trace=True, batch_size=size) for size in (3, 1)
    )
    assert [output.text for output in together] == [output.text for output in alone]
    for prompt, output in zip(prompts, together, strict=True):
        assert output.text == f"{prompt} {output.continuation}".strip() and output.text.endswith(" .")
        assert output.tokens[-1].tag == (None if lm.name == "lstm" else ".")


def test_a_beam_may_be_wider_than_the_vocabulary(lm):
    (output,) = nlgtool.load(lm, hardware=FP32).generate(["the"], beam=40, n_best=20, max_length=6)
    assert len({candidate.text for candidate in output.candidates}) == 20


def test_a_language_model_starts_a_generator(lm, tagged_data, tmp_path):
    options = {
        "init": lm,
        "max_steps": 1,
        "learning_rate": 1e-9,
        "hardware": FP32,
        "input_feeding": True,
        "max_length": 5,
    }
    nlgtool.train_nlg(tagged_data, tmp_path / "model", **options)
    old, new = (StoredModel.load(path).network for path in (lm, tmp_path / "model"))
    words = torch.tensor([[END, 5, 6, 7]])
    inputs = torch.cat([new.words(words) * 16**0.5, torch.randn(1, 4, 16)], -1)  # Context has no say yet.
    if new.core.tags:
        new.core.tags.emission = old.core.tags.emission
        new.core.tags.head = old.core.tags.head
    hidden = new.core.sequence(inputs, words, old.core.start(1))[0]
    torch.testing.assert_close(hidden, old.read(words, old.core.start(1))[0], atol=1e-4, rtol=1e-4)
    with pytest.raises(UserError, match="has width = 16"):
        train(tagged_data, tmp_path / "wider", init=lm)


@pytest.mark.parametrize("tokens", [23, 1152, 1153, 3000])
def test_a_uniform_model_over_ten_words_scores_ten_on_every_token(tmp_path, tokens):
    nlgtool.preprocess(["a b c d e f g h"], ["a"], out=tmp_path / "data", read=TEXT)
    nlgtool.train_lm(tmp_path / "data", tmp_path / "lm", max_steps=1, **SMALL)
    stored = StoredModel.load(tmp_path / "lm")
    stored.network.words.weight.data.zero_()
    stored.network.bias.data.zero_()
    stored.save(tmp_path / "lm")
    result = nlgtool.perplexity(tmp_path / "lm", ["", "<unk> zz", "a " * (tokens - 5)], per_line=True)
    assert (result.perplexity, result.tokens, result.vocabulary) == (pytest.approx(10), tokens, 10)
    assert result.unknown_rate == 2 / tokens
    assert [line.log_probability for line in result.lines[:2]] == pytest.approx(
        [-math.log(10), -3 * math.log(10)]
    )


@pytest.mark.parametrize("preset", PRESETS["text"])
def test_resuming_restores_the_carried_state(corpus, tmp_path, preset):
    options = SMALL | {"preset": preset, "max_steps": 12, "batch_size": 4, "accumulate": 2}
    if preset == "yoshino-cascade":
        options = options | {"preset": None, "decoder": "cascade", "sampled_words": 4}
    nlgtool.train_lm(corpus, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        nlgtool.train_lm(corpus, tmp_path / "broken", observer=Interrupt(7), **options)
    nlgtool.train_lm(corpus, tmp_path / "broken", resume=True, **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_fine_tuning_keeps_ids_and_one_vocabulary_for_every_fraction(tmp_path):
    nlgtool.preprocess(["a a b"] * 9, out=tmp_path / "data", read=TEXT)
    nlgtool.train_lm(tmp_path / "data", tmp_path / "lm", max_steps=2, **SMALL)
    (tmp_path / "new.txt").write_text("b b a\n" * 8 + "b c\n" * 4)
    options = {"fraction": 0.1, "max_steps": 1, "learning_rate": 1e-9, "hardware": FP32}
    nlgtool.finetune(tmp_path / "lm", tmp_path / "new.txt", tmp_path / "tuned", **options)
    old, new = (StoredModel.load(tmp_path / name) for name in ("lm", "tuned"))
    assert new.codec.vocabulary.pieces == (*old.codec.vocabulary.pieces, "c")
    torch.testing.assert_close(new.network.words.weight[:-1], old.network.words.weight)


def test_a_sweep_shows_that_transfer_helps(lm, corpus, tmp_path):
    points = nlgtool.sweep(
        [lm], corpus, [0.02, 0.05], tmp_path / "sweep", baseline=True, max_steps=4, hardware=FP32
    )
    assert [(point.fraction, point.from_scratch) for point in points] == [
        (0.02, False),
        (0.05, False),
        (0.02, True),
        (0.05, True),
    ]
    assert points[1].scores["perplexity"] < points[3].scores["perplexity"]
    stored = (tmp_path / "sweep/sweep.jsonl").read_text().splitlines()
    assert list(map(json.loads, stored)) == msgspec.to_builtins(points)
    assert (tmp_path / "sweep/sweep.png").read_bytes().startswith(b"\x89PNG")


def test_the_wrong_kind_of_folder_gets_a_message(lm, corpus, data, model, tmp_path):
    for message, job in {
        "Use train-nlg": lambda: nlgtool.train_lm(data, tmp_path / "m"),
        "Use train-lm": lambda: nlgtool.train_nlg(corpus, tmp_path / "m"),
        "is a generator": lambda: nlgtool.perplexity(model, ["a"]),
        "is a language model": lambda: nlgtool.evaluate({"s": ["a"]}, [{"text": "a"}], model=lm),
        "with --tagger": lambda: train(data, tmp_path / "m", decoder="cascade"),
    }.items():
        with pytest.raises(UserError, match=message):
            job()
