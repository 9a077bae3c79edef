"""Named groups of settings: the decoders, the papers' untouched systems, and a start from few pairs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlgtool.config import Settings, override, read_config
from nlgtool.errors import unknown
from nlgtool.folders import Content

Layer = dict[str, Any]
_SMALL_VOCABULARY = 2000

# What makes a decoder itself. These beat a preset or config; the rest of its entry is only a default.
_PLAIN: Layer = {"architecture": "recurrent", "copy": False, "confidence": False, "tags": "none"}
DECODERS: dict[Content, dict[str, Layer]] = {
    "records": {
        "seq2seq": _PLAIN,
        "multitask": _PLAIN | {"tags": "multitask"},
        "cascade": _PLAIN | {"tags": "cascade"},
        "sc-lstm": _PLAIN
        | {"architecture": "sc-lstm", "hide_values": True, "width": 80, "dropout": 0.1, "learning_rate": 0.01}
        | {"rerank": True, "consensus": False, "beam": 20, "length_penalty": 1.0},
        "pointer": _PLAIN | {"copy": True},
        "confident": _PLAIN | {"copy": True, "confidence": True},
        "transformer": _PLAIN
        | {"architecture": "transformer", "copy": True, "min_count": 2, "effort": 15}
        | {"pretrained_rate": 3e-4, "averaging": 0.0, "validations": 5},
    },
    "text": {
        "lstm": _PLAIN,
        "multitask": _PLAIN | {"tags": "multitask"},
        "cascade": _PLAIN | {"tags": "cascade"},
    },
}
_ENCODERS: dict[str, Layer] = {"field-gated": {"attention": "dual"}, "bert": {"cell": "gru"}}

LANGUAGE_MODEL: Layer = _PLAIN | {
    "vocab_size": 50_000,
    "width": 320,
    "cell_width": 640,
    "own_tags": 0.5,
    "dropout": 0.5,
    "input_dropout": 0.5,
    "word_dropout": 0.1,
    "recurrent_dropout": 0.35,
    "final_rate": 0.2,  # An average of weights that still move overfits less than weights that have settled.
    "averaging": 0.998,
    "full_dropout_epochs": 32,
    "learning_rate": 2.5e-3,
    "word_rate_factor": 2.4,
    "weight_decay": 0.25,
    "effort": 36,
    "block_repeats": 3,
    "max_length": 100,
}

_UNTOUCHED: Layer = {"repair": False, "constrain": False, "consensus": False, "averaging": 0.0}
_TEXTBOOK: Layer = _UNTOUCHED | {"width": 256, "encoder": "lstm", "read_copied": False, "mixer": False}
_TIAN = _TEXTBOOK | {"placeholders": False, "input_feeding": True}
_TIAN_CONFIDENT = _TIAN | {
    "base_width": 256,
    "skip": "tokens",
    "skip_after": 0.7,
    "rho": 4.0,
    "gamma": 0.001,
    "calibration_share": 1.0,
}
_YOSHINO = _TEXTBOOK | {
    "attention": "additive",
    "input_feeding": True,
    "cell_width": 512,
    "tag_width": 512,
    "own_tags": 0.0,
    "optimiser": "sgd",
    "learning_rate": 1.0,
}
_YOSHINO_LANGUAGE_MODEL: Layer = {
    "lowercase": True,
    "number_symbol": True,
    "vocab_size": 10_000,
    "width": 1500,
    "cell_width": 1500,
    "tag_width": 1500,
    "tied": False,
    "own_tags": 0.0,
    "dropout": 0.65,
    "input_dropout": 0.65,
    "word_dropout": 0.0,
    "recurrent_dropout": 0.0,
    "optimiser": "sgd",
    "learning_rate": 20.0,
    "word_rate_factor": 1.0,
    "final_rate": 0.0,
    "full_dropout_epochs": 0,
    "clip_norm": 0.25,
    "averaging": 0.0,
    "sampled_words": 0,
    "batch_size": 20,
    "window": 35,
    "effort": 320,  # About 40 epochs of a million words.
}

_GENERATORS, _LANGUAGE_MODELS = DECODERS["records"], DECODERS["text"]
PRESETS: dict[Content, dict[str, Layer]] = {
    "records": {
        "yoshino-sc-lstm": _GENERATORS["sc-lstm"] | _UNTOUCHED,
        **{f"yoshino-{name}": _GENERATORS[name] | _YOSHINO for name in ("seq2seq", "multitask", "cascade")},
        "tian-bert-to-bert": _GENERATORS["transformer"]
        | _UNTOUCHED
        | {"placeholders": False, "min_count": 1},
        "tian-structure-aware": _GENERATORS["seq2seq"]
        | _TIAN
        | {"encoder": "field-gated", "attention": "dual"},
        "tian-pointer": _GENERATORS["pointer"] | _TIAN,
        "tian-confident-bert-to-rnn": _GENERATORS["confident"]
        | _TIAN_CONFIDENT
        | {"encoder": "bert", "cell": "gru", "copy": False, "min_count": 1},
        "tian-confident-pointer": _GENERATORS["confident"] | _TIAN_CONFIDENT,
        "tian-confident-pointer-threshold": _GENERATORS["confident"] | _TIAN_CONFIDENT | {"threshold": 0.125},
        # A validation set of ten pairs is too small to choose among checkpoints.
        "few-pairs": _GENERATORS["transformer"]
        | {"recombine": 2400, "max_steps": 300, "batch_size": 8, "validations": 1, "beam": 10},
    },
    "text": {
        "yoshino-baseline": _LANGUAGE_MODELS["lstm"] | _YOSHINO_LANGUAGE_MODEL | {"layers": 2},
        **{
            f"yoshino-{name}": _LANGUAGE_MODELS[name] | _YOSHINO_LANGUAGE_MODEL
            for name in ("multitask", "cascade")
        },
    },
}


def defaults(content: Content) -> Settings:
    return override(Settings(), LANGUAGE_MODEL if content == "text" else {})


def sized_for(vocabulary_size: int) -> Layer:
    """A wider generator is twice as slow, and no better until there are many words and fields to learn."""
    return {"width": 128 if vocabulary_size <= _SMALL_VOCABULARY else 256}


def resolve(
    base: Settings,
    preset: str | None,
    config: Path | None,
    flags: Mapping[str, Any],
    content: Content = "records",
) -> Settings:
    """Flags beat the config, which beats the preset. `decoder` and `grounding` each set several settings."""
    flags = dict(flags)
    decoder = _named("decoder", flags.pop("decoder", None), DECODERS[content])
    grounding = flags.pop("grounding", None)
    return override(
        base,
        decoder,
        _ENCODERS.get(flags.get("encoder") or "", {}),
        _named("preset", preset, PRESETS[content]),
        read_config(config) if config else {},
        {name: value for name, value in decoder.items() if name in _PLAIN},
        {"repair": grounding, "constrain": grounding},
        flags,
    )


def _named(kind: str, name: str | None, layers: Mapping[str, Layer]) -> Layer:
    if name is not None and name not in layers:
        raise unknown(kind, name, layers)
    return {} if name is None else layers[name]
