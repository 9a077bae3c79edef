"""Finding a repeated id among any number of them, in constant memory."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

_IN_MEMORY = 20_000


@contextmanager
def repeat_finder() -> Iterator[Callable[[str | int], bool]]:
    """Gives a function that tells whether it has seen an id before. 7 and "7" are one id."""
    first: set[str] = set()
    counted = 0  # Ids that count up from 1, as row numbers do, need not be stored.

    def is_repeat(id: str | int) -> bool:
        nonlocal counted
        if (id := str(id)) == (following := str(counted + 1)) and not first:
            counted += 1
            return False
        is_a_count = id.isascii() and id.isdecimal() and id[0] != "0"
        if id in first or (is_a_count and (len(id), id) < (len(following), following)):
            return True
        if len(first) < _IN_MEMORY:
            first.add(id)
            if len(first) == _IN_MEMORY:
                later.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
            return False
        return not later.execute("INSERT OR IGNORE INTO ids VALUES (?)", (id,)).rowcount

    # The empty name gives a temporary file, made when needed.
    with closing(sqlite3.connect("", check_same_thread=False)) as later:
        yield is_repeat
