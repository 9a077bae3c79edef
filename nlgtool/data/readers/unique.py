"""Finding a repeated id among any number of them, in constant memory."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

_IN_MEMORY = 20_000


@contextmanager
def repeat_finder() -> Iterator[Callable[[str], bool]]:
    """Gives a function that tells whether it has seen an id before."""
    first: set[str] = set()

    def is_repeat(id: str) -> bool:
        if id in first:
            return True
        if len(first) < _IN_MEMORY:
            first.add(id)
            return False
        later.execute("CREATE TABLE IF NOT EXISTS ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        return not later.execute("INSERT OR IGNORE INTO ids VALUES (?)", (id,)).rowcount

    # The empty name gives a temporary file, made when needed.
    with closing(sqlite3.connect("", check_same_thread=False)) as later:
        yield is_repeat
