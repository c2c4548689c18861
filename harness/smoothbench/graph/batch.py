"""One graph, or many packed side by side, with the operators and per-graph reductions that methods need."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from smoothbench.digest import digest
from smoothbench.graph.blend import blend
from smoothbench.graph.edges import EdgeCounts, simple_undirected
from smoothbench.graph.features import as_features, one_hot
from smoothbench.graph.pattern import offsets, ranges
from smoothbench.graph.runs import attend_within, sum_runs
from smoothbench.graph.sparse import Features, SparseMatrix, dense

Recipe = Callable[["Graph"], SparseMatrix]
DENSE_BATCH_WIDTH = 48
"""Up to this width, cutting a mini-batch of sparse features costs more than their sparsity saves."""


class Graph:
    """An immutable batch of graphs. A node task has a batch of one.

    Attributes:
        features: X as it is stored, which is sparse where that is faster. `x` is always a tensor.
        sizes: The number of nodes of each graph. A graph's nodes are consecutive.
        node_data: Further tensors with one row per node. They follow their nodes into mini-batches.
        edge_counts: What `from_edges` found in its list of edges.
    """

    def __init__(
        self,
        adjacency: SparseMatrix | None,
        features: Features,
        sizes: Tensor,
        node_data: Mapping[str, Tensor] | None = None,
    ) -> None:
        self.features = features
        self.sizes = sizes
        self.node_data = dict(node_data or {})
        self.num_nodes = features.shape[0]
        self.num_graphs = sizes.shape[0]
        # A mini-batch starts with no matrix at all, and cuts out only those that it is asked for.
        self._operators: dict[Recipe, SparseMatrix] = {} if adjacency is None else {_adjacency: adjacency}
        self._cut_from: tuple[Graph, Tensor] | None = None
        self._bare: Graph | None = None
        self.edge_counts: EdgeCounts | None = None

    @classmethod
    def from_edges(
        cls, edges: ArrayLike, features: Any, sizes: ArrayLike | None = None, weights: ArrayLike | None = None
    ) -> Graph:
        """The simple undirected graph on `edges` (2 × m): both directions, no repeats, no self-loops.

        `features` has one row per node. Pass None, with `sizes`, for one-hot degrees. `weights` are positive, and
        an edge gets the mean over its listings in either direction.
        """
        counts = np.asarray([features.shape[0]] if sizes is None else sizes).astype(np.int64)
        adjacency, edge_counts = simple_undirected(edges, counts, weights)
        x = one_hot(adjacency.pattern.lengths) if features is None else features
        graph = cls(adjacency, as_features(x, adjacency.shape[0]), torch.from_numpy(counts))
        graph.edge_counts = edge_counts
        return graph

    def replace(
        self, *, adjacency: SparseMatrix | None = None, features: Features | None = None, **node_data: Tensor
    ) -> Graph:
        """The same nodes with other edges, other features or more `node_data`."""
        graph = Graph(
            adjacency, self.features if features is None else features, self.sizes, self.node_data | node_data
        )
        if adjacency is None:
            graph._operators, graph._cut_from = self._operators, self._cut_from
            if features is None:  # Its digest, which takes seconds on a large graph, is kept with it.
                graph._bare = self._bare if self.node_data else self
        return graph

    def without_node_data(self) -> Graph:
        """For work that all splits share: `node_data` holds one split's training labels, another's test labels."""
        if not self.node_data:
            return self
        if self._bare is None:
            self._bare = self.replace()
            self._bare.node_data = {}
        return self._bare

    def select(self, graphs: Tensor) -> Graph:
        """A mini-batch of these graphs, in this order."""
        sizes = self.sizes.index_select(0, graphs)
        nodes = ranges(self.ptr.index_select(0, graphs), sizes)
        batch = self._on_nodes(nodes, None, sizes)
        batch._cut_from = self, nodes
        return batch

    def partition(self, parts: Sequence[Tensor]) -> Iterator[Graph]:
        """The subgraph that each of these disjoint sets of nodes induces, as a graph with operators of its own."""
        for nodes, adjacency in zip(parts, self.adjacency.induced(parts), strict=True):
            yield self._on_nodes(nodes, adjacency, self.sizes.new_tensor([len(nodes)]))

    def _on_nodes(self, nodes: Tensor, adjacency: SparseMatrix | None, sizes: Tensor) -> Graph:
        x = self.x if self.features.shape[1] <= DENSE_BATCH_WIDTH else self.features
        features = x.take_rows(nodes) if isinstance(x, SparseMatrix) else x.index_select(0, nodes)
        node_data = {name: rows.index_select(0, nodes) for name, rows in self.node_data.items()}
        return Graph(adjacency, features, sizes, node_data)

    @cached_property
    def x(self) -> Tensor:
        return dense(self.features)

    @cached_property
    def ptr(self) -> Tensor:
        """Graph g has the nodes ptr[g] to ptr[g + 1]."""
        return offsets(self.sizes)

    @cached_property
    def batch(self) -> Tensor:
        """The graph of each node."""
        return torch.repeat_interleave(self.sizes)

    @property
    def degree(self) -> Tensor:
        """The number of edges into each node."""
        return self.adjacency.pattern.lengths

    @cached_property
    def weighted(self) -> bool:
        """Whether some edge has a weight other than 1."""
        return bool((self.adjacency.values != 1).any())

    @cached_property
    def edge_index(self) -> Tensor:
        """The edges as PyG wants them: sources, then targets."""
        return torch.stack([self.adjacency.columns, self.adjacency.rows])

    @cached_property
    def structure_digest(self) -> str:
        """A digest of the edges and of the division into graphs."""
        return digest(self.sizes, *_tensors(self.adjacency))

    @cached_property
    def digest(self) -> str:
        """A digest of the structure, the features and the `node_data`."""
        extras = [item for pair in sorted(self.node_data.items()) for item in pair]
        return digest(self.structure_digest, self.features.shape, *_tensors(self.features), *extras)

    def clone(self) -> Graph:
        """A copy that shares no tensor with this graph."""
        node_data = {name: rows.clone() for name, rows in self.node_data.items()}
        return Graph(self.adjacency.clone(), self.features.clone(), self.sizes.clone(), node_data)

    def to(self, device: torch.device | str) -> Graph:
        if self.sizes.device == torch.device(device):
            return self
        node_data = {name: rows.to(device) for name, rows in self.node_data.items()}
        return Graph(self.adjacency.to(device), self.features.to(device), self.sizes.to(device), node_data)

    def operator(self, recipe: Recipe) -> SparseMatrix:
        """`recipe(graph)`, computed once per dataset; a mini-batch cuts out its own blocks.

        The recipe is a module-level function of the edges alone, and joins no two graphs. It gets no `node_data`.
        """
        if recipe not in self._operators:
            if self._cut_from is None:
                self._operators[recipe] = recipe(self.without_node_data()).to(self.sizes.device)
            else:
                whole, nodes = self._cut_from
                self._operators[recipe] = whole.operator(recipe).take_blocks(nodes)
        return self._operators[recipe]

    @property
    def adjacency(self) -> SparseMatrix:
        """A: block-diagonal, without self-loops. Its values are the edges' weights."""
        return self.operator(_adjacency)

    @property
    def looped(self) -> SparseMatrix:
        """A + I."""
        return self.operator(_looped)

    @property
    def normalized(self) -> SparseMatrix:
        """Â = D^-1/2 (A + I) D^-1/2, with D the degrees of A + I."""
        return self.operator(_normalized)

    @property
    def random_walk(self) -> SparseMatrix:
        """P = D^-1 (A + I)."""
        return self.operator(_random_walk)

    def pool(self, h: Features) -> Tensor:
        """One row per graph: the sum of its nodes' rows."""
        if isinstance(h, SparseMatrix):
            owners, width = self.batch.index_select(0, h.rows), h.shape[1]
            flat = h.values.new_zeros(self.num_graphs * width)
            return flat.index_add_(0, owners * width + h.columns, h.values).view(-1, width)
        if h.dim() != 2:
            return self.pool(h.reshape(len(h), -1)).view(self.num_graphs, *h.shape[1:])
        return self.pool_each([h])

    def pool_each(self, states: Sequence[Tensor]) -> Tensor:
        """`pool` of each matrix, side by side."""
        for h in states:
            if h.shape[0] != self.num_nodes:  # Compiled loops do not check their bounds.
                raise ValueError(f"Cannot pool {h.shape[0]} rows over {self.num_nodes} nodes.")
        if self.num_graphs == 1:
            return torch.cat([h.sum(0, keepdim=True) for h in states], 1)
        return sum_runs(states, self.ptr)

    def spread(self, per_graph: Tensor) -> Tensor:
        """One row per node: the row of its own graph."""
        if self.num_graphs == 1:
            return per_graph.expand(self.num_nodes, *per_graph.shape[1:])
        return per_graph.index_select(0, self.batch)

    def sum(self, h: Tensor) -> Tensor:
        """One row per node: the sum over its own graph."""
        return self.spread(self.pool(h))

    def mean(self, h: Tensor) -> Tensor:
        """One row per node: the mean over its own graph."""
        return self.spread(self.pool(h) / self.sizes.view(-1, *[1] * (h.dim() - 1)))

    def split(self, h: Tensor) -> tuple[Tensor, ...]:
        """The rows of each graph."""
        return (h,) if self.num_graphs == 1 else h.split_with_sizes(self.sizes.tolist())

    def blend(self, weights: Tensor, states: Sequence[Tensor]) -> Tensor:
        """Σ_k w_k H_k, for states of one shape and a row of `weights` per graph."""
        shapes = {h.shape for h in states}
        if weights.shape != (self.num_graphs, len(states)) or shapes != {(self.num_nodes, states[0].shape[-1])}:
            raise ValueError(f"Cannot blend states of shapes {shapes} with weights of shape {tuple(weights.shape)}.")
        return blend(weights, states, self.ptr)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Row i is Σ_j (q_i · k_j) v_j over the nodes j of i's own graph, in time linear in the nodes."""
        if not queries.shape == keys.shape == (self.num_nodes, keys.shape[1]) or len(values) != self.num_nodes:
            raise ValueError(
                f"Queries and keys need one shape, and all three a row for each of {self.num_nodes} nodes."
            )
        return attend_within(queries, keys, values, self.ptr)


def _adjacency(graph: Graph) -> SparseMatrix:
    raise ValueError("This graph was made without an adjacency.")


def _looped(graph: Graph) -> SparseMatrix:
    return graph.adjacency.plus_identity()


def _normalized(graph: Graph) -> SparseMatrix:
    return graph.looped.normalized()


def _random_walk(graph: Graph) -> SparseMatrix:
    return graph.looped.row_normalized()


def _tensors(matrix: Features) -> list[Tensor]:
    return [matrix.indptr, matrix.columns, matrix.values] if isinstance(matrix, SparseMatrix) else [matrix]
