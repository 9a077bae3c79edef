"""A forked process for each core, which shares the loaded model.

Torch's threads speed up only the tensor work. A process each takes the Python around it as well.
"""

import ctypes
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import current_process, get_context
from typing import Any, TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")
_WORTH = 3  # Fewer chunks do not repay the start.
_MOST_WORKERS = 8  # One process reads and writes for them all.
_SET_PARENT_DEATH_SIGNAL = 1
_function: Callable[[Any], Any] | None = None  # Set only in a worker.


def in_forks(function: Callable[[T], R], chunks: Iterable[T], workers: int) -> Iterator[tuple[T, R]]:
    """Each chunk with its result, in order and with few in memory."""
    chunks, workers = iter(chunks), min(workers, _MOST_WORKERS)
    first = list(islice(chunks, _WORTH if workers > 1 and _can_fork() else 0))
    if len(first) < _WORTH:
        yield from ((chunk, function(chunk)) for chunk in chain(first, chunks))
        return
    waiting: deque[tuple[T, Future[R]]] = deque()
    pool = ProcessPoolExecutor(workers, get_context("fork"), _begin, (function,))
    try:
        for chunk in chain(first, chunks):
            waiting.append((chunk, pool.submit(_call, chunk)))
            if len(waiting) > workers + 1:
                yield _finished(*waiting.popleft())
        yield from (_finished(*entry) for entry in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def is_fork() -> bool:
    """A worker must keep to one thread, since its parent's pool of them is not copied."""
    return _function is not None


def _can_fork() -> bool:
    """Not inside a host's own threads or workers, which have shared out the cores already."""
    is_main = (
        threading.current_thread() is threading.main_thread() and current_process().name == "MainProcess"
    )
    return sys.platform == "linux" and is_main


def _finished(chunk: T, future: Future[R]) -> tuple[T, R]:
    return chunk, future.result()


def _begin(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A worker that outlived a killed parent would keep its lock on the output.
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _call(chunk: Any) -> Any:
    assert _function
    return _function(chunk)
