"""The verbs on suites: running one, and publishing its results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smoothbench.api.arguments import frame, listed
from smoothbench.api.browse import opened
from smoothbench.api.train import carry_out, listed_methods
from smoothbench.errors import RequestError
from smoothbench.experiment.resources import Resources
from smoothbench.report import Row, compared, row_name

if TYPE_CHECKING:
    from pandas import DataFrame

    from smoothbench.experiment.suites import Suite


def suite(
    name: str | Path,
    *,
    add: Any = (),
    params: Mapping[str, Any] | None = None,
    dataset: Any = None,
    rerun: bool = False,
    save: bool = False,
    dry_run: bool = False,
    **resources: Any,
) -> "DataFrame":
    """Run a shipped suite by name, or a TOML file. The other arguments are as for `run`.

    Args:
        add: More methods, which get the terms of each comparison.
        params: Values that beat the suite's.
        dataset: Only these of its datasets.
        rerun: Train the rows that the suite has published results for, in place of taking those.
        save: Write the results to the results.csv in the suite's folder.
    """
    options = {"add": add, "params": params, "dataset": dataset, "rerun": rerun, "save": save}
    return frame(suite_results(name, Resources(**resources), dry_run, **options))


def suite_results(
    name: str | Path,
    resources: Resources,
    dry_run: bool,
    *,
    add: Any = (),
    params: Mapping[str, Any] | None = None,
    dataset: Any = None,
    rerun: bool = False,
    save: bool = False,
) -> list[Row]:
    from smoothbench.experiment.suites import RESULTS, load_suite
    from smoothbench.store.results_file import write_results

    whole, added = load_suite(name), listed_methods(add)
    if save and (added or params):
        raise RequestError("Saved results are the suite's own. Put --add and --set into its suite.toml instead.")
    results_file = _own_folder(whole) / RESULTS if save else None
    # Rows that are to be kept are read now too, so that a damaged file is refused before the training, not after it.
    published = whole.published_rows() if not rerun or (save and dataset) else []
    chosen = whole.only(listed(dataset)) if dataset else whole
    requests = [replace(request, added=added, overrides=params or {}) for request in chosen.requests]
    rows = carry_out(requests, resources, dry_run, [] if rerun else published)
    if dry_run:
        return rows
    if results_file:
        _require_settled(rows)
        run = {row["dataset"] for row in rows}
        others = whole.published_rows() if dataset else []  # Read again: another command may have saved meanwhile.
        kept = [row for row in others if row["dataset"] not in run]
        write_results(results_file, [*kept, *_with_releases(rows, resources)])
    return compared(rows)


def _with_releases(rows: Sequence[Row], resources: Resources) -> Iterator[Row]:
    from smoothbench.store.fits import FitStore
    from smoothbench.store.rows import board_name

    fits = FitStore(opened(resources.workspace, resources.tracking_uri))
    for row in rows:
        board, key = board_name(row["dataset"], row["protocol"]), row["fits"][0]["key"]
        yield row | {"published": row["published"] or fits.release_of(board, key)}


def _own_folder(suite: "Suite") -> Path:
    from smoothbench.experiment.suites import shipped_suites

    if suite.folder is None:
        raise RequestError(f"To have results, {suite.name} needs a folder of its own, and the name suite.toml in it.")
    if suite.folder / "suite.toml" in shipped_suites().values():
        raise RequestError(f"{suite.name} is part of the installed package. Give the path of a copy of its folder.")
    return suite.folder


def _require_settled(rows: Sequence[Row]) -> None:
    for row in rows:
        if row["unsettled"]:
            raise RequestError(
                f"results.csv was not written, since a fit of {row_name(row)} on {row['dataset']} failed: "
                f"{row['unsettled']} The other fits are stored, and the same command tries it again."
            )


def publish(folder: str | Path, *, check: bool = False) -> bool:
    """Write a suite's README.md and figures from its results.csv alone, and say whether they were out of date.

    With `check`, nothing is written.
    """
    from smoothbench.experiment.suites import load_suite
    from smoothbench.report.readme import Readme

    loaded = load_suite(Path(folder))
    rows = loaded.published_rows()
    readme = Readme(_own_folder(loaded), loaded.description, loaded.datasets, rows, loaded.featured)
    is_stale = readme.is_stale()
    if not check:
        readme.write()
    return is_stale
