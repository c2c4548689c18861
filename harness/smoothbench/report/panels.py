"""The kinds of panel that figures are made of. Scores are drawn in percent."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor, log2, log10
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from smoothbench.report.drawing import GREY, Look
from smoothbench.report.rows import Row, grouped

Layers = Mapping[int, Sequence[float]]
"""At each layer, a value from each fit."""
LOG_RATIO = 100
MAX_MARKERS = 12
MAX_BAND_POINTS = 130
LIMIT = 1e80


def drawable(value: float) -> float:
    """matplotlib's margins and ticks overflow near the ends of the floats."""
    return 0.0 if abs(value) < 1 / LIMIT else max(-LIMIT, min(LIMIT, value))


def label(axes: Axes, title: str, x: str = "", y: str = "") -> None:
    width = round(14 * axes.bbox.width / axes.figure.dpi) + 4
    lines = textwrap.wrap(title, width, max_lines=2, placeholder="…")
    axes.set_title("\n".join(lines), fontsize=7.5 if len(lines) > 1 else None, pad=3 if len(lines) > 1 else None)
    axes.set(xlabel=x, ylabel=y)


def spans_orders(values: Iterable[float]) -> bool:
    found = np.fromiter(values, float)
    positive = found[found > 0]
    return bool(len(positive) and found.min() >= 0 and positive.max() > LOG_RATIO * positive.min())


def scale(axes: Axes, which: Literal["x", "y"], values: Iterable[float], linear: bool = False) -> None:
    """A few plain ticks, on a log scale if the values span orders of magnitude. Zero keeps a place on it."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    found = np.fromiter(values, float)
    if spans_orders(found) and not linear:
        if found.min() > 0:
            axes.set(**{f"{which}scale": "log"})
            axis.set_major_locator(LogLocator(numticks=5))
        else:
            least, most = floor(log10(found[found > 0].min())), floor(log10(found.max()))
            stride = ceil((most - least) / 3)
            set_scale = axes.set_xscale if which == "x" else axes.set_yscale
            set_scale("symlog", linthresh=10.0**least, linscale=stride)
            axis.set_major_locator(FixedLocator([0, *(10.0**power for power in range(most, least - 1, -stride))]))
            axes.autoscale(axis=which)
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(5 if which == "y" else 4, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick(value)))


def _tick(value: float) -> str:
    """Short enough to clear the axis's label."""
    text = f"{value:.4g}"
    if 0 < abs(value) < 1e-3:
        text = np.format_float_scientific(value, precision=3, trim="-").replace(".e", "e")
    return text.replace("e-0", "e-").replace("e+0", "e")


def bands(title: str, x: str, y: str, lines: Sequence[tuple[Look, Layers]], axes: Axes, linear: bool = False) -> None:
    """For each series its mean, in a band from the lowest value to the highest."""
    means: list[float] = []
    for look, layers in lines:
        places = sorted(layers)
        mean, low, high = ([drawable(reduce(layers[place])) for place in places] for reduce in (_mean, min, max))
        style = look._replace(marker=look.marker or ("." if len(places) == 1 else "")).line
        axes.plot(places, mean, markevery=1 + len(places) // MAX_MARKERS, markersize=3, **style)
        if len(places) == 1:
            axes.vlines(places, low, high, color=look.colour, alpha=0.16, linewidth=8)
        elif low != high:
            # A deep model has more layers than a panel has room for, so the band spans several at a time.
            starts = [*range(0, len(places) - 1, 1 + len(places) // MAX_BAND_POINTS), len(places) - 1]
            edges = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            axes.fill_between(np.take(places, starts), *edges, color=look.colour, alpha=0.16, linewidth=0)
        means += mean
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 4, 5, 10], min_n_ticks=1))
    scale(axes, "y", means, linear)
    label(axes, title, x, y)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)  # fmean raises where this gives infinity.


def against_depth(title: str, y: str, lines: Sequence[tuple[Look | None, Sequence[Row]]], axes: Axes) -> None:
    """Test means with their intervals. A series without a look is background."""

    def place(depth: int) -> float:
        return log2(depth) if depth else -1

    for look, rows in lines:
        places, means = [place(row["depth"]) for row in rows], [100 * row["test_mean"] for row in rows]
        if look is None:
            axes.plot(places, means, ".-", color=GREY, linewidth=0.6, markersize=2, zorder=1)
            continue
        axes.plot(places, means, **look.line)
        ends = 100 * np.array([row["test_interval"] or [row["test_mean"]] * 2 for row in rows])
        axes.vlines(places, *ends.T, color=look.colour, alpha=0.55, linewidth=1.1)
    depths = sorted({row["depth"] for _, rows in lines for row in rows})
    ticks = depths[:1]
    for depth in depths:
        if place(depth) - place(ticks[-1]) > (place(depths[-1]) - place(depths[0])) / 16:
            ticks.append(depth)
    axes.set_xticks([place(depth) for depth in ticks], [str(depth) for depth in ticks])
    axes.grid(axis="y", color="#e8eaed", linewidth=0.6)
    label(axes, title, "depth", y)


def scatter(x: str, y: str, points: Sequence[tuple[Look | None, float, float]], axes: Axes) -> None:
    for look in dict.fromkeys(look for look, _, _ in points):
        across, up = zip(*(point[1:] for point in points if point[0] == look), strict=True)
        style = (look or Look(GREY, "."))._replace(dashes="").line
        axes.plot(across, up, zorder=2 if look else 1, alpha=0.85, **style)
    scale(axes, "x", (point[1] for point in points))
    scale(axes, "y", (point[2] for point in points))
    label(axes, "", x, y)


def history(title: str, y: str, study: Row, axes: Axes) -> None:
    """Each trial's score, and the mean over splits of the best so far. Trials with no score sit on the axis."""
    trials = study["history"]
    done = [trial for trial in trials if trial["val"] is not None]
    axes.plot([t["number"] + 1 for t in done], [100 * t["val"] for t in done], ".", color=GREY)
    splits = grouped(done, lambda trial: trial["split"]).values()
    scores = np.full((len(splits), 1 + max(trial["number"] for trial in trials)), np.nan)
    for line, own in zip(scores, splits, strict=True):
        line[[trial["number"] for trial in own]] = [100 * trial["val"] for trial in own]
    if done:
        best = np.fmax.accumulate(scores, axis=1).mean(0)
        axes.step(np.arange(len(best)) + 1, best, where="post", **HISTORY["best so far"].line)
    for state in ("pruned", "failed"):
        if numbers := [trial["number"] + 1 for trial in trials if trial["state"] == state]:
            axes.plot(numbers, [0.03] * len(numbers), transform=axes.get_xaxis_transform(), **HISTORY[state].line)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    label(axes, title, "trial", y)


HISTORY = {
    "complete": Look(GREY, ".", ""),
    "best so far": Look(Look.number(0).colour),
    "pruned": Look(Look.number(4).colour, "v", ""),
    "failed": Look(Look.number(1).colour, "x", ""),
}


def importance(title: str, shares: Mapping[str, float], axes: Axes) -> None:
    keys = sorted(shares, key=shares.__getitem__)
    axes.barh(range(len(keys)), [shares[key] for key in keys], height=0.6, color=Look.number(0).colour)
    axes.set_yticks(range(len(keys)), keys)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 1])
    label(axes, title, "importance")
