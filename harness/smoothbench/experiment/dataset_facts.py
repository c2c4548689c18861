"""What `describe` says of a dataset, read from the data."""

from statistics import fmean
from typing import Any

from smoothbench.data import Dataset
from smoothbench.data.dataset import PARTS
from smoothbench.errors import RequestError
from smoothbench.experiment.datasets import Loaded
from smoothbench.experiment.protocols import protocol_for
from smoothbench.model.settings import default_parts

LISTED_CLASSES = 12


def dataset_facts(loaded: Loaded) -> dict[str, Any]:
    """`edges` counts each undirected edge once; `listed_edges` is the length of the list in the files."""
    dataset, graph = loaded.dataset, loaded.dataset.graph
    facts: dict[str, Any] = {
        "task": dataset.task,
        "graphs": graph.num_graphs,
        "nodes": graph.num_nodes,
        "edges": len(graph.adjacency.columns) // 2,
        "listed_edges": graph.edge_counts and graph.edge_counts.listed,
        "weighted": graph.weighted,
        "features": graph.features.shape[1],
        "classes": dataset.num_classes,
        "multi_label": dataset.multi_label,
        "class_sizes": {} if dataset.multi_label else _class_sizes(dataset),
        "unlabelled": int((~dataset.labelled).sum()),
        "metric": dataset.metric,
        **_homophily(dataset),
        "parts": default_parts(graph) if dataset.task == "node" else 1,
        "notes": dataset.notes,
        "more": dict(loaded.source.facts(dataset)) if loaded.source else {},
    }
    try:
        protocol = protocol_for("standard", dataset)
    except RequestError as error:
        return facts | {"splits": 0, "split_sizes": {}, "splitting": str(error)}
    sizes = {part: round(fmean(len(getattr(split, part)) for split in protocol.splits)) for part in PARTS}
    return facts | {"splits": len(protocol.splits), "split_sizes": sizes, "splitting": protocol.splitting}


def _class_sizes(dataset: Dataset) -> dict[str, int]:
    return dict(zip(map(str, dataset.classes), dataset.labels[dataset.labelled].bincount().tolist(), strict=True))


def _homophily(dataset: Dataset) -> dict[str, float | None]:
    """Of the edges between labelled nodes, the share within a class; and that share adjusted for chance."""
    if dataset.task == "node" and not dataset.multi_label:
        labels, edges = dataset.labels.int(), dataset.graph.adjacency
        here, there = labels.repeat_interleave(dataset.graph.degree), labels[edges.columns]
        if len(ends := here[known := (here >= 0) & (there >= 0)]):
            share = int((ends == there[known]).sum()) / len(ends)
            chance = float((ends.bincount().double() / len(ends)).square().sum())
            return {"homophily": share, "adjusted_homophily": (share - chance) / (1 - chance) if chance < 1 else None}
    return {"homophily": None, "adjusted_homophily": None}


def dataset_lines(facts: dict[str, Any]) -> dict[str, str]:
    """The facts as labelled lines."""
    graphs = f"{facts['graphs']:,} graphs, " if facts["task"] == "graph" else ""
    edges = f"{facts['edges']:,} {'weighted ' * facts['weighted']}undirected edges"
    sizes = list(facts["class_sizes"].items())
    listed = ", ".join(f"{name}: {size:,}" for name, size in sizes[:LISTED_CLASSES]) + ", ..." * (
        len(sizes) > LISTED_CLASSES
    )
    share, adjusted = facts["homophily"], facts["adjusted_homophily"]
    return {
        "Task": f"{facts['task']} classification, scored by {facts['metric']}",
        "Size": f"{graphs}{facts['nodes']:,} nodes, {edges}, {facts['features']:,} features",
        "Classes": f"{facts['classes']:,} labels of 0 or 1"
        if facts["multi_label"]
        else f"{facts['classes']:,} ({listed})",
        "Unlabelled": f"{facts['unlabelled']:,} of the {facts['task']}s" * bool(facts["unlabelled"]),
        "Homophily": ""
        if share is None
        else f"{share:.3f} of the edges" + ("" if adjusted is None else f"; {adjusted:.3f} adjusted for chance"),
        "Splits": " ".join(
            [facts["splitting"], ", ".join(f"{part} {size:,}" for part, size in facts["split_sizes"].items())]
        ),
        "Training": f"On {facts['parts']} random parts" * (facts["parts"] > 1),
        **facts["more"],
        "Notes": " ".join(facts["notes"]),
    }
