"""The folder that holds a user's results."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from smoothbench.errors import RequestError
from smoothbench.report import write_whole

FORMAT = 2
DEFAULT_FOLDER = "smoothbench-results"


class Workspace:
    """workspace.json (format and place), mlflow.db, optuna.db and artifacts/. Nothing is written until `create`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or os.environ.get("SMOOTHBENCH_WORKSPACE") or DEFAULT_FOLDER).expanduser().resolve()
        self.lock = FileLock(self.folder / "workspace.lock")
        self._manifest = self.folder / "workspace.json"

    @property
    def exists(self) -> bool:
        return self._manifest.is_file()

    def require(self) -> Workspace:
        if not self.exists:
            raise RequestError(f"There are no results in {self.folder}. Run something first, or pass --workspace.")
        return self

    @property
    def artifacts(self) -> str:
        return (self.folder / "artifacts").as_uri()

    def create(self) -> None:
        """Make the folder a workspace, unless it is one."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self.lock:
                if not self.exists:
                    self.record_place()
        except OSError as error:
            raise RequestError(f"The workspace {self.folder} cannot be written: {error.strerror}.") from error

    def recorded_artifacts(self) -> str:
        """Where the artifacts were when the workspace was last opened. It differs after a move or a copy."""
        try:
            manifest = json.loads(self._manifest.read_bytes())
            version, artifacts = manifest["format"], manifest["artifacts"]
        except (ValueError, KeyError, TypeError) as error:
            raise RequestError(f"{self._manifest} is not the manifest of a smoothbench workspace.") from error
        if version not in range(1, FORMAT + 1):
            raise RequestError(f"{self.folder} has workspace format {version}. Upgrade smoothbench to open it.")
        return artifacts

    def record_place(self) -> None:
        write_whole(self._manifest, json.dumps({"format": FORMAT, "artifacts": self.artifacts}).encode())

    def database(self, name: str, initialise: Callable[[str], None]) -> str:
        """The address of a SQLite database here. A new one is built aside, as half of one would never open."""
        path = self.folder / name
        with self.lock:
            if not path.exists():
                scratch = self.folder / f"{name}.partial"
                shutil.rmtree(scratch, ignore_errors=True)  # Left by a command that was killed here.
                scratch.mkdir()
                initialise(_address(scratch / name))
                (scratch / name).replace(path)
                shutil.rmtree(scratch)
        return _address(path)


def _address(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"
