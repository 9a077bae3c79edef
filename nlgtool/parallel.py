"""Running one function over a stream of chunks, on all cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def chunked(items: Iterable[T], limit: int, size: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
    """Runs of items whose sizes add up to about `limit`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        if (total := total + size(item)) >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def on_all_cores(function: Callable[[T], R], chunks: Iterable[T], worth: int = 3) -> Iterator[R]:
    """`map`, with few chunks in memory. Fewer than `worth` do not repay the start of worker processes."""
    chunks = iter(chunks)
    first = list(islice(chunks, worth))
    if len(first) < worth:
        yield from map(function, first)
        return
    import joblib  # Its workers need no guard in the caller's script, unlike multiprocessing's.

    jobs = map(joblib.delayed(function), chain(first, chunks))
    yield from joblib.Parallel(-1, return_as="generator", batch_size=1, max_nbytes=None)(jobs)
