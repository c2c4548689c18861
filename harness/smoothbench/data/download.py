"""A folder of downloads: it is whole or absent, and it records its files' checksums."""

import hashlib
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from smoothbench.data.transfer import file_name, transfer

RECORD = ".sha256.json"


def missing(folder: Path, needs: Sequence[str]) -> list[str]:
    return [name for name in needs if not (folder / name).is_file()]


def damaged(folder: Path, urls: Mapping[str, str | None]) -> list[str]:
    """The files that differ from their published checksum, or have changed since they were downloaded."""
    try:
        recorded = dict(json.loads((folder / RECORD).read_bytes())) if (folder / RECORD).is_file() else {}
    except ValueError, TypeError:
        return [RECORD]
    published = {file_name(url): _bare(sha256) for url, sha256 in urls.items() if sha256}
    expected = recorded | {name: sha256 for name, sha256 in published.items() if (folder / name).is_file()}
    return [name for name, sha256 in expected.items() if _checksum(folder / name) != sha256]


def download(urls: Mapping[str, str | None], needs: Sequence[str], target: Path) -> None:
    """Replace `target`. The caller holds its lock, so any scratch folder is that of a process that was killed."""
    scratch = Path(f"{target}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    with ExitStack() as held:
        # Files without a name: whatever ends the process during the slow part, the system removes them.
        bodies = {file_name(url): held.enter_context(tempfile.TemporaryFile(dir=target.parent)) for url in urls}
        for url, sha256 in urls.items():
            transfer(url, sha256 and _bare(sha256), bodies[file_name(url)])

        held.callback(shutil.rmtree, scratch, ignore_errors=True)
        fresh = scratch / "fresh"
        for name, body in bodies.items():
            if name.endswith(".zip"):
                _unpack(name, body, needs, fresh)
            else:
                _write(body, fresh / name)
        if absent := missing(fresh, needs):
            raise ValueError(f"the download lacks {absent[0]}")
        sums = {file.relative_to(fresh).as_posix(): _checksum(file) for file in fresh.rglob("*") if file.is_file()}
        (fresh / RECORD).write_text(json.dumps(sums))
        with suppress(FileNotFoundError):
            target.rename(scratch / "stale")
        fresh.rename(target)


def _unpack(name: str, body: IO[bytes], needs: Sequence[str], folder: Path) -> None:
    """No folder's name is ever taken from the archive, so it cannot write outside `folder`."""
    is_flat = not any("/" in need for need in needs)
    try:
        with zipfile.ZipFile(body) as archive:
            for member in archive.infolist():
                needed = [need for need in needs if f"/{member.filename}".endswith(f"/{need}")]
                if needed or (is_flat and not member.is_dir()):
                    with archive.open(member) as source:
                        _write(source, folder / max(needed, key=len, default=Path(member.filename).name))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"{name} is cut off or is not a zip archive: {error}") from None


def _write(source: IO[bytes], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(source, file)


def _bare(sha256: str) -> str:
    return sha256.lower().removeprefix("sha256:")


def _checksum(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
