"""Running one function over a stream of chunks, in a process for each core.

A fresh worker runs on any system, and has none of its parent's memory to pay for. A fork shares what is
loaded, such as a model. The standard pools will not do: they need a guard in the caller's script, one cannot
be stopped in the middle of a task, the other hangs if a worker dies, and both outlive a killed parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import chain, islice
from multiprocessing import current_process, get_context, parent_process
from operator import call
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, cast

from nlgtool.errors import UserError

_WORTH = 3  # Fewer chunks do not repay the start.
_MOST_FORKS = 8  # One process reads and writes for them all.
_NAME = "nlgtool worker"
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2
_FRESH_WORKER = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from nlgtool.parallel import serve_standard_streams
serve_standard_streams()
"""


class _Line(NamedTuple):
    """One end of the two pipes between a worker and its parent."""

    incoming: IO[bytes]
    outgoing: IO[bytes]

    def send(self, pickled: bytes) -> None:
        pickle.dump(pickled, self.outgoing)  # This marks where it ends.
        self.outgoing.flush()

    def receive(self) -> bytes:
        return cast(bytes, pickle.load(self.incoming))

    def close(self) -> None:
        self.incoming.close()
        with suppress(OSError):  # A dead worker takes nothing more.
            self.outgoing.close()


_Start = Callable[[ExitStack], _Line]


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


def usable_cores(threads: int | None) -> int:
    return threads or os.process_cpu_count() or 1


def on_cores[T, R](function: Callable[[T], R], chunks: Iterable[T], threads: int | None) -> Iterator[R]:
    """`map` in fresh workers, with few chunks in memory. The function is pickled, and sent once to each.

    Without `threads`, it takes every core that it may use.
    """
    start = partial(_start_afresh, cache(lambda: pickle.dumps(function)))
    results = _mapped(function, chunks, start, usable_cores(threads) if _can_start_afresh() else 1)
    return (result for _, result in results)


def apart[R](job: Callable[[], R]) -> R:
    """In a fresh worker, since only a process that ends gives all its memory back."""
    if not _can_start_afresh():
        return job()
    ((_, result),) = _shared_out(iter([job]), partial(_start_afresh, partial(pickle.dumps, call)), 1)
    return cast(R, result)


def in_forks[T, R](function: Callable[[T], R], chunks: Iterable[T], workers: int) -> Iterator[tuple[T, R]]:
    """Each chunk with its result. Where forking is unsafe or missing, the chunks are taken in turn."""
    workers = min(workers, _MOST_FORKS) if _can_fork() else 1
    return _mapped(function, chunks, partial(_fork, function), workers)


def is_fork() -> bool:
    """A fork must keep to one thread, since its parent's pool of them is not copied."""
    return current_process().name == _NAME


def _can_start_afresh() -> bool:
    return bool(sys.executable) and not getattr(sys, "frozen", False)


def _can_fork() -> bool:
    """Not beside another thread, whose locks would stay held in the fork, nor inside a host's own workers."""
    return sys.platform == "linux" and threading.active_count() == 1 and not parent_process()


def _mapped[T, R](
    function: Callable[[T], R], chunks: Iterable[T], start: _Start, workers: int
) -> Iterator[tuple[T, R]]:
    """In order. If reading the chunks fails, those before are finished first."""
    failures: list[Exception] = []
    chunks = _until_failure(chunks, failures)
    first = list(islice(chunks, _WORTH if workers > 1 else 0))
    if len(first) < _WORTH:
        yield from ((chunk, function(chunk)) for chunk in chain(first, chunks))
    else:
        yield from _shared_out(chain(first, chunks), start, workers)
    if failures:
        raise failures[0]


def _until_failure[T](chunks: Iterable[T], failures: list[Exception]) -> Iterator[T]:
    try:
        yield from chunks
    except Exception as error:
        failures.append(error)


def _shared_out[T](chunks: Iterator[T], start: _Start, workers: int) -> Iterator[tuple[T, Any]]:
    busy: deque[tuple[T, _Line]] = deque()
    with ExitStack() as stack:
        for chunk in chunks:
            pickled, done = pickle.dumps(chunk), []
            if len(busy) < workers:
                line = start(stack)
            else:
                earlier, line = busy.popleft()
                done.append((earlier, _result(line)))
            with _noticing_death():
                line.send(pickled)
            busy.append((chunk, line))
            yield from done
        for chunk, line in busy:
            result = _result(line)
            line.close()  # So it ends while the others still work.
            yield chunk, result


def _result(line: _Line) -> Any:
    with _noticing_death():
        pickled = line.receive()
    if isinstance(result := pickle.loads(pickled), Exception):
        raise result
    return result


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        raise UserError("a worker died, perhaps for lack of memory. Try fewer --threads.") from error


def _start_afresh(pickled_function: Callable[[], bytes], stack: ExitStack) -> _Line:
    command = [sys.executable, "-P", "-c", _FRESH_WORKER, *map(str, sys.path)]
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert worker.stdin and worker.stdout
    stack.callback((line := _Line(worker.stdout, worker.stdin)).close)
    stack.callback(worker.wait)
    stack.callback(worker.kill)
    pickled = pickled_function()
    with _noticing_death():
        line.send(pickled)
    return line


def serve_standard_streams() -> None:
    """A fresh worker's whole life. What it prints goes to standard error, and not among its results."""
    line = _Line(os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(_STANDARD_OUTPUT), "wb"))
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    _serve(pickle.loads(line.receive()), line)


def _fork(function: Callable[[Any], Any], stack: ExitStack) -> _Line:
    down, up = os.pipe(), os.pipe()
    ours = _Line(os.fdopen(up[0], "rb"), os.fdopen(down[1], "wb"))
    theirs = _Line(os.fdopen(down[0], "rb"), os.fdopen(up[1], "wb"))
    stack.callback(ours.close)
    worker = get_context("fork").Process(target=_serve_fork, args=(function, theirs), name=_NAME, daemon=True)
    with theirs.incoming, theirs.outgoing, warnings.catch_warnings():
        # Python also counts native pools. Arrow's and BLAS's handle a fork, and a worker never uses torch's.
        warnings.filterwarnings("ignore", r".*multi-threaded, use of fork\(\)", DeprecationWarning)
        worker.start()
    stack.callback(worker.join)
    stack.callback(worker.kill)
    return ours


def _serve_fork(function: Callable[[Any], Any], line: _Line) -> None:
    """The parent's other files are let go, or its pipes and locks would stay open."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    nothing, kept = os.open(os.devnull, os.O_RDWR), {_STANDARD_ERROR, *(pipe.fileno() for pipe in line)}
    for number in {int(path.name) for path in Path("/dev/fd").iterdir()} - kept:
        os.dup2(nothing, number)
    _serve(function, line)


def _serve(function: Callable[[Any], Any], line: _Line) -> None:
    chunks = SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=(line, chunks), daemon=True).start()
    while True:
        try:
            result = pickle.dumps(function(pickle.loads(chunks.get())))
        except Exception as error:
            result = pickle.dumps(error)
        with suppress(OSError):
            line.send(result)


def _listen(line: _Line, chunks: SimpleQueue[bytes]) -> None:
    """The worker ends with its line: even in the middle of a chunk, and however the parent was killed."""
    try:
        while True:
            chunks.put(line.receive())
    finally:
        os._exit(1)
