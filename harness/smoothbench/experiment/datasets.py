"""Turns what a request names as a dataset into one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smoothbench.data import DataFiles, Dataset
from smoothbench.data.pyg import from_pyg
from smoothbench.errors import RequestError, unknown
from smoothbench.experiment.notation import Term, parse_terms
from smoothbench.model import DatasetSource
from smoothbench.model.parameters import parameters_of
from smoothbench.model.values import Value
from smoothbench.registry import Registry
from smoothbench.training import Failure


def data_files(folder: str | Path | None) -> DataFiles:
    if not (folder := folder or os.environ.get("SMOOTHBENCH_DATA")):
        return DataFiles()
    return DataFiles(Path(folder).expanduser())


@dataclass(frozen=True)
class Loaded:
    """A dataset, the source that loaded it, and how a command would name it. Python objects have neither."""

    dataset: Dataset
    source: DatasetSource | None = None
    text: str | None = None
    values: Mapping[str, Value] = field(default_factory=dict)


def load_dataset(given: Any, registry: Registry, files: DataFiles) -> Loaded:
    """A dataset from a name, a path, a `DatasetSource` class, PyG objects, or a `Dataset`."""
    if isinstance(given, Dataset):
        return Loaded(given)
    if isinstance(given, type):
        registry.add(given)
        return Loaded(load_dataset(given.name, registry, files).dataset)  # type: ignore[attr-defined]
    try:
        if isinstance(given, Path):  # Never a name, though Path("./a") prints as one.
            return _load_recognised(os.path.join(".", given.expanduser()), registry, files)  # noqa: PTH118
        return _load_text(given, registry, files) if isinstance(given, str) else Loaded(from_pyg(given))
    except RequestError:
        raise
    except Exception as error:
        what = given if isinstance(given, str | Path) else f"the {type(given).__name__}"
        failure = Failure.raised(error)
        cause = str(error) if isinstance(error, ValueError | OSError) else f"{failure.message} {failure.place}"
        raise RequestError(f"Cannot use {what} as a dataset: {cause.removesuffix('.')}.") from error


def _load_text(text: str, registry: Registry, files: DataFiles) -> Loaded:
    """A source's name wins over a file of that name, which ./NAME reaches."""
    if not registry.has("dataset", text.partition("[")[0].strip()):
        return _load_recognised(os.path.expanduser(text), registry, files)  # noqa: PTH111
    term, *others = parse_terms(text)
    if others:
        raise RequestError(f"{text!r} is not a dataset. The dataset comes first, and the methods after it.")
    source = registry.get("dataset", term.name)
    values = _checked(source, term.values)
    defaults = {key: parameter.default for key, parameter in parameters_of(source).items()}
    label = str(Term(source.name, {key: value for key, value in values.items() if value != defaults[key]}))
    loaded = _load(source, values, files, label)
    if source.defines("recognise"):
        return _named_apart(loaded, registry)
    loaded.dataset.name = label
    return loaded


def _named_apart(loaded: Loaded, registry: Registry) -> Loaded:
    """A file that is named like a known dataset must not share its leaderboard and presets, and retire its rows."""
    name = loaded.dataset.name
    if registry.has("dataset", name) and registry.get("dataset", name) is not type(loaded.source):
        loaded.dataset.name = f"./{name}"
    return loaded


def _load_recognised(text: str, registry: Registry, files: DataFiles) -> Loaded:
    readers = [source for source in registry.all("dataset") if source.defines("recognise")]
    for source in readers:
        if (values := source.recognise(text, files)) is not None:
            return _named_apart(_load(source, _checked(source, values), files, text), registry)
    if text and Path(text).exists():
        formats = ", ".join(source.name for source in readers)
        raise RequestError(f"{text} is in none of the formats {formats}. `smoothbench describe NAME` explains each.")
    name = text.partition("[")[0].strip()
    if Path(name).name != name or Path(name).suffix:
        raise RequestError(f"There is no file or folder {text}.")
    if len(parse_terms(text)) > 1:
        raise RequestError(f"{text!r} is not a dataset. The dataset comes first, and the methods after it.")
    return registry.get("dataset", name)  # Raises, with the nearest name.


def _checked(source: type[DatasetSource], given: Mapping[str, Any]) -> dict[str, Value]:
    parameters = parameters_of(source)
    for key in given.keys() - parameters.keys():
        raise unknown(f"parameter of {source.name}:", key, parameters)
    return {
        key: parameter.check(f"{source.name}.{key}", given.get(key, parameter.default))
        for key, parameter in parameters.items()
    }


def _load(source: type[DatasetSource], values: Mapping[str, Value], files: DataFiles, text: str) -> Loaded:
    instance = source(**values)
    loaded = instance.load(files)
    return Loaded(loaded if isinstance(loaded, Dataset) else from_pyg(loaded), instance, text, values)
