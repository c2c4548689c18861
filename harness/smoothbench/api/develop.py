"""Loading and checking plugins."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smoothbench.registry import Registry
    from smoothbench.testing import Verdicts


def check(method: Any, *, plugins: Any = ()) -> "Verdicts":
    """Run the conformance checks on a method, or on a mitigation alone.

    In a test, write `assert not sb.check(Mine).failures`.
    """
    from smoothbench.testing import check_method

    return check_method(method, load_plugins(plugins))


def load_plugins(plugins: Any) -> "Registry":
    from smoothbench.registry import Registry

    given = list(plugins) if isinstance(plugins, list | tuple) else [plugins]
    registry = Registry(item for item in given if isinstance(item, str | Path))
    for item in given:
        if not isinstance(item, str | Path):
            registry.add(item)
    for plugin in registry.plugins:
        if plugin.error:
            warnings.warn(f"The plugin {plugin.name} cannot be loaded. {plugin.error}", stacklevel=2)
    return registry
