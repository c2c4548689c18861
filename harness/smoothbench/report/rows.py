"""A row: one dataset, protocol, method, depth, set of fixed settings and tuning budget, with its fits."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import fsum, sqrt
from statistics import fmean
from typing import Any

Row = dict[str, Any]
IDENTITY = ("dataset", "protocol", "method", "depth", "settings", "trials")
DIGITS = 12
"""Scores that agree to this many places are tied: they differ only by the order of a sum."""
SHALLOW = "best shallow plain"


def identity_of(row: Mapping[str, Any]) -> str:
    from smoothbench.digest import digest  # It imports numpy.

    return digest(*(row[field] for field in IDENTITY))


def summarise(fits: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Means over the `n` fits that finished. `failed` counts the others, and every table shows it."""
    done = [fit for fit in fits if fit["test"] is not None]

    def mean(field: str) -> float | None:
        values = [fit[field] for fit in done if fit[field] is not None]
        return fmean(values) if values else None

    centre = mean("test")
    squares = fsum((fit["test"] - centre) ** 2 for fit in done)
    return {
        "n": len(done),
        "failed": len(fits) - len(done),
        "val_mean": mean("val"),
        "test_mean": centre,
        "test_std": sqrt(squares / (len(done) - 1)) if len(done) > 1 else None,
        "num_parameters": mean("num_parameters"),
        "seconds": mean("seconds"),
    }


def by_layer(fits: Sequence[Mapping[str, Any]], field: str) -> dict[str, dict[int, list[float]]]:
    """The fits' values of each series in their `probes` or `reports`, at each layer that has a value."""
    values: dict[str, dict[int, list[float]]] = {}
    for fit in fits:
        for name, series in fit[field].items():
            for layer, value in enumerate(series):
                if value is not None:
                    values.setdefault(name, {}).setdefault(layer, []).append(value)
    return values


def mean_by_layer(fits: Sequence[Mapping[str, Any]], field: str) -> dict[str, dict[int, float]]:
    return {
        name: {layer: fmean(found) for layer, found in layers.items()} for name, layers in by_layer(fits, field).items()
    }


def grouped[Key: Hashable](rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by_split(row: Row) -> dict[int, list[Row]]:
    return dict(sorted(grouped(row["fits"], lambda fit: fit["split"]).items()))


def boards(rows: Iterable[Row]) -> list[list[Row]]:
    """The rows of each leaderboard, in the order given."""
    return list(grouped(rows, lambda row: (row["dataset"], row["protocol"], row["metric"])).values())


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Each dataset and protocol together, best first. A row with failed fits comes after all complete ones."""
    return sorted(rows, key=lambda row: (row["dataset"].lower(), row["protocol"], standing(row)))


def standing(row: Row) -> tuple[bool, float, bool, str]:
    """Least for the best row. The shallow plain row loses ties, since it is often a copy of the other."""
    return row["failed"] > 0, -round(row["test_mean"] or 0, DIGITS), row["method"] == SHALLOW, row_name(row)


def settings_text(row: Mapping[str, Any], without: Iterable[str] = ()) -> str:
    return " ".join(f"{key}={value}" for key, value in sorted(row["settings"].items()) if key not in without)


def shared_settings(rows: Sequence[Row]) -> dict[str, Any]:
    first, *others = (row["settings"].items() for row in rows)
    return dict(item for item in first if all(item in settings for settings in others))


def row_name(row: Mapping[str, Any], without: Iterable[str] = ()) -> str:
    """A row's name, less the settings in `without`. A row that stands for several depths has None for its own."""
    depth = "" if row["depth"] is None else f"depth {row['depth']}"
    budget = f"{row['trials']} trials" if row["trials"] else ""
    return ", ".join(filter(None, [row["method"], depth, settings_text(row, without), budget]))
