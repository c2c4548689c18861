"""Finds a dataset's raw files, and downloads them where they are missing."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urldefrag

from filelock import FileLock

from smoothbench.data.cache import cache_folder
from smoothbench.data.download import damaged, download, missing
from smoothbench.errors import RequestError, root_cause


@dataclass(frozen=True)
class DataFiles:
    """The user's data folder, which is only ever read, and behind it the download cache."""

    root: Path | None = None

    def local(self, relative: str) -> Path | None:
        """The file or folder at `relative` in the user's data folder, if it is there. Nothing is downloaded."""
        if self.root and not self.root.is_dir():  # A typing error must not start a download.
            raise RequestError(f"The data folder {self.root} does not exist.")
        return self.root / relative if self.root and (self.root / relative).exists() else None

    def folder(self, relative: str, needs: Sequence[str], urls: Mapping[str, str | None]) -> Path:
        """The folder at `relative` that holds the files `needs`.

        Args:
            urls: Where to download them from, each address with its SHA-256 if that is known. A file is named after
                the end of its path, or after a `#name` that follows the address. A zip archive is unpacked without
                its folders. If `needs` has sub-folders, only the members whose paths end in those names are kept.
        """
        if (own := self.local(relative)) and not missing(own, needs):
            return own
        target = cache_folder() / "data" / relative

        def is_ready() -> bool:
            return not missing(target, needs) and not damaged(target, urls)

        if is_ready():
            return target
        try:
            if os.environ.get("SMOOTHBENCH_OFFLINE"):
                raise OSError("SMOOTHBENCH_OFFLINE is set")
            if not urls:
                raise OSError("no address is known")
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not is_ready():
                    download(urls, needs, target)
        except (OSError, ValueError) as error:
            place = (self.root or Path("DIR")) / relative
            problem = f"{target / broken[0]} is damaged" if (broken := damaged(target, urls)) else "Missing data"
            raise RequestError(
                f"{problem}, and it could not be downloaded{_origin(list(urls))} ({root_cause(error).split('. ')[0]}). "
                f"Put {', '.join(missing(place, needs))} in {place}" + ("." if self.root else " and pass --data DIR.")
            ) from error
        return target


def _origin(urls: Sequence[str]) -> str:
    """The address of a single file, and otherwise the folders that hold them."""
    places = dict.fromkeys(urldefrag(url).url if len(urls) == 1 else url.rpartition("/")[0] for url in urls)
    return f" from {' and '.join(places)}" if places else ""
