"""Named groups of settings: the decoders, and the papers' untouched systems."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlgtool.config import Settings, override, read_config
from nlgtool.errors import unknown

DECODERS: dict[str, dict[str, Any]] = {
    "seq2seq": {"copy": False, "confidence": False},
    "pointer": {"copy": True, "confidence": False},
    "confident": {"copy": True, "confidence": True},
}

_TIAN = {
    "placeholders": False,
    "repair": False,
    "constrain": False,
    "encoder": "lstm",
    "input_feeding": True,
    "read_copied": False,
    "mixer": False,
    "consensus": False,
    "averaging": 0.0,
}
_TIAN_CONFIDENT = _TIAN | {
    "base_width": 256,
    "skip": "tokens",
    "skip_after": 0.8,
    "rho": 0.5,
    "gamma": 1e-6,  # Any higher, and the score-function term teaches the model to skip everything.
    "calibration_share": 1.0,
}

PRESETS: dict[str, dict[str, Any]] = {
    "tian-pointer": DECODERS["pointer"] | _TIAN,
    "tian-confident-pointer": DECODERS["confident"] | _TIAN_CONFIDENT,
    "tian-confident-pointer-threshold": DECODERS["confident"] | _TIAN_CONFIDENT | {"threshold": 0.125},
}


def resolve(base: Settings, preset: str | None, config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """Flags beat the config, which beats the preset. `decoder` and `grounding` each set several settings."""
    flags = dict(flags)
    decoder, grounding = flags.pop("decoder", None), flags.pop("grounding", None)
    if preset is not None and preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    if decoder is not None and decoder not in DECODERS:
        raise unknown("decoder", decoder, DECODERS)
    return override(
        base,
        PRESETS[preset] if preset else {},
        read_config(config) if config else {},
        DECODERS[decoder] if decoder else {},
        {"repair": grounding, "constrain": grounding},
        flags,
    )
