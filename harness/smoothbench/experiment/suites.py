"""Suites: comparisons kept as a TOML file. Those under leaderboards/ ship with the package."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, MinLen
from pydantic import BaseModel, ConfigDict, ValidationError

from smoothbench.errors import RequestError, unknown
from smoothbench.experiment.request import Request, Tuning
from smoothbench.report import Row
from smoothbench.store.results_file import read_results

MAX_BYTES = 2**20
RESULTS = "results.csv"
Names = Annotated[list[str], MinLen(1)]
Count = Annotated[int, Ge(1)]


class _Terms(BaseModel):
    """The keys of a [[comparison]]. At the top of the file, they are the defaults of every comparison."""

    model_config = ConfigDict(extra="forbid", strict=True)

    datasets: Names | None = None
    methods: Names | None = None
    depths: Annotated[list[Count], MinLen(1)] | None = None
    protocol: str = "standard"
    splits: str | None = None
    seeds: Count | None = None
    params: dict[str, Any] = {}
    probes: list[str] | None = None
    trials: Annotated[int, Ge(0)] | None = None
    sampler: str | None = None
    prune: bool = False
    space: dict[str, Any] = {}


class _File(_Terms):
    description: str = ""
    featured: list[str] = []
    comparison: list[_Terms] = []


@dataclass(frozen=True)
class Suite:
    """Only a suite.toml has a `folder` of its own, for its results."""

    name: str
    description: str
    featured: list[str]
    requests: list[Request]
    folder: Path | None

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(_name(given) for request in self.requests for given in request.datasets))

    def published_rows(self) -> list[Row]:
        return read_results(self.folder / RESULTS) if self.folder and (self.folder / RESULTS).exists() else []

    def only(self, datasets: Sequence[str]) -> Suite:
        """The suite on some of its datasets."""
        known, wanted = {name.lower() for name in self.datasets}, {name.lower() for name in datasets}
        for name in datasets:
            if name.lower() not in known:
                raise unknown(f"dataset of {self.name}:", name, self.datasets)
        requests = (
            replace(request, datasets=[given for given in request.datasets if _name(given).lower() in wanted])
            for request in self.requests
        )
        return replace(self, requests=[request for request in requests if request.datasets])


def _name(dataset: str | Path) -> str:
    return dataset.name if isinstance(dataset, Path) else dataset


def shipped_suites() -> dict[str, Path]:
    found = {folder.name: folder / "suite.toml" for folder in files("smoothbench_leaderboards").iterdir()}
    return {name: Path(str(file)) for name, file in sorted(found.items()) if file.is_file()}


def load_suite(given: str | Path) -> Suite:
    """A shipped suite by name, a TOML file, or a folder that holds suite.toml."""
    shipped, path = shipped_suites(), Path(given).expanduser()
    if isinstance(given, str) and given.lower() in shipped:
        path = shipped[given.lower()]
    elif path.is_dir():
        path /= "suite.toml"
    elif isinstance(given, str) and path.name == given and not path.suffix and not path.exists():
        raise unknown("suite", given, shipped)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is over the limit of 1 MiB")
        parsed = _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        requests = [_request(parsed, number, path) for number in range(len(parsed.comparison) or 1)]
    except ValidationError as error:
        raise RequestError(f"{path}: {_problem(error)}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise RequestError(f"{path}: {getattr(error, 'strerror', None) or error}.") from error
    folder = path.absolute().parent if path.stem == "suite" else None
    return Suite(folder.name if folder else path.stem, parsed.description, parsed.featured, requests, folder)


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    *table, key = (part for part in first["loc"] if isinstance(part, str))
    where = f"in comparison {int(first['loc'][1]) + 1}, " if table else ""
    if first["type"] == "extra_forbidden":
        message = str(unknown("key", key, (_Terms if table else _File).model_fields))
        return where + message[0].lower() + message[1:]
    return f"{where}{key} = {first['input']!r} is not allowed. {first['msg']}."


def _request(parsed: _File, number: int, path: Path) -> Request:
    own = parsed.comparison[number] if parsed.comparison else _Terms()
    terms = parsed.model_copy(update=own.model_dump(exclude_unset=True))
    where = f"comparison {number + 1}" if parsed.comparison else "the suite"
    if terms.datasets is None or terms.methods is None:
        raise ValueError(f"{where} lacks the key {'datasets' if terms.datasets is None else 'methods'}")
    space, tuning = _flat(parsed.space) | _flat(own.space), None
    if terms.trials or (terms.trials is None and terms.sampler):
        tuning = Tuning(terms.trials, terms.sampler or "tpe", terms.prune, space)
    elif terms.trials is None and (space or terms.prune):
        raise ValueError(f"{where} has {'space' if space else 'prune'}, but lacks the key trials")
    return Request(
        datasets=[path.parent / name if name.startswith(("./", "../")) else name for name in terms.datasets],
        methods=terms.methods,
        depths=terms.depths,
        seeds=terms.seeds,
        tuning=tuning,
        params=_flat(parsed.params) | _flat(own.params),
        protocol=terms.protocol,
        splits=terms.splits and path.parent / terms.splits,
        probes=terms.probes,
        origin=f"{path}, {where}" if parsed.comparison else str(path),
    )


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads COMPONENT.PARAM as a table within a table."""
    inner = {key: value if isinstance(value, dict) else {"": value} for key, value in table.items()}
    return {f"{key}.{name}".removesuffix("."): value for key, values in inner.items() for name, value in values.items()}
