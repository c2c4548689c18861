"""Digests of code, so that an edit never meets a stale fit or stale preprocessing."""

import ast
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from enum import Enum
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import torch

from smoothbench.digest import digest

_LIBRARY_FOLDERS = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")}
# The core is versioned by NUMERICS_VERSION instead, so that a release need not discard stored fits.
_FRAMEWORK = {"smoothbench", "torch", "torch_geometric", *sys.stdlib_module_names}


def fingerprint(code: Any) -> str:
    """A digest that changes when a class or function is edited.

    It covers the source of the defining module and of all that the module imports from its own package.
    Code from a script, a notebook or the inside of a function has no module to itself: there it covers
    the compiled code and the globals that the code reads.
    """
    return digest(_Describer().describe(code))


def source_files(code: Any) -> dict[Path, str]:
    """The files that `fingerprint` reads for this code, with the digest of each."""
    describer = _Describer()
    describer.describe(code)
    return describer.files


def _module_file(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None)
    return Path(file) if name != "__main__" and file and Path(file).is_file() else None


def _sources(module: str, file: Path) -> dict[Path, str]:
    """Digests of a module's file and of the files that it imports from its package, or from beside it."""
    in_package = "." in module or file.stem == "__init__"
    root = file.parents[module.count(".") + (file.stem == "__init__")]
    prefix = module.partition(".")[0] + "." if in_package or root in _LIBRARY_FOLDERS else ""
    found: dict[Path, bytes] = {}
    pending = [file]
    while pending:
        if (path := pending.pop()) in found:
            continue
        found[path] = path.read_bytes().replace(b"\r\n", b"\n")
        if path.suffix == ".py":
            names = _imports(found[path], path.relative_to(root).parts[:-1], root)
            own = (_locate(name, root) for name in names if f"{name}.".startswith(prefix))
            pending += filter(None, own)
    return {path: hashlib.sha256(source).hexdigest() for path, source in found.items()}


def _imports(source: bytes, package: tuple[str, ...], root: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) - node.level + 1] if node.level else ()
            base = ".".join(filter(None, [*anchor, node.module]))
            for alias in node.names:
                submodule = f"{base}.{alias.name}"
                yield submodule if _locate(submodule, root) else base


def _locate(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()), None)


class _Describer:
    """Turns live objects into JSON values that are equal in every process."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self.files: dict[Path, str] = {}

    def describe(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | complex() | str() | bytes():
                return repr(value)
            case list() | tuple():
                return [self.describe(item) for item in value]
            case set() | frozenset():
                return sorted(digest(self.describe(item)) for item in value)
            case dict():
                return self.describe(list(value.items()))
            case torch.Tensor() | np.ndarray():
                return digest(value)
            case CodeType():
                return self.describe([value.co_code, value.co_names, value.co_varnames, value.co_consts])
            case ModuleType():
                return self._module(value.__name__)
            case type() | FunctionType():
                return self._definition(value)
            case partial():
                return self.describe([value.func, value.args, value.keywords])
            case Enum():
                return self.describe([value.name, value.value])
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
        if hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        if type(value).__module__ == "__main__" and hasattr(value, "__dict__"):  # Its pickle holds a random id.
            return self.describe([type(value), vars(value)]) if self._first_sight(value) else type(value).__name__
        try:
            return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
        except Exception:  # It cannot be sent to a worker either, and that attempt reports the cause.
            return type(value).__name__

    def _read(self, module: str, file: Path) -> list[str]:
        sources = _sources(module, file)
        self.files |= sources
        return list(sources.values())

    def _first_sight(self, value: object) -> bool:
        is_new = id(value) not in self._seen
        self._seen.add(id(value))
        return is_new

    def _module(self, name: str) -> Any:
        """A user's own module counts by its source, a library by its name."""
        file = _module_file(name)
        is_own = file and name.partition(".")[0] not in _FRAMEWORK and _LIBRARY_FOLDERS.isdisjoint(file.parents)
        return self._read(name, file) if file and is_own else name

    def _definition(self, code: type | FunctionType) -> Any:
        module = code.__module__ or ""
        if module.partition(".")[0] in _FRAMEWORK or not self._first_sight(code):
            return code.__qualname__
        parts: list[Any] = [code.__qualname__]
        if file := _module_file(module):
            parts.append(self._read(module, file))
        if isinstance(code, type):
            parts.append(self.describe(code.__bases__))
        if not file or "<" in code.__qualname__:  # A local definition or a lambda: its name does not identify it.
            parts.append(self.describe(_members(code) if isinstance(code, type) else _parts(code)))
        return parts


def _members(cls: type) -> dict[str, Any]:
    """What the body of a class defines, without the interpreter's own entries."""
    return {
        name: member
        for name, member in sorted(vars(cls).items())
        if name != "__annotate_func__"  # Its closure holds the class's line number.
        and (inspect.isfunction(member) or not name.startswith(("__", "_abc_")))
    }


def _parts(function: FunctionType) -> list[Any]:
    read = {name: function.__globals__[name] for name in _names(function.__code__) if name in function.__globals__}
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, read, closure]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
