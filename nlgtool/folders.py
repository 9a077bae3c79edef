"""Data and model folders: what each says about itself, and making one so that it appears only when whole."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from nlgtool.errors import UserError
from nlgtool.files import is_empty_folder, partial_path, read_json, write_json

MANIFEST = "nlgtool.json"
FORMAT_VERSION = 4
CHECKPOINT_FILE, HISTORY_FILE = "checkpoint.safetensors", "history.jsonl"
SPLITS = ("train", "valid", "test")
SCRATCH = ".nlgtool-scratch"  # A folder for a job's working files.
_LOCK, _REPLACED = ".nlgtool-lock", ".nlgtool-replaced"
_MARK = ".nlgtool-partial"  # Shows that a folder is ours. Some versions of filelock delete the lock.
_WORKING = (_REPLACED, SCRATCH, CHECKPOINT_FILE, _LOCK, _MARK)
_MAKERS = {"data": "preprocess", "model": "train-nlg", "ratings": "ratings export"}

Content = Literal["records", "text"]  # What a data folder holds, or what a model was trained on.


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    kind: str
    format: int = FORMAT_VERSION
    content: Content = "records"


class _Header(msgspec.Struct):
    """The part of a manifest that no format may change."""

    kind: str
    format: int = FORMAT_VERSION
    files: list[str] = []


def is_folder_of_ours(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def read_manifest[M: Manifest](folder: Path, kind: str, manifest_type: type[M]) -> M:
    if not is_folder_of_ours(folder):
        raise UserError(f"{folder}: no {kind} folder here. `nlgtool {_MAKERS[kind]}` makes one.")
    header = read_json(folder / MANIFEST, _Header)
    if header.format > FORMAT_VERSION:
        raise UserError(f"{folder}: made by a newer nlgtool (format {header.format}). Upgrade to open it.")
    if header.kind != kind:
        raise UserError(f"{folder}: this is a {header.kind} folder, and a {kind} folder is needed.")
    return read_json(folder / MANIFEST, manifest_type)


def format_of(folder: Path) -> int:
    return read_json(folder / MANIFEST, _Header).format if is_folder_of_ours(folder) else FORMAT_VERSION


def content_of(folder: Path, kind: str) -> Content:
    return read_manifest(folder, kind, Manifest).content


def split_file(folder: Path, split: str | None, suffix: str) -> Path:
    present = [name for name in SPLITS if (folder / f"{name}{suffix}").exists()]
    if split not in present:
        raise UserError(f"{folder}: choose one of its splits with --split {'|'.join(present)}")
    return folder / f"{split}{suffix}"


@contextmanager
def locked_partial(out: Path, is_worth_keeping: Callable[[Path], bool]) -> Iterator[Path]:
    """The folder `OUT.partial`, for this run alone. A failure removes it, unless it is worth keeping."""
    from filelock import FileLock, Timeout

    partial = partial_path(out)
    names = {path.name for path in partial.iterdir()} if partial.is_dir() else set()
    if partial.is_file() or (names and names.isdisjoint((_MARK, _LOCK))):
        raise UserError(f"{partial} is in the way, and nlgtool did not make it. Move it first.")
    partial.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(partial / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise UserError(f"{out}: another run is writing this.") from error
    try:
        with lock:
            (partial / _MARK).touch()
            yield partial
    except BaseException:
        if not is_worth_keeping(partial):
            shutil.rmtree(partial, ignore_errors=True)
        raise


@contextmanager
def whole_folder(out: Path, kind: str, keeps: bool = False) -> Iterator[Path]:
    """Fill `OUT.partial`, and swap it in. A checkpoint survives a failure; with `keeps`, all does."""

    def is_worth_keeping(folder: Path) -> bool:
        if keeps:
            return any(folder.glob("[!.]*"))
        return (folder / CHECKPOINT_FILE).exists() or (folder / _REPLACED).exists()

    out = out.resolve()
    _check_replaceable(out, kind)
    with locked_partial(out, is_worth_keeping) as partial:
        if (partial / _REPLACED).exists() and not out.exists():  # A run was killed in mid-swap.
            (partial / _REPLACED).rename(out)
        for path in partial.iterdir():
            if path.name in (_REPLACED, SCRATCH) or not (keeps or path.name in _WORKING):
                _remove(path)
        (partial / SCRATCH).mkdir()
        yield partial
        _seal(partial)
        _check_replaceable(out, kind)
    if out.exists():
        out.rename(partial / _REPLACED)
    partial.rename(out)
    for name in _WORKING:
        _remove(out / name)
    os.utime(out)


def unfinished_error(partial: Path, what: str) -> UserError:
    return UserError(f"{partial} holds an unfinished {what}. Give --resume, or --overwrite to drop it.")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _seal(folder: Path) -> None:
    """List the folder's files in its manifest, so that `--overwrite` can tell them from the user's."""
    names = sorted(path.name for path in folder.iterdir() if path.name not in _WORKING)
    write_json(folder / MANIFEST, read_json(folder / MANIFEST, dict[str, Any]) | {"files": names})
    for name in names:
        if (folder / name).is_file():
            with (folder / name).open("rb+") as stream:
                os.fsync(stream.fileno())


def _check_replaceable(out: Path, kind: str) -> None:
    if not out.exists() or is_empty_folder(out):
        return
    header = read_json(out / MANIFEST, _Header) if is_folder_of_ours(out) else None
    if header is None or header.kind != kind:
        raise UserError(f"{out} is not a {kind} folder made by nlgtool, so it is never replaced.")
    if foreign := sorted({path.name for path in out.iterdir()} - {*header.files, *_WORKING, ".DS_Store"}):
        raise UserError(f"{out} holds {foreign[0]}, which nlgtool did not make. Move it out first.")
    for inner in (path for path in out.glob("[!.]*") if path.is_dir()):  # A sweep's models.
        _check_replaceable(inner, "model")
