"""Packs fits, datasets and code for workers. Classes from a script, notebook or plugin file travel by value."""

import io
import sys
from collections.abc import Iterable
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import cloudpickle
import torch

from smoothbench.data import Dataset
from smoothbench.fingerprint import source_files
from smoothbench.training import NUMERICS_VERSION, FitSpec
from smoothbench.workers.worker import Job


class Shipper:
    """Packs the fits of one command, whose methods and probes are these `components`."""

    def __init__(self, components: Iterable[type], timeout: float | None) -> None:
        by_value = {
            getattr(sys.modules.get(name), "__file__", None) for name in cloudpickle.list_registry_pickle_by_value()
        }
        found = {path: digest for component in components for path, digest in source_files(component).items()}
        self._files = {path: digest for path, digest in found.items() if str(path) not in by_value}
        self._modules = {_module_name(path): digest for path, digest in self._files.items()}
        self._timeout = timeout

    def job(self, spec: FitSpec) -> Job:
        return Job(dumps(spec), NUMERICS_VERSION, self._modules, self._timeout)

    def write(self, dataset: Dataset, file: BinaryIO) -> None:
        """In torch's format, whose tensors a worker can map into memory."""
        torch.save(dataset, file, pickle_module=cloudpickle)

    def sources(self) -> dict[str, bytes]:
        """The modules that the components import from beside them, for a machine that lacks them."""
        packages = {parent / "__init__.py" for path in self._files for parent in _packages(path)}
        siblings = {file for package in packages for file in package.parent.glob("*.py")}
        return {_relative(path).as_posix(): path.read_bytes() for path in {*self._files, *siblings}}


def _packages(path: Path) -> list[Path]:
    return list(takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))


def _relative(path: Path) -> Path:
    return path.relative_to(path.parents[len(_packages(path))])


def _module_name(path: Path) -> str:
    return ".".join(_relative(path).with_suffix("").parts).removesuffix(".__init__")


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A function that mentions both `torch` and `layout.classes` makes cloudpickle send `torch.classes` along,
        # and it knows only plain modules, not torch's subclasses of them.
        if isinstance(value, ModuleType) and type(value) is not ModuleType:
            return import_module, (value.__name__,)
        return super().reducer_override(value)
