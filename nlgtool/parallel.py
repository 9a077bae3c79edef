"""Running one function over a stream of chunks, in a forked process for each core.

A fork shares what is loaded, such as a model, and needs no guard in the caller's script. Where forking is
unsafe or missing, the chunks are taken in turn. The standard pools will not do: one cannot be stopped in the
middle of a task, the other hangs if a worker dies, and the workers of both outlive a killed parent.
"""

import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from multiprocessing import Pipe, current_process, get_context, parent_process
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from nlgtool.errors import UserError

_WORTH = 3  # Fewer chunks do not repay the start.
_MOST_WORKERS = 8  # One process reads and writes for them all.
_NAME = "nlgtool worker"
_STANDARD_ERROR = 2


def chunked[T](items: Iterable[T], limit: int, size: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
    """Runs of items whose sizes add up to about `limit`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        if (total := total + size(item)) >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def on_cores[T, R](function: Callable[[T], R], chunks: Iterable[T], threads: int | None) -> Iterator[R]:
    """`map`, with few chunks in memory. Without `threads`, it takes every core that it may use."""
    return (result for _, result in in_forks(function, chunks, usable_cores(threads)))


def usable_cores(threads: int | None) -> int:
    return threads or os.process_cpu_count() or 1


def in_forks[T, R](function: Callable[[T], R], chunks: Iterable[T], workers: int) -> Iterator[tuple[T, R]]:
    """Each chunk with its result, in order. If reading the chunks fails, those before are finished first."""
    failures: list[Exception] = []
    chunks = _until_failure(chunks, failures)
    first = list(islice(chunks, _WORTH if workers > 1 and _can_fork() else 0))
    if len(first) < _WORTH:
        yield from ((chunk, function(chunk)) for chunk in chain(first, chunks))
    else:
        try:
            yield from _shared_out(function, chain(first, chunks), min(workers, _MOST_WORKERS))
        except (EOFError, ConnectionError) as error:
            raise UserError("a worker died, perhaps for lack of memory. Try fewer --threads.") from error
    if failures:
        raise failures[0]


def is_fork() -> bool:
    """A worker must keep to one thread, since its parent's pool of them is not copied."""
    return current_process().name == _NAME


def _can_fork() -> bool:
    """Not beside another thread, whose locks would stay held in the fork, nor inside a host's own workers."""
    return sys.platform == "linux" and threading.active_count() == 1 and not parent_process()


def _until_failure[T](chunks: Iterable[T], failures: list[Exception]) -> Iterator[T]:
    try:
        yield from chunks
    except Exception as error:
        failures.append(error)


def _shared_out[T, R](function: Callable[[T], R], chunks: Iterator[T], workers: int) -> Iterator[tuple[T, R]]:
    busy: deque[tuple[T, Connection]] = deque()
    with ExitStack() as stack:
        for chunk in chunks:
            done = []
            if len(busy) < workers:
                line = _start(function, stack)
            else:
                earlier, line = busy.popleft()
                done.append((earlier, _result(line)))
            line.send(chunk)
            busy.append((chunk, line))
            yield from done
        yield from ((chunk, _result(line)) for chunk, line in busy)


def _start(function: Callable[[Any], Any], stack: ExitStack) -> Connection:
    ours, theirs = Pipe()
    worker = get_context("fork").Process(target=_serve, args=(function, theirs), name=_NAME, daemon=True)
    with theirs, warnings.catch_warnings():
        # Python also counts native pools. Arrow's and BLAS's handle a fork, and a worker never uses torch's.
        warnings.filterwarnings("ignore", r".*multi-threaded, use of fork\(\)", DeprecationWarning)
        worker.start()
    stack.callback(worker.join)
    stack.callback(worker.kill)
    return stack.enter_context(ours)


def _result(line: Connection) -> Any:
    if isinstance(result := line.recv(), Exception):
        raise result
    return result


def _serve(function: Callable[[Any], Any], line: Connection) -> None:
    """Until the parent ends. Its other files are let go, or its pipes and locks would stay open."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent, nothing = parent_process(), os.open(os.devnull, os.O_RDWR)
    assert parent
    kept = {_STANDARD_ERROR, line.fileno(), parent.sentinel}
    for number in {int(path.name) for path in Path("/dev/fd").iterdir()} - kept:
        os.dup2(nothing, number)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            chunk = line.recv()
            try:
                line.send(function(chunk))
            except Exception as error:
                line.send(error)


def _end_with(parent: BaseProcess) -> None:
    """Even in the middle of a chunk, and however the parent was killed."""
    parent.join()
    os._exit(1)
