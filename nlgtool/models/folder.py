"""The model folder: settings, codec, lexicon and weights, with no code and no absolute paths in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.manifest import ModelManifest
from nlgtool.encoding.migration import read_lexicon
from nlgtool.errors import UserError
from nlgtool.files import read_json, write_json
from nlgtool.folders import MANIFEST, read_manifest
from nlgtool.grounding.lexicon import LEXICON_FILE, Lexicon
from nlgtool.models.building import Network, build_network

WEIGHTS_FILE = "weights.safetensors"


@dataclass(frozen=True)
class StoredModel:
    manifest: ModelManifest
    codec: Codec
    lexicon: Lexicon  # A language model's is empty.
    network: Network

    @classmethod
    def load(cls, folder: Path) -> StoredModel:
        manifest = read_manifest(folder, "model", ModelManifest)
        if not manifest.has_network:
            raise UserError(
                f"{folder}: it was made from too few examples to have a network. Train a new model."
            )
        codec = read_json(folder / CODEC_FILE, Codec)
        network = build_network(manifest.content, manifest.settings.model, codec)
        try:
            network.load_state_dict(read_tensors(folder / WEIGHTS_FILE)[0])
        except RuntimeError as error:
            raise UserError(
                f"{folder}: damaged: its weights do not fit its settings and vocabulary."
            ) from error
        return cls(manifest, codec, read_lexicon(folder), network.eval())

    def save(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self.manifest)
        write_json(folder / CODEC_FILE, self.codec)
        write_json(folder / LEXICON_FILE, self.lexicon)
        (folder / WEIGHTS_FILE).write_bytes(tensor_bytes(self.network.state_dict()))


def tensor_bytes(tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    return safetensors.torch.save({name: part.cpu().contiguous() for name, part in tensors.items()}, metadata)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return {name: file.get_tensor(name).clone() for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError) as error:
        raise UserError(f"{path}: missing or damaged ({error})") from error
