"""Fetches one file, and refuses whatever else a server may send in its place."""

import hashlib
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 15
CHUNK_BYTES = 2**16
WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)", re.IGNORECASE)


def file_name(url: str) -> str:
    parts = urlsplit(url)
    return Path(parts.fragment or parts.path).name


def transfer(url: str, sha256: str | None, body: Any) -> None:
    """Fill the open file `body` and rewind it. Raises `OSError` or `ValueError` with the cause."""
    import pooch

    name = file_name(url)

    def check_headers(response: Any, **_: Any) -> None:
        response.raw.enforce_content_length = True
        if response.is_redirect or not response.ok or sha256:
            return
        if response.headers.get("content-type", "").startswith("text/html"):
            raise ValueError(f"the server sent a web page in place of {name}")
        # Otherwise only the closing of the connection ends the file, and that looks the same when it fails.
        if not ("content-length" in response.headers or response.raw.chunked or name.endswith(".zip")):
            raise ValueError(f"the server gave no length for {name}, so it might be cut off")

    print(f"Downloading {name} from {urlsplit(url).netloc}", file=sys.stderr, flush=True)
    fetch = pooch.HTTPDownloader(
        sys.stderr.isatty(), CHUNK_BYTES, timeout=TIMEOUT_SECONDS, hooks={"response": check_headers}
    )
    try:
        fetch(url, body, None)
    except OSError:
        if body.tell():
            raise OSError(f"{name} was cut off after {body.tell():,} bytes") from None
        raise

    body.seek(0)
    if not (start := body.read(CHUNK_BYTES)) or WEB_PAGE.match(start):
        raise ValueError(f"the server sent {'a web page' if start else 'nothing'} in place of {name}")
    body.seek(0)
    if sha256 and hashlib.file_digest(body, "sha256").hexdigest() != sha256:
        raise ValueError(f"the SHA-256 of {name} does not match the known one")
    body.seek(0)
