"""Leaderboard rows in MLflow: an experiment per dataset and protocol, and a run per row."""

import json
import re
from collections.abc import Iterator

from smoothbench.errors import RequestError
from smoothbench.report import (
    IDENTITY,
    Row,
    fits_csv,
    identity_of,
    mean_by_layer,
    row_figures,
    row_name,
    settings_text,
    summarise,
)
from smoothbench.store.formats import current_row
from smoothbench.store.runs import Run
from smoothbench.store.tracking import Point, Tracking

FILE = "row.json"
KIND = "leaderboard"
SUMMARY = ("test_mean", "test_std", "val_mean", "n", "failed", "num_parameters", "seconds")


def board_name(dataset: str, protocol: str) -> str:
    return f"{dataset} ({protocol})"


class RowStore:
    """Each version of a row has one run, and the version that was run last is tagged `current`."""

    def __init__(self, tracking: Tracking) -> None:
        self._tracking = tracking
        self._data_versions: dict[str, str] = {}

    def put(self, row: Row) -> None:
        """Record the row, unless the stored one of that version already says as much."""
        experiment = self._tracking.experiment(board_name(row["dataset"], row["protocol"]), KIND)
        identity, version = identity_of(row), _version_tag(row)
        row = row | {"fits": [fit | {"cached": True} for fit in row["fits"]]}
        with self._tracking.workspace.lock:
            runs = self._tracking.runs(experiment, row=identity)
            same = [run for run in runs if run.tags["version"] == version]
            stored = self._tracking.read(same[-1], FILE) if same else None
            if (merged := _merged(row, stored and current_row(stored))) != stored:
                self._write(experiment, identity, merged)
            else:
                self._mark(same.pop(), current=True)
            for run in same:
                self._tracking.delete(run)
            for run in runs:
                if run.tags["version"] != version:
                    self._mark(run, current=False)
            self._retire_other_data(experiment, row["data_version"])

    def has(self, identity: Row, version: str) -> bool:
        """Whether that version of the row was trained here."""
        experiment = self._tracking.find(board_name(identity["dataset"], identity["protocol"]))
        return bool(experiment and self._tracking.runs(experiment, row=identity_of(identity), version=version))

    def _retire_other_data(self, experiment: str, data_version: str) -> None:
        """Rows from before the dataset changed cannot be ranked with the present ones."""
        if self._data_versions.get(experiment) != data_version:
            self._data_versions[experiment] = data_version
            for run in self._tracking.runs(experiment, current="true"):
                self._mark(run, current=run.tags["data_version"] == data_version)

    def _mark(self, run: Run, current: bool) -> None:
        if run.tags["current"] != (value := str(current).lower()):
            self._tracking.set_tag(run, "current", value)

    def _write(self, experiment: str, identity: str, row: Row) -> None:
        first, *others = (fit["params"] for fit in row["fits"])
        shared = {key: value for key, value in first.items() if all(params[key] == value for params in others)}
        release = row.get("published")
        tags = {"row": identity, "version": _version_tag(row), "data_version": row["data_version"], "current": "true"}
        figures = {} if release else row_figures(row)  # A suite has hundreds of rows, and its own figures.
        self._tracking.write(
            experiment,
            row_name(row) + " (optimistic)" * row["optimistic"] + (f" (published, {release})" if release else ""),
            tags=tags | ({"published": release} if release else {}),
            params=shared
            | {field: row[field] for field in IDENTITY}
            | {"settings": settings_text(row), "device": row["device"], "batching": row["batching"]},
            metrics=_metrics(row),
            files={FILE: json.dumps(row).encode(), "fits.csv": fits_csv(row).encode(), **figures},
            failed=row["failed"] > 0,
        )

    def all(self, old_versions: bool = False) -> list[Row]:
        only = {} if old_versions else {"current": "true"}
        # An interrupted `put` can leave two runs for one row; the later one stands.
        latest = {
            (run.tags["row"], old_versions and run.tags["version"]): (board.name, run)
            for board in self._tracking.experiments(KIND)
            for run in self._tracking.runs(board.experiment_id, **only)
            if "row" in run.tags
        }
        return [self._read(board, run) for board, run in latest.values()]

    def _read(self, board: str, run: Run) -> Row:
        if (row := self._tracking.read(run, FILE)) is None:
            raise RequestError(
                f"The row '{run.name}' of {board} has lost its {FILE}, an artifact of the run {run.id}. "
                "Run it again, or delete it in the MLflow UI."
            )
        return current_row(row) | {"current": run.tags["current"] == "true"}


def _version_tag(row: Row) -> str:
    """A published row is a version apart, so that its fits never mix with those trained here."""
    return row["version"] + "-published" * bool(row.get("published"))


def _merged(row: Row, stored: Row | None) -> Row:
    """The new row, with any stored fits that it lacks: asking for fewer seeds must not shrink a leaderboard."""
    # A study that lost a trial to a crash may have chosen other values than it does now.
    chosen = {fit["split"]: fit["params"] for fit in row["fits"]}
    fits = {
        (fit["split"], fit["seed"]): fit for fit in (stored or row)["fits"] if fit["params"] == chosen[fit["split"]]
    }
    for fit in row["fits"]:
        known = fits.get((fit["split"], fit["seed"]))
        if known and known["key"] == fit["key"] and known["test"] is not None:
            probes = {field: known[field] | fit[field] for field in ("probes", "untrained_probes")}
            fit = known if fit["test"] is None else fit | probes
        fits[fit["split"], fit["seed"]] = fit
    ordered = [fit for _, fit in sorted(fits.items())]
    command = stored["command"] if stored and len(ordered) > len(row["fits"]) else row["command"]
    return row | summarise(ordered) | {"command": command, "fits": ordered}


def _metrics(row: Row) -> Iterator[Point]:
    yield from ((name, row[name], 0) for name in SUMMARY)
    for field in ("probes", "reports"):
        for name, layers in mean_by_layer(row["fits"], field).items():
            key = f"{field}/{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:100]}"  # One bad key would lose the batch.
            yield from ((key, value, layer) for layer, value in layers.items())
