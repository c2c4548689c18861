"""Finds plugins, and looks up their components by name."""

import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import pluggy

from smoothbench import hookspecs
from smoothbench.digest import digest
from smoothbench.errors import RequestError, unknown
from smoothbench.model import Backbone, Component, DatasetSource, Mitigation, Probe

KINDS: dict[str, type[Component]] = {
    "dataset": DatasetSource,
    "backbone": Backbone,
    "mitigation": Mitigation,
    "probe": Probe,
}
NAME = re.compile(r"[A-Za-z0-9][\w-]*", re.ASCII)


@dataclass
class Plugin:
    name: str
    origin: str
    components: list[type[Component]] = field(default_factory=list)
    error: str | None = None
    file: str | None = None
    built_in: bool = False


class Registry:
    """The components of the installed plugins and of the given plugin files.

    An installed plugin that fails is set aside with its cause, and the rest keep working.
    A file that fails is an error, since it was asked for.
    """

    def __init__(self, files: Iterable[str | Path] = ()) -> None:
        self.plugins: list[Plugin] = []
        self._tables: dict[str, dict[str, tuple[Any, Plugin]]] = {kind: {} for kind in KINDS}
        for entry in sorted(entry_points(group="smoothbench"), key=lambda entry: entry.name):
            plugin = Plugin(entry.name, entry.value, built_in=bool(entry.dist and entry.dist.name == "smoothbench"))
            try:
                plugin.components = _components(entry.load())
            except Exception as error:
                plugin.error = _cause(error)
            self._register(plugin)
        for path, file in {Path(file).resolve(): file for file in files}.items():
            self._register(replace(_plugin_from_file(path), file=str(file)))

    def _register(self, plugin: Plugin) -> None:
        self.plugins.append(plugin)
        for component in plugin.components:
            kind = kind_of(component)
            rival, owner = self._tables[kind].setdefault(component.name.lower(), (component, plugin))
            if rival is not component:
                raise RequestError(
                    f"Two {kind}s are named {component.name!r}: one from {owner.origin} and one from "
                    f"{plugin.origin}. Rename one, or leave its plugin out."
                )

    def add(self, component: Any) -> None:
        """Accept a class that was passed from Python. For this request it hides any namesake."""
        plugin = Plugin("python", "Python", [_checked(component, Component)])
        self._tables[kind_of(component)][component.name.lower()] = component, plugin

    def all(self, kind: str) -> list[Any]:
        return [component for _, (component, _) in sorted(self._tables[kind].items())]

    def has(self, kind: str, name: str) -> bool:
        return name.lower() in self._tables[kind]

    def find(self, name: str, *kinds: str) -> list[Any]:
        """The components of these kinds that have this name, in any case. There is at least one."""
        having = [kind for kind in KINDS if name.lower() in self._tables[kind]]
        if found := [self._tables[kind][name.lower()][0] for kind in having if kind in kinds]:
            return found
        if having:
            raise RequestError(f"{name!r} is a {having[0]}, but a {kinds[0]} is needed in its place.")
        names = [component.name for kind in kinds for component in self.all(kind)]
        raise unknown(kinds[0] if len(kinds) == 1 else "name", name, names)

    def get(self, kind: str, name: str) -> Any:
        return self.find(name, kind)[0]

    def plugin_of(self, component: type[Component]) -> Plugin:
        return self._tables[kind_of(component)][component.name.lower()][1]


def kind_of(component: type[Component]) -> str:
    return next(kind for kind, base in KINDS.items() if issubclass(component, base))


def _components(module: object) -> list[type[Component]]:
    manager = pluggy.PluginManager("smoothbench")
    manager.add_hookspecs(hookspecs)
    manager.register(module)
    manager.check_pending()
    return [
        _checked(component, base)
        for kind, base in KINDS.items()
        for offered in getattr(manager.hook, f"smoothbench_{kind}s")()
        for component in offered
    ]


def _checked(component: Any, base: type[Component]) -> type[Component]:
    if not (isinstance(component, type) and issubclass(component, base) and issubclass(component, (*KINDS.values(),))):
        raise RequestError(f"{component!r} is not a subclass of smoothbench.{base.__name__}.")
    if not NAME.fullmatch(str(getattr(component, "name", ""))):
        raise RequestError(f"{component.__name__} needs a `name` of letters, digits, '-' and '_'.")
    return component


def _plugin_from_file(path: Path) -> Plugin:
    if not path.is_file():
        raise RequestError(f"The plugin file {path} does not exist.")
    module = ModuleType(f"smoothbench_file_{digest(str(path))[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # As for a script, the modules beside it can be imported.
    try:
        # Compiled from source: Python's bytecode cache misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        components = _components(module)
    except Exception as error:
        raise RequestError(f"The plugin {path} cannot be loaded. {_cause(error)}") from error
    if not components:
        raise RequestError(f"The plugin {path} offers nothing. Mark a hook with @sb.hookimpl and return a list.")
    cloudpickle.register_pickle_by_value(module)  # Workers then run the very code that was loaded here.
    return Plugin(path.stem, str(path), components)


def _cause(error: Exception) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]

    where = f" ({Path(frames[0].filename).name}, line {frames[0].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"
