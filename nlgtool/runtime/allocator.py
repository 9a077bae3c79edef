"""Tuning for a process that is ours alone. The library never calls this; the command line does."""

import ctypes
import gc
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 1 << 30


def tune_process() -> None:
    """Reuse freed memory, and collect cycles seldom.

    glibc hands each large temporary back to the kernel, and the page faults can cost half a step.
    """
    gc.set_threshold(200_000, 20, 100)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_MMAP_THRESHOLD, _KEPT_BYTES)
