"""A trained model that another starts from."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from nlgtool.config import Settings, changed
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.manifest import digest_of
from nlgtool.encoding.words import Array
from nlgtool.errors import UserError
from nlgtool.folders import Content
from nlgtool.models.building import CORE_SHAPE, Network, build_network, needs_checkpoint, transplant
from nlgtool.models.folder import WEIGHTS_FILE, StoredModel
from nlgtool.observer import counted
from nlgtool.text.vocabulary import UNKNOWN

# What a vocabulary's pieces depend on.
SPELLING = ("lowercase", "number_symbol", "subwords", "lang")


@dataclass(frozen=True)
class Start:
    folder: Path
    model: StoredModel
    gives_weights: bool = True  # If not, it gives only its vocabulary and shape.

    @property
    def fingerprint(self) -> str:
        return digest_of(self.gives_weights, [self.folder / WEIGHTS_FILE])

    def growth(self, codec: Codec, valid_tokens: Array) -> str:
        added = counted(len(codec.vocabulary) - len(self.model.codec.vocabulary), "token")
        unknown = (valid_tokens == UNKNOWN).mean()
        return f"Added {added} to the vocabulary; {unknown:.2%} of the validation set is unknown."

    def check(self, settings: Settings) -> None:
        old = self.model.manifest.settings
        differences = changed(old.model, settings.model) + changed(old.text, settings.text)
        values = msgspec.structs.asdict(old.model) | msgspec.structs.asdict(old.text)
        if name := next(
            (name for name in differences if name in (*CORE_SHAPE, *SPELLING, "hide_values")), None
        ):
            raise UserError(
                f"{self.folder} has {name} = {values[name]}, and a model that starts from it must too."
            )
        if needs_checkpoint(settings.model) != bool(self.model.codec.checkpoint):
            raise UserError(
                f"{self.folder}: a model that starts from it cannot add or drop a pretrained part."
            )
        if self.model.codec.checkpoint and not self.gives_weights:
            raise UserError(f"{self.folder} has a pretrained part, so it cannot be trained from scratch.")


def started_network(
    content: Content, settings: Settings, codec: Codec, start: Start | None, pretrained: str | None = None
) -> Network:
    network = build_network(content, settings.model, codec, pretrained)
    if start and start.gives_weights:
        transplant(start.model.network, network, codec)
    return network
