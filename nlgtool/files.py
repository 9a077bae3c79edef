"""Reading lines, and writing files so that they appear only when whole."""

import gzip
import io
import os
import select
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

import msgspec

from nlgtool.errors import UserError

PathLike = str | os.PathLike[str]

STANDARD_STREAM = Path("-")
MAX_LINE_CHARACTERS = 10_000_000
_MOMENT = 0.02  # In seconds.
_NAME_THE_ENCODING = "Name its encoding with --encoding, such as cp1252, cp932 or utf-16."


def suffix_of(path: Path) -> str:
    """The extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain file, a gzipped one, or standard input."""
    try:
        if path == STANDARD_STREAM:
            yield sys.stdin.buffer
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
                yield cast(IO[bytes], stream)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def input_is_waiting() -> bool:
    """Whether standard input has more to give within a moment, or has ended."""
    return os.name != "posix" or bool(select.select([sys.stdin], [], [], _MOMENT)[0])


@contextmanager
def open_stream(out: Path) -> Iterator[IO[bytes]]:
    """Standard output, or a pipe or device."""
    with nullcontext(sys.stdout.buffer) if out == STANDARD_STREAM else out.open("wb") as stream:
        yield stream


def read_utf8(path: Path) -> str:
    """A file that no --encoding applies to."""
    return "".join(read_lines(path, advice="Save it as UTF-8."))


def read_lines(path: Path, encoding: str | None = None, advice: str = _NAME_THE_ENCODING) -> Iterator[str]:
    """Lines with their ends. Only CR and LF end a line, and a byte-order mark is dropped."""
    with open_bytes(path) as raw:
        try:
            stream = io.TextIOWrapper(raw, encoding or "utf-8", newline="")
        except LookupError as error:
            raise UserError(f"unknown encoding '{encoding}'") from error
        number = 0
        try:
            while line := stream.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    raise UserError(f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters")
                if "\0" in line:
                    raise UserError(f"{path}, line {number}: holds a NUL, as UTF-16 does. {advice}")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object[: error.start].count(b"\n")
            raise UserError(f"{path}, line {number + 1}: not {stream.encoding} text. {advice}") from error


def read_json[T](path: Path, kind: type[T]) -> T:
    """Read a file of our own, checking it against its type."""
    return _decoded(path, read_utf8(path), kind)


def read_json_lines[T](path: Path, kind: type[T]) -> list[T]:
    return [_decoded(path, line, kind) for line in read_lines(path)]


def _decoded[T](path: Path, text: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise UserError(f"{path}: damaged: {error}") from error


def write_json(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


def json_line(value: object) -> bytes:
    """One line to any reader: the characters that some take for line ends are escaped."""
    line = msgspec.json.encode(value)
    if not line.isascii():
        for separator in "\x85\u2028\u2029":
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return line + b"\n"


def write_json_lines(path: Path, values: Iterable[object]) -> None:
    with whole_file(path) as stream:
        stream.writelines(map(json_line, values))


def partial_path(out: Path) -> Path:
    out = Path(os.path.abspath(out))  # noqa: PTH100 (`resolve` would follow links)
    return out.parent / f"{out.name}.partial"


def is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def check_output(out: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse an output that cannot be written, or would destroy an input, or anything else unasked."""
    if out == STANDARD_STREAM:
        raise UserError("-: this cannot go to standard output. Give it a name.")
    for path in (path for path in inputs if path != STANDARD_STREAM):
        source, target = path.resolve(), out.resolve()
        is_part_of_it = target.is_file() and target.is_relative_to(source)
        if is_part_of_it or source.is_relative_to(target) or source.is_relative_to(partial_path(target)):
            raise UserError(f"{out}: writing here would replace the input {path}. Choose another name.")
    if out.exists() and not overwrite and not is_empty_folder(out):
        raise UserError(f"{out} already exists. Give --overwrite to replace it.")
    if not _is_device(out):
        _check_creatable(out)


def check_output_file(out: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    if out.is_dir():
        raise UserError(f"{out} is a folder, and the output is a file.")
    check_output(out, inputs, overwrite)


def check_report(report: Path, out: Path | None, inputs: Iterable[Path], overwrite: bool) -> None:
    check_output_file(report, inputs, overwrite)
    if out:
        page, target = report.resolve(), out.resolve()
        if page.is_relative_to(target) or target.is_relative_to(page):
            raise UserError(f"{report}: --report and --out need a path each.")


def _check_creatable(out: Path) -> None:
    """By trying, since permissions alone do not tell."""
    partial = _own_partial(out.resolve())
    try:
        with suppress(FileNotFoundError):
            partial.stat()
        TemporaryFile(dir=next(folder for folder in partial.parents if folder.exists())).close()
    except OSError as error:
        raise UserError(f"{out}: cannot be written: {error.strerror}") from error


def _is_device(path: Path) -> bool:
    """Or a pipe. Either must be written to, never replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _own_partial(out: Path) -> Path:
    return partial_path(out.parent / f"{out.name}.{os.getpid()}")


@contextmanager
def whole_file(out: Path) -> Iterator[IO[bytes]]:
    """Write to a file with no name, which even a kill leaves nothing of. On success it becomes `out`."""
    if out.is_dir():
        raise UserError(f"{out} is a folder, and the output is a file.")
    if _is_device(out):
        with out.open("wb") as device:
            yield device
        return
    out = out.resolve()
    partial = _own_partial(out)
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryFile(dir=out.parent) as nameless:
            yield nameless
            nameless.seek(0)
            with partial.open("wb") as stream:
                shutil.copyfileobj(nameless, stream)
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
