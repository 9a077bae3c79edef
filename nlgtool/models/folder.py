"""The model folder: settings, codec, lexicon and weights, with no code and no absolute paths in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from nlgtool.config import Settings
from nlgtool.encoding.codec import CODEC_FILE, Codec
from nlgtool.encoding.manifest import DataManifest, Prepared
from nlgtool.encoding.migration import read_lexicon
from nlgtool.errors import UserError
from nlgtool.files import read_json, write_json
from nlgtool.folders import MANIFEST, read_manifest
from nlgtool.grounding.lexicon import LEXICON_FILE, Lexicon
from nlgtool.models.building import Network, build_network

WEIGHTS_FILE = "weights.safetensors"


class ModelManifest(Prepared, frozen=True, kw_only=True):
    settings: Settings
    longest_text: int  # In tokens, among the training texts.
    data_fingerprint: str
    steps: int
    is_fine_tuned: bool = False
    rare_tokens: tuple[int, ...] = ()  # A grounded search neither scores nor writes them unasked.

    def can_read(self, data: DataManifest) -> bool:
        """Whether a data folder's words are cut and tagged as this model needs."""
        own, theirs = self.settings.text, data.text
        is_cut_alike = (own.pretokenized, own.lang) == (theirs.pretokenized, theirs.lang)
        has_tags = self.settings.model.tags == "none" or (bool(data.tags) and own.tagset == theirs.tagset)
        return has_tags and (is_cut_alike or data.content == "records")


@dataclass(frozen=True)
class StoredModel:
    manifest: ModelManifest
    codec: Codec
    lexicon: Lexicon  # A language model's is empty.
    network: Network

    @classmethod
    def load(cls, folder: Path) -> StoredModel:
        manifest = read_manifest(folder, "model", ModelManifest)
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
