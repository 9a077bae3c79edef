"""Torch's format from before zip archives. Stanza saves in it, and torch will only unpickle it freely.

A file is five pickles (three of header, the value, its storages' keys), and then each storage's bytes.
"""

import codecs
import pickle
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from nlgtool.files import PathLike

_ZIP_MARK = b"PK\x03\x04"
_HEADERS, _COUNT_BYTES = 3, 8
_torch_load = torch.load


def _view(storage: Tensor, offset: int, size: tuple[int, ...], stride: tuple[int, ...], *_: object) -> Tensor:
    return storage.as_strided(size, stride, offset)


# All that a file may name.
_ALLOWED = {
    "__builtin__.set": set,
    "_codecs.encode": codecs.encode,
    "collections.Counter": Counter,
    "collections.OrderedDict": OrderedDict,
    "torch.Size": torch.Size,
    "torch.device": torch.device,
    "torch._utils._rebuild_parameter": lambda data, *_: data,
    "torch._utils._rebuild_tensor_v2": _view,
    "torch.BoolStorage": torch.bool,
    "torch.ByteStorage": torch.uint8,
    "torch.IntStorage": torch.int32,
    "torch.LongStorage": torch.int64,
    "torch.BFloat16Storage": torch.bfloat16,
    "torch.HalfStorage": torch.float16,
    "torch.FloatStorage": torch.float32,
    "torch.DoubleStorage": torch.float64,
}


class _DataUnpickler(pickle.Unpickler):
    def __init__(self, stream: BufferedReader):
        super().__init__(stream)
        self.storages: dict[str, Tensor] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (allowed := _ALLOWED.get(f"{module}.{name}")) is None:
            raise ValueError(f"it holds {module}.{name}, which is not plain data")
        return allowed

    def persistent_load(self, id: Any) -> Tensor:
        _, dtype, key, _, count, _ = id
        if key not in self.storages:
            self.storages[key] = torch.empty(count, dtype=dtype)
        return self.storages[key]


def load_data(path: PathLike, *_: object, **__: object) -> Any:
    """`torch.load` for either format. It builds only tensors, on the CPU, and plain containers."""
    with Path(path).open("rb") as stream:
        if stream.peek().startswith(_ZIP_MARK):
            return _torch_load(path, "cpu", weights_only=True)
        for _header in range(_HEADERS):
            _DataUnpickler(stream).load()
        value = (unpickler := _DataUnpickler(stream)).load()
        for key in sorted(unpickler.storages.keys() | set(_DataUnpickler(stream).load())):
            storage = unpickler.storages[key]
            count = int.from_bytes(stream.read(_COUNT_BYTES), "little")
            if count != len(storage) or stream.readinto(storage.view(torch.uint8).numpy()) != storage.nbytes:
                raise ValueError("it is cut short or damaged")
        return value


@contextmanager
def loading_data() -> Iterator[None]:
    """For a library that calls `torch.load` itself."""
    before, torch.load = torch.load, load_data  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.load = before
