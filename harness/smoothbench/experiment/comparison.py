"""One request: each of its methods, at each depth, on each dataset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Le

from smoothbench.data import DataFiles, Dataset
from smoothbench.errors import RequestError
from smoothbench.experiment.assignments import assigned, require_takers
from smoothbench.experiment.commands import command_for
from smoothbench.experiment.datasets import Loaded, load_dataset
from smoothbench.experiment.freshness import require_fresh
from smoothbench.experiment.methods import NamedMethod, resolve_method, resolve_probes
from smoothbench.experiment.protocols import Protocol, protocol_for
from smoothbench.experiment.rehearsal import rehearse
from smoothbench.experiment.request import Request, Tuning
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.search import MAX_TRIALS, plan_search
from smoothbench.fingerprint import fingerprint
from smoothbench.model.method import Params
from smoothbench.model.parameters import Parameter
from smoothbench.model.settings import MAX_DEPTH, TASK_SETTINGS, default_parts
from smoothbench.registry import Registry

MAX_SEEDS = 10_000
SEEDS_ON_ONE_SPLIT = 5
DEFAULT_TRIALS = 20


class Shared:
    """What the requests of one command load once."""

    def __init__(self, registry: Registry, files: DataFiles, device: str, trains_here: bool) -> None:
        self.registry = registry
        self.device = device
        self.trains_here = trains_here
        self.fingerprint: Callable[[type], str] = cache(fingerprint)
        self._load = lambda given: load_dataset(given, registry, files)
        self._load_once = cache(self._load)

    def load(self, given: Any) -> Loaded:
        return self._load_once(given) if isinstance(given, str | Path) else self._load(given)


class Comparison:
    """One request. What needs no data is checked on construction."""

    def __init__(self, request: Request, shared: Shared) -> None:
        if not request.datasets or not request.methods:
            raise RequestError("Name at least one dataset and one method.")
        self._request = request
        self._shared = shared
        self.added = [resolve_method(given, shared.registry) for given in request.added]
        self.methods = [resolve_method(given, shared.registry) for given in request.methods] + self.added
        probes = resolve_probes(request.probes, shared.registry)
        require_fresh({*probes, *(part for named in self.methods for part in named.method.parts)})
        self._probes = {probe: shared.fingerprint(probe) for probe in probes}
        self._depths = [_count("depth", depth, MAX_DEPTH) for depth in request.depths or ()]
        self._seeds = _count("seeds", request.seeds, MAX_SEEDS)
        tuning = request.tuning or Tuning()
        self._trials = _count("trials", tuning.trials, MAX_TRIALS)
        require_takers([*request.params, *tuning.space], [named.method for named in self.methods])
        if both := request.params.keys() & tuning.space.keys():
            raise RequestError(f"{min(both)} is both set and given a range.")
        self._settings = {named.method: self._set_for(named) for named in self.methods}

    def _set_for(self, named: NamedMethod) -> Params:
        method = named.method
        given = assigned(self._request.params, method) | assigned(self._request.overrides, method)
        return {key: method.parameters[key].check(key, value) for key, value in given.items()}

    def rows(self) -> Iterator[RowPlan]:
        request = self._request
        datasets = [self._shared.load(given) for given in request.datasets]
        given = {**request.params, **(request.tuning.space if request.tuning else {})}
        keys = {key for named in self.methods for key in (*assigned(given, named.method), *named.brackets)}
        for key, task in TASK_SETTINGS.items():
            if key in keys and all(loaded.dataset.task != task for loaded in datasets):
                raise RequestError(f"{key} applies to {task} tasks only.")
        for loaded in datasets:
            rows = list(self._rows_on(loaded.dataset, protocol_for(request.protocol, loaded.dataset, request.splits)))
            trials = self._budget(rows)
            for row in rows:
                row = replace(row, trials=trials)
                rehearse(row, self._shared.trains_here)
                yield replace(row, command=command_for(row, loaded, request, self._shared.registry))

    def _budget(self, rows: Sequence[RowPlan]) -> int:
        """The same for every method. Without `trials`, a grid search has enough for the largest of its own grids."""
        own = {named.label for named in self.methods[: len(self._request.methods)]}
        searches = [row.search for row in rows if row.search and row.label in own]
        if self._trials or not searches or searches[0].sampler != "grid":
            return self._trials or DEFAULT_TRIALS * bool(searches)
        if (largest := max(len(search.points) for search in searches)) == 1:
            raise RequestError("These methods list no values for a grid. Give some, as in --range lr=0.01,0.001.")
        return largest

    def _rows_on(self, dataset: Dataset, protocol: Protocol) -> Iterator[RowPlan]:
        for named in self.methods:
            if named in self.added and not all(dataset.task in part.tasks for part in named.method.parts):
                continue
            settings = self._settings[named.method]
            for depth in self._depths or [named.method.defaults(dataset.tags)[0]]:
                row = self._row(dataset, protocol, named, depth, settings)
                if not named.method.mitigations:
                    yield row
                    continue
                plain = self._row(dataset, protocol, named.plain(), depth, settings)
                if row.params.get("stem") != plain.params.get("stem"):
                    # Where a mitigation changed the stem, the fair comparison is with the backbone on that stem.
                    yield (plain := self._row(dataset, protocol, named.plain(stem=row.params["stem"]), depth, settings))
                yield replace(row, plain={"method": plain.label, "settings": plain.settings})

    def _row(self, dataset: Dataset, protocol: Protocol, named: NamedMethod, depth: int, settings: Params) -> RowPlan:
        method, brackets, tuning = named.method, named.brackets, self._request.tuning
        _, defaults = method.defaults(dataset.tags)
        if "parts" in defaults and not any(part.whole_graph for part in method.parts):
            defaults["parts"] = max(defaults["parts"], default_parts(dataset.graph))
        if protocol.optimistic:
            defaults["patience"] = 0
        given = {key: value for key, value in {**settings, **brackets}.items() if key in defaults}
        params = {key: method.parameters[key].check(key, value) for key, value in (defaults | given).items()}
        searchable = {*method.space, *assigned(tuning.space, method)} if tuning else set()
        return RowPlan(
            dataset=dataset,
            protocol=protocol,
            label=named.label,
            method=method,
            code=[self._shared.fingerprint(part) for part in method.parts],
            depth=depth,
            params=params,
            fixed={
                key: value
                for key, value in given.items()
                if key not in brackets and (value != defaults[key] or key in searchable)
            },
            seeds=self._seeds or (SEEDS_ON_ONE_SPLIT if len(protocol.splits) == 1 else 1),
            probes=self._probes,
            device=self._shared.device,
            search=plan_search(tuning, method, params, given) if tuning else None,
        )


def _count(name: str, value: Any, limit: int) -> int:
    """A whole number from 1 to the limit, or 0 for one that was not given."""
    return 0 if value is None else int(Parameter(Annotated[int, Ge(1), Le(limit)], 1).check(name, value) or 0)
