"""The commands that show what is installed: list and describe."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from smoothbench import api
from smoothbench.cli.options import AsJson, Data, Plugins
from smoothbench.errors import unknown

if TYPE_CHECKING:
    from smoothbench.registry import Registry

LISTS = ("datasets", "backbones", "mitigations", "probes", "suites", "plugins")


def list_components(
    kind: Annotated[str | None, typer.Argument(metavar=f"[{'|'.join(LISTS)}]", help="Default: all.")] = None,
    plugins: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List what the plugins offer."""
    if kind is not None and kind.lower() not in LISTS:
        raise unknown("kind", kind, LISTS)
    registry = _registry(plugins)
    groups = {name: _entries(name, registry) for name in ([kind.lower()] if kind else LISTS)}
    if as_json:
        print(json.dumps([entry for entries in groups.values() for entry in entries], indent=2))
        return
    width = max((len(entry["name"]) for entries in groups.values() for entry in entries), default=0)
    sections = [
        "\n".join([name.capitalize(), *(f"  {entry['name']:{width}}  {_summary(entry)}" for entry in entries)])
        for name, entries in groups.items()
    ]
    print("\n\n".join(sections))


def describe(
    name: Annotated[str, typer.Argument(help="A backbone, mitigation, probe or dataset, or a path.")],
    plugins: Plugins = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Show a method's equation, paper, defaults and search space, or a dataset's size, splits and credit."""
    from smoothbench.experiment.datasets import data_files
    from smoothbench.experiment.descriptions import as_text, described

    with redirect_stdout(sys.stderr):
        found = described(name, _registry(plugins), data_files(data))
    print(json.dumps(found, indent=2) if as_json else "\n\n".join(map(as_text, found)))


def _registry(plugins: list[Path] | None) -> "Registry":
    with redirect_stdout(sys.stderr):  # Plugins may print.
        return api.load_plugins(plugins or [])


def _entries(kind: str, registry: "Registry") -> list[dict[str, Any]]:
    from smoothbench.experiment.descriptions import description, plugin_description

    if kind == "suites":
        from smoothbench.experiment.suites import RESULTS, load_suite, shipped_suites

        return [
            {
                "name": name,
                "kind": "suite",
                "summary": load_suite(name).description,
                "published": file.with_name(RESULTS).exists(),
            }
            for name, file in shipped_suites().items()
        ]
    if kind == "plugins":
        return [plugin_description(plugin) for plugin in registry.plugins]
    return [description(component, registry) for component in registry.all(kind.removesuffix("s"))]


def _summary(entry: dict[str, Any]) -> str:
    return entry["summary"] + "".join(f" ({flag})" for flag in ("default", "published") if entry.get(flag))
