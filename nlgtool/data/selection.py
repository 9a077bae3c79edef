"""`--shard` and `--only-empty`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from nlgtool.data.record import Record
from nlgtool.errors import UserError


@dataclass(frozen=True)
class Selection:
    """Which of the records get a text. Shard I of N takes record I and every Nth after it."""

    only_empty: bool
    shard: int
    shards: int

    @classmethod
    def parse(cls, only_empty: bool, shard: str | None) -> Selection:
        parts = regex.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", shard or "1/1")
        if not parts or not 0 <= int(parts[1]) <= int(parts[2]) > 0:
            raise UserError(f"--shard takes I/N with I from 1 to N, such as 2/8, not '{shard}'.")
        return cls(only_empty, int(parts[1]), int(parts[2]))

    def holds(self, number: int) -> bool:
        return (number - self.shard) % self.shards == 0

    def wants(self, item: object) -> bool:
        return not (self.only_empty and isinstance(item, Record) and item.references)

    def of[T](self, items: Iterable[T]) -> Iterator[T]:
        if self.shards == 1 and not self.only_empty:
            return iter(items)
        return (item for number, item in enumerate(items, 1) if self.holds(number) and self.wants(item))
