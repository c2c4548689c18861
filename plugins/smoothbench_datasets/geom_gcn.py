"""WebKB and Actor, in the files and with the ten splits of Geom-GCN (Pei et al. 2020)."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

import smoothbench as sb
from smoothbench_datasets.archives import read_arrays
from smoothbench_datasets.published import published_folder
from smoothbench_datasets.streams import open_text

T = TypeVar("T")
TABLES = ("out1_node_feature_label.txt", "out1_graph_edges.txt")
MASKS = ("train_mask", "val_mask", "test_mask")


class GeomGcn(sb.DatasetSource):
    """A subclass gives its name in the Geom-GCN repository, its folder here, and the width of its features."""

    url = "https://raw.githubusercontent.com/graphdml-uiuc-jlu/geom-gcn/master"
    stem: ClassVar[str]
    folder: ClassVar[str]
    width: ClassVar[int]

    def feature_row(self, numbers: NDArray[np.int64]) -> NDArray[Any]:
        if len(numbers) != self.width:
            raise ValueError(f"it has {len(numbers):,} features, not {self.width:,}")
        return numbers

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        split_files = [f"{self.stem}_split_0.6_0.2_{number}.npz" for number in range(10)]
        urls = [f"{self.url}/new_data/{self.stem}/{table}" for table in TABLES]
        urls += [f"{self.url}/splits/{file}" for file in split_files]
        folder = published_folder(files, f"{self.folder}/raw", urls)
        node_file, edge_file = (folder / table for table in TABLES)

        rows, features, labels = self._nodes(node_file)

        def edge(*ends: str) -> list[int]:
            return [_node(end, len(rows)) for end in ends]

        edges = np.array([ends for _, ends in _records(edge_file, 2, edge)], dtype=np.int64).reshape(-1, 2)
        graph = sb.Graph.from_edges(edges.T, np.array(features))
        splits = [_split(folder / file, len(rows)) for file in split_files]
        return sb.Dataset(self.name, "node", graph, labels, splits, rows=(str(node_file), rows))

    def _nodes(self, path: Path) -> Iterator[tuple[Any, ...]]:
        """The row, the features and the label of the nodes, in the order of their numbers."""

        def node(number: str, features: str, label: str) -> tuple[int, NDArray[Any], int]:
            return int(number), self.feature_row(np.array(features.split(","), dtype=np.int64)), int(label)

        if not (records := list(_records(path, 3, node))):
            raise ValueError(f"{path} lists no nodes")
        nodes: dict[int, tuple[int, NDArray[Any], int]] = {}
        for row, (number, features, label) in records:
            if number in nodes or not 0 <= number < len(records):
                raise ValueError(f"{path}, row {row}: node {number} is repeated, or outside 0 to {len(records) - 1}")
            nodes[number] = row, features, label
        return zip(*(nodes[number] for number in range(len(nodes))), strict=True)


def _records(path: Path, fields: int, parse: Callable[..., T]) -> Iterator[tuple[int, T]]:
    """The rows below the header, whose fields are separated by tabs."""
    with open_text(path) as file:
        if not next(file, "").startswith("node_id"):
            raise ValueError(f"{path}, row 1: the header must start with node_id")
        for row, line in enumerate(file, 2):
            if line.isspace():
                continue
            try:
                if len(words := line.strip().split("\t")) != fields:
                    raise ValueError(f"it has {len(words)} fields, not {fields}")
                yield row, parse(*words)
            except (ValueError, OverflowError) as error:
                raise ValueError(f"{path}, row {row}: {error}") from error


def _node(word: str, nodes: int) -> int:
    if not 0 <= (number := int(word)) < nodes:
        raise ValueError(f"node {number} is outside 0 to {nodes - 1}")
    return number


def _split(path: Path, nodes: int) -> sb.Split:
    try:
        masks, _ = read_arrays(path, set(MASKS))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    for name in MASKS:
        if name not in masks or masks[name].shape != (nodes,):
            raise ValueError(f"{path} has no {name} for {nodes:,} nodes")
    return sb.Split.of(*(masks[name].astype(bool) for name in MASKS))


class WebKb(GeomGcn):
    paper = "CMU WebKB (Craven et al. 1998). The splits are from Pei et al. 2020"
    width = 1703


class Texas(WebKb):
    """Node task: 183 pages of a university's site, of 5 kinds, with their links. One class has a single node.

    The 1,703 features mark words on the page. The metric is accuracy, on ten fixed splits.
    """

    name, stem, folder = "Texas", "texas", "webkb/texas"


class Cornell(WebKb):
    """Node task: 183 pages of a university's site, of 5 kinds, with their links.

    The 1,703 features mark words on the page. The metric is accuracy, on ten fixed splits.
    This is the version corrected in July 2022, so results on older copies are not comparable.
    """

    name, stem, folder = "Cornell", "cornell", "webkb/cornell"


class Wisconsin(WebKb):
    """Node task: 251 pages of a university's site, of 5 kinds, with their links.

    The 1,703 features mark words on the page. The metric is accuracy, on ten fixed splits.
    """

    name, stem, folder = "Wisconsin", "wisconsin", "webkb/wisconsin"


class Actor(GeomGcn):
    """Node task: 7,600 actors in 5 classes, joined where they appear on the same Wikipedia page.

    The 932 features mark keywords on the actor's page. The metric is accuracy, on ten fixed splits.
    """

    name, stem, folder = "Actor", "film", "actor"
    paper = "Tang et al. 2009. The splits are from Pei et al. 2020"
    width = 932

    def feature_row(self, numbers: NDArray[np.int64]) -> NDArray[Any]:
        """The file lists the keywords that occur."""
        if not 0 <= numbers.min() <= numbers.max() < self.width:
            raise ValueError(f"it has a keyword outside 0 to {self.width - 1}")
        return np.bincount(numbers, minlength=self.width) > 0
