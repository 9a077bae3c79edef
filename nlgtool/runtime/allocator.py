"""Tuning for a process that is ours alone. The library never calls this; the command line does."""

import ctypes
import gc
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 1 << 30


def tune_process() -> None:
    """Reuse freed memory, cap kernel caches, and collect cycles seldom.

    glibc hands each large temporary back to the kernel, and the page faults can cost half a step.
    """
    # oneDNN keeps a kernel and its buffers for each shape; its default of 1,024 comes to a gigabyte.
    for cache in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "512")
    gc.set_threshold(200_000, 20, 100)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_MMAP_THRESHOLD, _KEPT_BYTES)
