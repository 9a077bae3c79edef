"""A run's whole state in one file, replaced atomically."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from torch import Tensor

from nlgtool.config import Settings
from nlgtool.errors import UserError
from nlgtool.files import whole_file
from nlgtool.models.folder import read_tensors, tensor_bytes
from nlgtool.observer import Validation
from nlgtool.training.schedule import Schedule

TensorGroups = Mapping[str, Mapping[str, Tensor]]


class RunState(msgspec.Struct):
    settings: Settings
    data_fingerprint: str
    schedule: Schedule
    step: int = 0
    seconds: float = 0.0
    history: list[Validation] = []
    # Since the last validation.
    totals: list[float] = msgspec.field(default_factory=lambda: [0.0] * 5)
    processes: int = 1
    vocabulary: str = ""  # Its digest. Format 1 kept none.


def save_checkpoint(path: Path, state: RunState, groups: TensorGroups) -> None:
    tensors = {f"{group}/{name}": part for group, parts in groups.items() for name, part in parts.items()}
    with whole_file(path) as stream:
        stream.write(tensor_bytes(tensors, {"state": msgspec.json.encode(state).decode()}))


def load_checkpoint(path: Path) -> tuple[RunState, TensorGroups]:
    tensors, metadata = read_tensors(path)
    groups: dict[str, dict[str, Tensor]] = {}
    for key, part in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = part
    try:
        return msgspec.json.decode(metadata.get("state", ""), type=RunState), groups
    except msgspec.DecodeError as error:
        raise UserError(
            f"{path}: damaged ({error}). Give --overwrite without --resume to start again."
        ) from error
