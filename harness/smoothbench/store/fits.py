"""Fits and trials in MLflow: one run each, found by key."""

import json
import platform
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version

from smoothbench.store.runs import Run
from smoothbench.store.tracking import Point, Tracking
from smoothbench.training import FitResult

FILE = "fit.json"
_PROBE_FIELDS = ("probes", "untrained_probes", "probe_versions")
CURVE_POINTS = 10
"""A final fit logs this many points of a curve as metrics, since all would cost more than a small fit."""


@dataclass(frozen=True)
class FitAddress:
    """Where a fit is kept. All fits of a `family`, one version of a method on one dataset, are found at once."""

    board: str
    is_trial: bool
    family: str
    key: str

    @property
    def kind(self) -> str:
        return "trials" if self.is_trial else "fits"

    @property
    def experiment(self) -> str:
        return _experiment_name(self.board, self.kind)


class FitStore:
    def __init__(self, tracking: Tracking) -> None:
        self._tracking = tracking
        self._families: dict[tuple[str, str], dict[str, Run]] = {}
        self._doubles: list[Run] = []

    def prepare(self) -> None:
        self._tracking.prepare()

    def drop_doubles(self) -> None:
        """Of what `get` has seen. A command that was stopped while replacing a fit leaves one, as can two machines."""
        while self._doubles:
            self._tracking.delete(self._doubles.pop())

    def get(self, address: FitAddress) -> FitResult | None:
        """What was stored under this key when the command first asked for its family."""
        if (family := (address.experiment, address.family)) not in self._families:
            runs = self._runs(address.experiment, family=address.family)
            latest = self._families[family] = {run.tags["key"]: run for run in runs}
            self._doubles += [run for run in runs if run.status == "FINISHED" and run is not latest[run.tags["key"]]]
        run = self._families[family].get(address.key)
        return self._read(run) if run else None

    def _runs(self, experiment_name: str, **tags: str) -> list[Run]:
        """Of one key's runs, the last is the one that counts: a success outlives any later failure."""
        experiment = self._tracking.find(experiment_name)
        runs = self._tracking.runs(experiment, **tags) if experiment else []
        return sorted(runs, key=lambda run: run.status == "FINISHED")

    def _read(self, run: Run) -> FitResult | None:
        record = self._tracking.read(run, FILE)
        return FitResult.from_json(record["result"]) if record else None

    def release_of(self, board: str, key: str) -> str:
        """The version of smoothbench that trained a final fit, which may be older than the one that reuses it."""
        runs = self._runs(_experiment_name(board, "fits"), key=key)
        record = self._tracking.read(runs[-1], FILE) if runs else None
        return str((record["versions"] if record else _versions())["smoothbench"])

    def put(self, address: FitAddress, name: str, params: Mapping[str, object], result: FitResult) -> None:
        """Store a fit. Failures stay on record.

        A success replaces any earlier one, which lacked a probe or came from a command running at the same time,
        and keeps its other probes.
        """
        tracking = self._tracking
        experiment = tracking.experiment(address.experiment, address.kind)
        with tracking.workspace.lock:
            runs = [] if result.failure else tracking.runs(experiment, key=address.key)
            replaced = [run for run in runs if run.status == "FINISHED"]
            for earlier in filter(None, map(self._read, replaced)):
                merged = {field: getattr(earlier, field) | getattr(result, field) for field in _PROBE_FIELDS}
                result = replace(result, **merged)
            record = {"params": params, "result": result.to_json(), "versions": _versions()}
            tracking.write(
                experiment,
                name,
                tags={"family": address.family, "key": address.key}
                | ({"error": result.problem} if result.problem else {}),
                params=params,
                metrics=_metrics(result, with_curves=not address.is_trial),
                files={FILE: json.dumps(record).encode()},
                failed=result.failure is not None,
            )
            for run in replaced:
                tracking.delete(run)


def _experiment_name(board: str, kind: str) -> str:
    return f"{board} {kind}"


def _metrics(result: FitResult, with_curves: bool) -> Iterator[Point]:
    for name in ("val", "val_loss", "test", "best_epoch", "epochs", "seconds"):
        yield name, getattr(result, name), 0
    stride = max(1, result.epochs // CURVE_POINTS)
    for name, curve in result.curves.items() if with_curves else ():
        yield from ((f"curve/{name}", curve[epoch - 1], epoch) for epoch in range(len(curve), 0, -stride))


@cache
def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("smoothbench", "torch", "numba", "numpy")}
    return packages | {"python": platform.python_version(), "machine": platform.machine()}
