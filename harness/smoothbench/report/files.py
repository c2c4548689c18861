"""Writing a report's files."""

import os
from pathlib import Path

from smoothbench.errors import RequestError


def write_whole(path: Path, content: bytes) -> None:
    """Whole or not at all, so that no reader meets half of a file."""
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RequestError(f"{path} cannot be written: {error.strerror}.") from error
