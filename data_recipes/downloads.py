"""Getting a corpus's files from its publisher or from a local folder, and checking them."""

import hashlib
import shutil
import tarfile
import urllib.request
from collections.abc import Mapping
from pathlib import Path

from nlgtool.errors import UserError
from nlgtool.files import open_bytes, whole_file


def download(url: str, folder: Path) -> Path:
    path = folder / url.rpartition("/")[2]
    if not path.exists():
        # Some hosts refuse urllib's own agent.
        request = urllib.request.Request(url, headers={"User-Agent": "nlgtool"})
        try:
            with urllib.request.urlopen(request, timeout=60) as response, whole_file(path) as stream:
                shutil.copyfileobj(response, stream)
        except OSError as error:
            raise UserError(
                f"{url}: cannot be downloaded ({error}). Give --source with a local copy."
            ) from error
    return path


def fetched(source: Path | None, work: Path, url: str, checksums: Mapping[str, str]) -> list[Path]:
    """The named files, from `source` or else from the archive at `url`."""
    if source is None:
        source = work / "download"
        unpack(download(url, source), source)
    return [checked(source, name, sha256) for name, sha256 in checksums.items()]


def unpack(archive: Path, folder: Path) -> None:
    try:
        shutil.unpack_archive(archive, folder)
    except tarfile.TarError as error:  # Such as a file that would land outside `folder`.
        raise UserError(f"{archive}: cannot be unpacked: {error}") from error


def checked(folder: Path, name: str, sha256: str) -> Path:
    """The file of this name in or below `folder`, gzipped or not, if its content has this checksum."""
    found = sorted([*folder.rglob(name), *folder.rglob(f"{name}.gz")])
    for path in found:
        with path.open("rb") if path.name == name else open_bytes(path) as stream:
            if hashlib.sha256(stream.read()).hexdigest() == sha256:
                return path
    raise UserError(f"{found[0]}: the checksum does not match." if found else f"{folder}: {name} is missing.")
