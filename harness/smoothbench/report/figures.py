"""Which figures a row and a leaderboard get."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from smoothbench.report import panels
from smoothbench.report.drawing import CHARACTER, COLOURS, GREY, Drawing, Look
from smoothbench.report.rows import Row, by_layer, grouped, row_name, shared_settings
from smoothbench.report.sheets import metric_name
from smoothbench.report.terms import OPTIMISTIC, flaws, recipe

Series = tuple[str, Look, Row, str]
"""A label, a look, a row and a field of its fits."""
BAND = "Lines are means, and bands span the fits (seeds and splits)."
MAX_EXHIBITORS = 3


def row_drawings(row: Row) -> Iterator[Drawing]:
    trained, untrained = Look(COLOURS[0]), Look("#777777", dashes="--")
    series = [("trained", trained, row, "probes"), ("before training", untrained, row, "untrained_probes")]
    yield from _by_layer("probes", "", "layer", series)
    yield from _by_layer("reports", "", "step", [("trained", trained, row, "reports")])
    yield from _studies([row], row["settings"])


def board_drawings(board: Sequence[Row], colours: dict[str, int], featured: Sequence[str] = ()) -> Iterator[Drawing]:
    """From a leaderboard's compared rows, best first. A figure names no more methods than it has colours.

    `colours` remembers each method's, so that it keeps it from one leaderboard to the next where it can.
    """
    rows = [row for row in board if not flaws(row)]
    if not rows:
        return
    shared = shared_settings(rows)
    methods = {key: sorted(same, key=lambda row: row["depth"]) for key, same in grouped(rows, recipe).items()}
    labels = {key: row_name(methods[key][0] | {"depth": None}, shared) for key in _named(rows, featured)}
    legend = _looks(list(labels.values()), colours)
    looks = {key: legend[label] for key, label in labels.items()}
    crowded = len(looks) < len(methods)
    if crowded:
        legend["other methods"] = Look(GREY, ".")
    score = f"test {metric_name(rows[0])} (%)"
    title = f"{rows[0]['dataset']}, {rows[0]['protocol']} protocol"

    if any(len(same) > 1 for same in methods.values()):
        panel = partial(panels.against_depth, title, score, [(looks.get(key), same) for key, same in methods.items()])
        caption = f"Test {metric_name(rows[0])} against depth, with 95% intervals."
        yield Drawing("depth", caption, [panel], legend, (4.8, 2.6), warning=_warning(rows[0]))

    deepest = [(looks[key], methods[key][-1]) for key in looks]
    which = f"{len(looks)} of {len(methods)} methods (--method picks others)" if crowded else "each method"
    for name, field, when in (("probes", "probes", "after"), ("probes-untrained", "untrained_probes", "before")):
        caption = f"Probes by layer {when} training, for {which} at its greatest depth. Layer 0 is the input. {BAND}"
        yield from _by_layer(name, caption, "layer", [(row_name(r, shared), look, r, field) for look, r in deepest])

    points: dict[str, list[tuple[Look | None, float, float]]] = {}
    for row in rows:
        for probe, value in _last_layer(row).items():
            points.setdefault(probe, []).append((looks.get(recipe(row)), value, 100 * row["test_mean"]))
    if points and len(rows) > 1:
        drawn = [partial(panels.scatter, f"{probe}, last layer", score, found) for probe, found in points.items()]
        caption = f"Test {metric_name(rows[0])} against each probe at the last layer. Each point is a row."
        yield Drawing("score-against-probes", caption, drawn, legend, warning=_warning(rows[0]))

    reporting = [same[-1] for same in methods.values() if any(fit["reports"] for fit in same[-1]["fits"])]
    series = [
        (row_name(row, shared), Look.number(place) if crowded else looks[recipe(row)], row, "reports")
        for place, row in enumerate(reporting[: len(COLOURS)])
    ]
    yield from _by_layer("reports", f"What the methods report of their own steps. {BAND}", "step", series)
    yield from _exhibits([same[-1] for same in methods.values() if same[-1]["exhibits"]][:MAX_EXHIBITORS], shared)
    yield from _studies([row for row in rows if row["study"]][: len(COLOURS)], shared)


def _named(rows: Sequence[Row], featured: Sequence[str]) -> list[tuple]:
    """The featured methods, deepest first, then the best, each after its plain backbone, while colours last."""
    present = set(map(recipe, rows))
    ordered = sorted(rows, key=lambda row: -row["depth"] if row["method"] in featured else 1)
    wanted = (recipe(one) for row in ordered for one in (row | (row["plain"] or {}), row))
    return sorted([key for key in dict.fromkeys(wanted) if key in present][: len(COLOURS)])


def _looks(labels: Sequence[str], colours: dict[str, int]) -> dict[str, Look]:
    chosen: dict[str, int] = {}
    for label in sorted(labels, key=lambda label: label not in colours):
        free = [place for place in range(len(COLOURS)) if place not in chosen.values()]
        chosen[label] = min(free, key=lambda place: (place != colours.get(label), place in colours.values()))
        colours.setdefault(label, chosen[label])
    return {label: Look.number(chosen[label]) for label in labels}


def _last_layer(row: Row) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for fit in row["fits"]:
        for probe, series in fit["probes"].items():
            if series and series[-1] is not None:
                values.setdefault(probe, []).append(panels.drawable(series[-1]))
    return {probe: fmean(found) for probe, found in values.items()}


def _by_layer(name: str, caption: str, x: str, series: Sequence[Series]) -> Iterator[Drawing]:
    lines: dict[str, list[tuple[Look, panels.Layers]]] = {}
    legend = {}
    for label, look, row, field in series:
        for quantity, layers in by_layer(row["fits"], field).items():
            first = 1 if field == "reports" else 0
            lines.setdefault(quantity, []).append((look, {first + place: found for place, found in layers.items()}))
            legend[label] = look
    if lines:
        yield Drawing(name, caption, [partial(panels.bands, key, x, "", own) for key, own in lines.items()], legend)


def _exhibits(rows: Sequence[Row], shared: Row) -> Iterator[Drawing]:
    for row in rows:
        from smoothbench.report.exhibits import exhibit_drawing  # Its part of scipy is slow to import.

        for exhibit in row["exhibits"]:
            if exhibit.get("panels") or exhibit.get("nodes"):
                name = f"{row['method']}-{exhibit['title']}"
                yield exhibit_drawing(name, f"{row_name(row, shared)}: {exhibit['title'].rstrip('.')}.", exhibit)


def _studies(rows: Sequence[Row], shared: Row) -> Iterator[Drawing]:
    studies = {row_name(row, shared): row["study"] for row in rows if row["study"]}
    if traced := {name: study for name, study in studies.items() if study["history"]}:
        score = f"{'test' if rows[0]['optimistic'] else 'validation'} {metric_name(rows[0])} (%)"
        states = {"best so far", *(trial["state"] for study in traced.values() for trial in study["history"])}
        yield Drawing(
            "history",
            "The searches of the best tuned rows: every trial, and the mean over splits of the best so far.",
            [partial(panels.history, name, score, study) for name, study in traced.items()],
            {state: look for state, look in panels.HISTORY.items() if state in states},
            warning=_warning(rows[0]),
        )
    if shares := {name: study["importance"] for name, study in studies.items() if study["importance"]}:
        yield Drawing(
            "importance",
            "How much each tuned parameter mattered to those searches.",
            [partial(panels.importance, name, found) for name, found in shares.items()],
            size=(1.7, max(1.2, 0.17 * max(map(len, shares.values())))),
            left=0.25 + CHARACTER * max(len(key) for found in shares.values() for key in found),
        )


def _warning(row: Row) -> str:
    return f"{OPTIMISTIC.capitalize()}: chosen on the test data" if row["optimistic"] else ""
