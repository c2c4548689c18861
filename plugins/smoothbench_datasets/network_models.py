from collections.abc import Iterator, Mapping
from itertools import count
from typing import Annotated

import numpy as np
import torch
from annotated_types import Ge, Le
from numpy.random import RandomState
from numpy.typing import NDArray

import smoothbench as sb

MAX_EDGES = 50_000_000
ENTROPY_HOPS = 2
ENTROPY_STEPS = 2_000_000_000
Codes = NDArray[np.int64]
"""The edges of a graph of n nodes, each as u n + v with u < v."""


class NetworkModels(sb.DatasetSource):
    """Graph task: which model generated a graph: uniformly random, small-world or preferential attachment?

    Graphs have 2/3 to 4/3 of `nodes` nodes, and `links` edges per node whatever their class.
    The features are one-hot degrees. The metric is accuracy. It needs no download.
    """

    name = "network-models"
    paper = "Generated, after Erdős and Rényi 1959, Watts and Strogatz 1998, and Barabási and Albert 1999"

    def __init__(
        self,
        graphs: Annotated[int, Ge(30), Le(100_000)] = 150,
        nodes: Annotated[int, Ge(6), Le(10_000)] = 18,
        links: Annotated[sb.Count, Le(100)] = 2,
        seed: Annotated[int, Ge(0), Le(2**32 - 1)] = 0,
    ) -> None:
        super().__init__()
        self.graphs = graphs
        self.nodes = nodes
        self.links = links
        self.seed = seed

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        smallest = 2 * self.nodes // 3
        if smallest <= 2 * self.links:
            raise ValueError(f"a graph of {smallest} nodes is too small for {self.links} links per node")
        if (total := self.graphs * self.nodes * self.links) > MAX_EDGES:
            raise ValueError(f"graphs × nodes × links makes {total:,} edges, and the limit is {MAX_EDGES:,}")
        random = RandomState(self.seed)
        models = (_uniform, _small_world, _preferential)
        labels = np.arange(self.graphs) % len(models)
        sizes = random.randint(smallest, 4 * self.nodes // 3 + 1, self.graphs)
        edges = np.empty((2, self.links * sizes.sum()), dtype=np.int64)
        for label, size, start in zip(labels, sizes.tolist(), sizes.cumsum() - sizes, strict=True):
            codes = _filled(models[label](size, self.links, random), size, self.links * size, random)
            edges[:, self.links * start : self.links * (start + size)] = np.add(np.divmod(codes, size), start)
        graph = sb.Graph.from_edges(edges, None, sizes)
        graph.edge_counts = None  # It was drawn simple and undirected, so there is no treatment to report.
        return sb.Dataset(self.name, "graph", graph, labels)

    def facts(self, dataset: sb.Dataset) -> Mapping[str, str]:
        from smoothbench_sde.entropy import subgraph_entropy

        # A search from one node can cross all the edges of its graph. The classes take turns, so sample by threes.
        steps = 2 * self.links * self.nodes * min(self.nodes, (2 * self.links + 1) ** ENTROPY_HOPS)
        sample = min(self.graphs, 3 * max(1, ENTROPY_STEPS // (3 * steps)))
        mean = subgraph_entropy(dataset.graph.select(torch.arange(sample)), ENTROPY_HOPS).mean()
        scope = "all nodes" if sample == self.graphs else f"the nodes of the first {sample:,} graphs"
        return {"mean entropy": f"{mean:.3f} (of {ENTROPY_HOPS}-hop subgraphs, in nats, over {scope})"}


def _uniform(n: int, links: int, random: RandomState) -> Codes:
    return np.empty(0, dtype=np.int64)


def _small_world(n: int, links: int, random: RandomState) -> Codes:
    """A ring lattice without three tenths of its edges."""
    nodes = np.arange(n)[:, None]
    return _codes(nodes, (nodes + np.arange(1, links + 1)) % n, n)[random.rand(n, links) >= 0.3]


def _preferential(n: int, links: int, random: RandomState) -> Codes:
    """The end of a random edge is a node drawn in proportion to its degree.

    The draws are those of `randint(edges)` and `randint(2)`, made here from raw words, which saves two calls an edge.
    """
    ends = [end for v in range(links + 1) for u in range(v) for end in (u, v)]
    state, words, used = random.get_state(), _words(random, 4 * links * n), 0
    for node in range(links + 1, n):
        edges = len(ends) // 2
        mask = (1 << (edges - 1).bit_length()) - 1
        targets: set[int] = set()
        while len(targets) < links:
            used, word = next(words) if mask else (used, 0)
            if (edge := word & mask) < edges:
                used, word = next(words)
                targets.add(ends[2 * edge + (word & 1)])
        for target in sorted(targets):
            ends += target, node
    random.set_state(state)
    random.randint(2**32, size=used, dtype=np.uint32)
    return _codes(np.array(ends[::2]), np.array(ends[1::2]), n)


def _words(random: RandomState, block: int) -> Iterator[tuple[int, int]]:
    """The generator's 32-bit words, numbered from 1."""
    for start in count(1, block):
        yield from enumerate(random.randint(2**32, size=block, dtype=np.uint32).tolist(), start)


def _filled(codes: Codes, n: int, total: int, random: RandomState) -> Codes:
    """The edges, with uniformly random ones added until there are `total`."""
    edges = set(codes.tolist())
    while len(edges) < total:
        u, v = random.randint(n, size=(total - len(edges), 2)).T
        edges.update(_codes(u, v, n)[u != v].tolist())
    return np.fromiter(edges, np.int64, total)


def _codes(u: NDArray[np.int64], v: NDArray[np.int64], n: int) -> Codes:
    return np.minimum(u, v) * n + np.maximum(u, v)
