"""Numba's cache of compiled loops, made safe to rely on and harmless to lose."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

# Numba watches only a loop's own file, and this one is compiled into every loop.
_ARITHMETIC = hashlib.sha256(Path(__file__).with_name("arithmetic.py").read_bytes()).hexdigest()


def keep_on_disk(kernel: Any) -> None:
    with suppress(RuntimeError):  # No folder can be written to.
        kernel._cache = _KernelCache(kernel.py_func)


class _KernelCache(FunctionCache):
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _ARITHMETIC

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError:
            with suppress(OSError):
                self.flush()  # The index is written first, and may now name an older loop's file.
