"""Turns a request into rows. Whatever can be refused is refused here, before any training."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import torch
from annotated_types import Ge, Le

from smoothbench.data import DataFiles, Dataset, Split
from smoothbench.digest import digest
from smoothbench.errors import RequestError, unknown
from smoothbench.experiment.assignments import assign_settings
from smoothbench.experiment.datasets import load_dataset
from smoothbench.experiment.freshness import require_fresh
from smoothbench.experiment.memory import check_memory
from smoothbench.experiment.methods import NamedMethod, resolve_method
from smoothbench.experiment.protocols import PROTOCOLS
from smoothbench.experiment.request import Request
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.transport import dumps
from smoothbench.fingerprint import fingerprint
from smoothbench.model import Probe
from smoothbench.model.method import Method, Params
from smoothbench.model.parameters import Parameter
from smoothbench.model.settings import MAX_DEPTH
from smoothbench.registry import Registry

MAX_REPEATS = 10_000
SEEDS_ON_ONE_SPLIT = 5


def plan(request: Request, registry: Registry, files: DataFiles) -> list[RowPlan]:
    """The request's rows, each once, by dataset, method and depth."""
    if not request.datasets or not request.methods:
        raise RequestError("Name at least one dataset and one method.")
    if (protocol := request.protocol.lower()) not in PROTOCOLS:
        raise unknown("protocol", request.protocol, PROTOCOLS)
    methods = [resolve_method(given, registry) for given in request.methods]
    probes = _probes(request.probes, registry)
    require_fresh({*probes, *(part for named in methods for part in named.method.parts)})
    terms = _Terms(
        protocol=protocol,
        depths=[_count("depth", depth, MAX_DEPTH) for depth in request.depths or ()],
        seeds=_count("seeds", request.seeds, MAX_REPEATS),
        trials=_count("trials", request.trials, MAX_REPEATS),
        settings=assign_settings(request.params, [named.method for named in methods]),
        probes={probe: fingerprint(probe) for probe in probes},
    )
    datasets = [load_dataset(given, registry, files).dataset for given in request.datasets]
    if len({dataset.name for dataset in datasets}) < len({(dataset.name, dataset.edition) for dataset in datasets}):
        raise RequestError("Two different datasets have the same name.")
    sets_batches = any("batch_size" in {**terms.settings[named.method], **named.brackets} for named in methods)
    if sets_batches and all(dataset.task == "node" for dataset in datasets):
        raise RequestError("batch_size applies to graph tasks only: a node task trains on its whole graph.")
    rows = [row for dataset in datasets for row in terms.rows(dataset, methods)]
    return list({digest(row.identity): row for row in rows}.values())


@dataclass(frozen=True)
class _Terms:
    """What all rows of a request share. An empty or zero value stands for the default."""

    protocol: str
    depths: list[int]
    seeds: int
    trials: int
    settings: Mapping[Method, Params]
    probes: dict[type[Probe], str]

    def rows(self, dataset: Dataset, methods: Sequence[NamedMethod]) -> Iterator[RowPlan]:
        splits = PROTOCOLS[self.protocol](dataset)
        for named in methods:
            settings = self.settings[named.method]
            for depth in self.depths or [named.method.defaults(dataset.tags)[0]]:
                row = self._row(dataset, splits, named, depth, settings)
                # Where a mitigation changed the stem, the fair comparison is with the backbone on that stem.
                plain = named.plain()
                stem = {**plain.method.defaults(dataset.tags)[1], **settings, **plain.brackets}.get("stem")
                if row.params.get("stem") != stem:
                    yield self._row(dataset, splits, named.plain(stem=row.params["stem"]), depth, settings)
                yield row

    def _row(
        self, dataset: Dataset, splits: Sequence[Split], named: NamedMethod, depth: int, settings: Params
    ) -> RowPlan:
        method, brackets = named.method, named.brackets
        _, defaults = method.defaults(dataset.tags)
        given = {key: value for key, value in {**settings, **brackets}.items() if key in defaults}
        params = {key: method.parameters[key].check(key, value) for key, value in (defaults | given).items()}
        space = {key: where for key, where in method.space.items() if key in params} if self.trials else {}
        row = RowPlan(
            dataset=dataset,
            protocol=self.protocol,
            splits=splits,
            label=named.label,
            method=method,
            depth=depth,
            params=params,
            settings={
                key: value
                for key, value in given.items()
                if key not in brackets and (value != defaults[key] or key in space)
            },
            seeds=self.seeds or (SEEDS_ON_ONE_SPLIT if len(splits) == 1 else 1),
            trials=self.trials,
            space={key: where for key, where in space.items() if key not in given},
            probes=self.probes,
        )
        try:
            _rehearse(row)
        except ValueError as error:
            reason = str(error).removesuffix(".")
            raise RequestError(f"Cannot run {row.label} at depth {depth} on {dataset.name}: {reason}.") from error
        return row


def _rehearse(row: RowPlan) -> None:
    """Raise `ValueError` for a row that no fit could run."""
    check_memory(row)
    for key, where in row.space.items():
        for value in where.examples:
            row.method.parameters[key].check(f"the search range of {key} is invalid: {key}", value)
    try:
        dumps((row.method, list(row.probes)))
    except Exception as error:
        raise ValueError(f"its code cannot be sent to a worker ({error})") from error
    try:
        with torch.random.fork_rng(devices=[]):
            row.method.network(row.dataset, row.depth, row.params)
    except ValueError:
        raise
    except Exception:  # A fault in the plugin, not a refusal: its fits will record it, and the others go on.
        return


def _count(name: str, value: Any, limit: int) -> int:
    """A whole number from 1 to the limit, or 0 for one that was not given."""
    return 0 if value is None else int(Parameter(Annotated[int, Ge(1), Le(limit)], 1).check(name, value) or 0)


def _probes(given: Sequence[Any] | None, registry: Registry) -> list[type[Probe]]:
    if given is None:
        return [probe for probe in registry.all("probe") if probe.default]
    words = [item.lower() for item in given if isinstance(item, str)]
    if words in (["all"], ["none"]) and len(given) == 1:
        return registry.all("probe") if words == ["all"] else []
    for item in given:
        if not isinstance(item, str):
            registry.add(item)
    return [registry.get("probe", item if isinstance(item, str) else item.name) for item in given]
