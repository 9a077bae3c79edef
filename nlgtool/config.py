"""Every setting and its default. `docs/settings.md` describes them for users."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from nlgtool.errors import UserError, unknown
from nlgtool.files import read_utf8

Count = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0, lt=2**32)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, le=0.99)]
Width = Annotated[int, Meta(ge=4, le=8192, multiple_of=2)]
Depth = Annotated[int, Meta(ge=1, le=64)]
Beam = Annotated[int, Meta(ge=1, le=200)]

DEFAULT_DATA = Path("data")
DEFAULT_MODEL = Path("model")
MULTILINGUAL_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DEFAULT_PHRASEBOOK = Path("phrasebook.csv")
DEFAULT_JUDGE = "cross-encoder/nli-deberta-v3-xsmall"


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class TextSettings(Section, frozen=True):
    lowercase: bool = False
    number_symbol: bool = False
    pretokenized: bool = False
    vocab_size: Count = 20_000
    min_count: Count | None = None
    subwords: Count | None = None
    placeholders: bool = True
    hide_values: bool = False
    recombine: Annotated[int, Meta(ge=0, le=100_000)] = 0
    lang: Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*$")] | None = None
    tagger: str | None = None
    tagset: Literal["xpos", "upos"] = "xpos"


class GroundingSettings(Section, frozen=True):
    repair: bool = True
    constrain: bool = True


class ModelSettings(Section, frozen=True):
    architecture: Literal["recurrent", "sc-lstm", "transformer"] = "recurrent"
    encoder: str = "transformer"
    attention: Literal["dot", "additive", "dual"] = "dot"
    cell: Literal["lstm", "gru"] = "lstm"
    width: Width = 256
    cell_width: Width | None = None
    layers: Depth = 1
    encoder_layers: Depth = 1
    tied: bool = True
    tags: Literal["none", "multitask", "cascade"] = "none"
    tag_width: Width = 64
    tag_weight: Annotated[float, Meta(ge=0, le=1e3)] = 1.0
    own_tags: Share = 1.0
    dropout: Rate = 0.2
    input_dropout: Rate = 0.0
    word_dropout: Rate = 0.0
    recurrent_dropout: Rate = 0.0
    copy: bool = True
    read_copied: bool = True
    mixer: bool = True
    input_feeding: bool = False
    confidence: bool = True
    base_width: Width = 64

    @property
    def mixes_tags(self) -> bool:
        """A model that trains on both a tagger's tags and its own is told which it is reading."""
        return 0 < self.own_tags < 1


class TrainingSettings(Section, frozen=True):
    epochs: Positive | None = None
    max_steps: Count | None = None
    max_minutes: Positive | None = None
    batch_size: Count | None = None
    fraction: Annotated[float, Meta(gt=0, le=1)] = 1.0
    max_records: Count | None = None
    seed: Natural = 1
    accumulate: Count = 1
    window: Annotated[int, Meta(ge=2, le=10_000)] = 40
    full_dropout_epochs: Natural = 0
    sampled_words: Natural = 2048
    effort: Positive = 30.0
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: Positive = 3e-3
    word_rate_factor: Positive = 1.0
    pretrained_rate: Positive = 1e-4
    weight_decay: Share = 0.1
    clip_norm: Positive = 1.0
    final_rate: Share = 0.0
    averaging: Annotated[float, Meta(ge=0, lt=1)] = 0.98
    validations: Count = 10
    patience: Count = 4
    skip: Literal["spans", "tokens", "nothing"] = "spans"
    skip_after: Rate = 0.0
    rho: Positive = 2.0
    gamma: Positive = 1.0
    score_function: bool = False
    samples: Count = 1
    calibration_share: Annotated[float, Meta(gt=0, le=1)] = 0.05


class SearchSettings(Section, frozen=True):
    beam: Beam = 5
    n_best: Beam = 1
    consensus: bool = True
    rerank: bool = False
    length_penalty: Annotated[float, Meta(ge=-5, le=5)] = 0.0
    min_length: Natural = 1
    max_length: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    block_repeats: Natural = 0
    sample: bool = False
    temperature: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    top_p: Annotated[float, Meta(gt=0, le=1)] = 1.0
    sample_seed: Natural = 1
    threshold: Share = 0.0
    writer: Literal["auto", "network", "phrasebook"] = "auto"
    variants: Annotated[int, Meta(ge=1, le=50)] = 1
    max_characters: Count | None = None


class Settings(Section, frozen=True):
    text: TextSettings = TextSettings()
    grounding: GroundingSettings = GroundingSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    search: SearchSettings = SearchSettings()


# Names are unique across sections, so `width` and `model.width` are the same setting.
SECTION_OF = {
    name: section.name
    for section in msgspec.structs.fields(Settings)
    for name in section.type.__struct_fields__
}


def override(settings: Settings, *layers: Mapping[str, Any]) -> Settings:
    """Apply each layer of `name: value` in turn. A value of None leaves the setting alone."""
    tree = msgspec.to_builtins(settings)
    for layer in layers:
        for key, value in layer.items():
            section, _, name = key.replace("-", "_").rpartition(".")
            if name not in SECTION_OF:
                raise unknown("setting", name, SECTION_OF)
            if section not in ("", SECTION_OF[name]):
                raise UserError(f"the setting '{name}' belongs in [{SECTION_OF[name]}], not [{section}].")
            if value is not None:
                tree[SECTION_OF[name]][name] = value
    try:
        return msgspec.convert(tree, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise UserError(f"bad value for {place.rstrip('`')}: {problem}") from error


def changed[S: Section](before: S, after: S) -> list[str]:
    return [name for name in before.__struct_fields__ if getattr(before, name) != getattr(after, name)]


def read_config(path: Path) -> dict[str, Any]:
    """The settings in a TOML file, with or without section headers."""
    try:
        layer: dict[str, Any] = {}
        for key, value in tomllib.loads(read_utf8(path)).items():
            layer |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        override(Settings(), layer)
    except (tomllib.TOMLDecodeError, UserError) as error:
        raise UserError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    return layer


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    layer = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not '{assignment}'.")
        value = re.sub(r"^(-?)\.(?=\d)", r"\g<1>0.", value.strip())  # JSON's numbers have no bare ".5".
        override(Settings(), {key.strip(): value})
        layer[key.strip().replace("-", "_").rpartition(".")[2]] = value
    return layer


class Hardware(Section, frozen=True):
    """Where a job runs. It is chosen afresh each time, and never stored."""

    device: str = "auto"
    precision: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise UserError("--threads must be between 1 and 1024.")
