"""`OUT.partial` for `generate` and `audit`: the outputs so far, each with a checksum of its record."""

import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import msgspec

from nlgtool.data.outputs import Output
from nlgtool.errors import UserError
from nlgtool.files import json_line, suffix_of
from nlgtool.folders import locked_partial

_CHECKSUM_BYTES = 4


class Journal[R = Output]:
    def __init__(self, folder: Path, out: Path, kind: type[R]):
        self._decoder = msgspec.json.Decoder(kind)
        self._folder, self._draft = folder, folder / f"draft{suffix_of(out)}"
        self._outputs, self._checksums = folder / "outputs", folder / "checksums"
        self.result = self._outputs  # What becomes OUT.

    @property
    def outputs(self) -> Iterator[R]:
        with self._outputs.open("rb") as lines:
            yield from map(self._decoder.decode, lines)

    def after_those_done[T](
        self, items: Iterator[T], found: Callable[[T, R], None]
    ) -> tuple[int, Iterator[T]]:
        """Skip the leading items that have their outputs, and drop the outputs after those."""
        done, size, first = 0, 0, list[T]()
        with self._outputs.open("a+b") as lines, self._checksums.open("a+b") as checksums:
            lines.seek(0)
            checksums.seek(0)
            for item in items:
                line = lines.readline()
                if checksums.read(_CHECKSUM_BYTES) != _checksum(item, line):
                    first = [item]
                    break
                found(item, self._decoder.decode(line))
                done, size = done + 1, size + len(line)
            lines.truncate(size)
            checksums.truncate(done * _CHECKSUM_BYTES)
        return done, chain(first, items)

    def append(self, items: Sequence[object], outputs: Iterable[R]) -> None:
        lines = list(map(json_line, outputs))
        for path, parts in (
            (self._outputs, lines),
            (self._checksums, map(_checksum, items, lines, strict=True)),
        ):
            with path.open("ab") as stream:
                stream.writelines(parts)

    def kept_input(self) -> Path:
        """Standard input as a file, since a table is read twice."""
        with (path := self._folder / "input").open("wb") as stream:
            shutil.copyfileobj(sys.stdin.buffer, stream)
        return path

    def draft(self) -> Path:
        """Where to write a table, which then becomes OUT in place of the JSON lines."""
        self.result = self._draft
        return self._draft

    @property
    def is_empty(self) -> bool:
        return not self._outputs.exists() or not self._outputs.stat().st_size


@contextmanager
def open_journal[R](out: Path, job: str, must_continue: bool, kind: type[R]) -> Iterator[Journal[R]]:
    """`job` stands for the model and options. Another job's journal is dropped, unless `must_continue`."""
    out = out.resolve()
    with locked_partial(
        out, is_worth_keeping=lambda folder: not Journal(folder, out, kind).is_empty
    ) as folder:
        journal, label = Journal(folder, out, kind), folder / "job"
        if not journal.is_empty and (not label.exists() or label.read_text() != job):
            if must_continue:
                raise UserError(f"{out}: cannot resume, because the model or the options have changed.")
            journal.result.unlink()
        if journal.is_empty:
            label.write_text(job)
        yield journal
        with journal.result.open("rb+") as stream:
            os.fsync(stream.fileno())
        journal.result.replace(out)
        os.utime(out)
        for path in folder.glob("[!.]*"):
            path.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _checksum(item: object, line: bytes) -> bytes:
    return zlib.crc32(line, zlib.crc32(msgspec.json.encode(item))).to_bytes(_CHECKSUM_BYTES)
