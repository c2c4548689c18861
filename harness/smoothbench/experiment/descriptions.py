"""What `list` and `describe` say of a component, read from its class."""

import inspect
from collections.abc import Mapping
from typing import Any

from smoothbench.data import DataFiles
from smoothbench.errors import RequestError
from smoothbench.experiment.dataset_facts import dataset_facts, dataset_lines
from smoothbench.experiment.datasets import load_dataset
from smoothbench.model import Backbone, Component, DatasetSource, Part, Probe
from smoothbench.model.method import Method
from smoothbench.model.parameters import Parameter, parameters_of
from smoothbench.model.settings import TASK_DEFAULTS
from smoothbench.registry import KINDS, Plugin, Registry, kind_of

_TAGS = {"node": "node tasks", "graph": "graph tasks", "ego": "ego networks"}


def described(text: str, registry: Registry, files: DataFiles) -> list[dict[str, Any]]:
    """The components of this name, or the dataset that the text stands for. A dataset is loaded, if it can be."""
    named = [registry.get(kind, text) for kind in KINDS if registry.has(kind, text)]
    entries = [description(component, registry) for component in named if not issubclass(component, DatasetSource)]
    if entries and len(entries) == len(named):
        return entries
    try:
        loaded = load_dataset(text, registry, files)
    except RequestError as error:
        if not named and str(error).startswith("Unknown dataset"):
            registry.find(text.partition("[")[0], *KINDS)  # Raises, with the nearest name of any kind.
        if not named:
            raise
        # A source that reads a format has no data of its own to miss.
        return [
            description(named[0], registry) | {"error": None if named[0].defines("recognise") else str(error)},
            *entries,
        ]
    assert loaded.source is not None
    entry = description(type(loaded.source), registry) | {"name": loaded.dataset.name, "url": loaded.source.url}
    entry["parameters"] = dict(loaded.values)
    return [entry | dataset_facts(loaded), *entries]


def description(component: type[Component], registry: Registry) -> dict[str, Any]:
    summary, _, details = inspect.cleandoc(component.__doc__ or "").partition("\n\n")
    entry: dict[str, Any] = {
        "name": component.name,
        "kind": kind_of(component),
        "plugin": registry.plugin_of(component).name,
        "summary": " ".join(summary.split()),
        "details": details,
        "paper": component.paper,
        "parameters": {name: _default(parameter) for name, parameter in parameters_of(component).items()},
    }
    if issubclass(component, DatasetSource):
        entry["url"] = component.url
    if issubclass(component, Probe):
        entry["default"] = component.default
    if issubclass(component, Part):
        entry["tasks"] = list(component.tasks)
        entry["exemptions"] = dict(component.exemptions)
        entry["space"] = {name: str(where) for name, where in component.space.items()}
        entry["presets"] = {tag: dict(values) for tag, values in component.presets.items()}
    if issubclass(component, Backbone):
        entry["space"] = {name: str(where) for name, where in component.training_space.items()} | entry["space"]
        entry["settings"] = {task: _settings(component, task) for task in component.tasks}
        entry["presets"] = {tag: values for tag, values in entry["presets"].items() if tag not in TASK_DEFAULTS}
    return entry


def _default(parameter: Parameter) -> Any:
    return parameter.default if isinstance(parameter.default, bool | int | float | str | None) else "(required)"


def _settings(backbone: type[Backbone], task: str) -> dict[str, Any]:
    depth, params = Method(backbone).defaults([task])
    own = parameters_of(backbone)
    short = {key.rpartition(".")[2]: value for key, value in params.items()}
    return {"depth": depth} | {
        key: value for key, value in short.items() if key not in own or value != own[key].default
    }


def plugin_description(plugin: Plugin) -> dict[str, Any]:
    names = [component.name for component in plugin.components]
    return {
        "name": plugin.name,
        "kind": "plugin",
        "origin": plugin.origin,
        "summary": f"Cannot be loaded. {plugin.error}" if plugin.error else ", ".join(names),
        "components": names,
        "error": plugin.error,
    }


def facts(entry: Mapping[str, Any]) -> dict[str, str]:
    """The labelled lines that follow a component's docstring."""

    def pairs(values: Mapping[str, Any]) -> str:
        return ", ".join(f"{key}={value}" for key, value in values.items())

    lines = {
        **(dataset_lines(dict(entry)) if "nodes" in entry else {"Not loaded": entry.get("error")}),
        "Source": entry.get("url"),
        "Credit" if entry["kind"] == "dataset" else "Paper": entry["paper"],
        "Tasks": ", ".join(entry.get("tasks", ())),
        "Parameters": pairs(entry["parameters"]),
        **{f"On {task} tasks": pairs(values) for task, values in entry.get("settings", {}).items()},
        **{f"On {_TAGS.get(tag, tag)}": pairs(values) for tag, values in entry.get("presets", {}).items()},
        "Search space": "; ".join(f"{name} in {where}" for name, where in entry.get("space", {}).items()),
        **{f"Exempt from {check}": reason for check, reason in entry.get("exemptions", {}).items()},
    }
    return {label: text for label, text in lines.items() if text}


def as_text(entry: Mapping[str, Any]) -> str:
    lines = facts(entry)
    width = max(map(len, lines), default=0)
    table = "\n".join(f"{label:{width}}  {text}" for label, text in lines.items())
    title = f"{entry['name']} ({entry['kind']}, from the plugin {entry['plugin']})"
    return "\n\n".join(filter(None, [f"{title}\n{entry['summary']}".strip(), entry["details"], table]))
