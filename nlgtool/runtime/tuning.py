"""Settings of the whole process. Page faults for large temporaries can cost half a step."""

import ctypes
import gc
import os
import platform
from functools import cache

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES, _LARGEST_ADAPTED_BYTES = 1 << 30, 31 << 20


@cache
def expect_large_temporaries() -> None:
    """glibc keeps freed blocks up to the size of the largest so far. This one is never touched."""
    bytes(_LARGEST_ADAPTED_BYTES)


def tune_process() -> None:
    """Reuse freed memory, cap kernel caches, collect cycles seldom, and share the cores.

    It is for a process that is ours alone: the command line calls it, and the library never does.
    """
    # oneDNN keeps a kernel and its buffers for each shape; its default of 1,024 comes to a gigabyte.
    for capacity in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "512")
    # An idle thread spins for milliseconds by default. Beside another busy program, training then crawls.
    os.environ.setdefault("GOMP_SPINCOUNT", "500")
    gc.set_threshold(200_000, 20, 100)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_MMAP_THRESHOLD, _KEPT_BYTES)
