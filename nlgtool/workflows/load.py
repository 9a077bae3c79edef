"""Opening a model or a phrasebook. Torch is imported only if a network is needed."""

from collections.abc import Sequence
from pathlib import Path

from nlgtool.config import DEFAULT_MODEL, Hardware
from nlgtool.effects import refuse_idle
from nlgtool.encoding.manifest import ModelManifest
from nlgtool.files import PathLike
from nlgtool.folders import read_manifest
from nlgtool.workflows.generator import Generator
from nlgtool.workflows.wording import Wording


def load(
    model: PathLike | None = None,
    *,
    phrasebook: PathLike | None = None,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    hardware: Hardware | None = None,
    writer: str | None = None,
) -> Generator:
    """Open a model folder, a phrasebook's file, or a model with that file in place of its own phrasebook.

    `require` and `optional` override which fields every text must state. With `writer="phrasebook"`, no
    network is loaded.
    """
    folder = Path(model) if model else None if phrasebook else DEFAULT_MODEL
    manifest = read_manifest(folder, "model", ModelManifest) if folder else None
    if manifest and manifest.content == "text":
        refuse_idle("on running text", {"phrasebook": phrasebook})
    wording = Wording(folder, Path(phrasebook) if phrasebook else None, require, optional)
    if not (folder and manifest and manifest.has_network) or (
        writer == "phrasebook" and manifest.content == "records"
    ):
        return Generator(manifest, wording, hardware or Hardware())
    from nlgtool.workflows.network_generator import NetworkGenerator

    return NetworkGenerator(folder, wording, hardware or Hardware())
