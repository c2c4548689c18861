from typing import Annotated

from annotated_types import Ge

import smoothbench as sb
from smoothbench_baselines.truss import surviving_entries, trussness_cap

MAX_STEPS = 1e12


class TGS(sb.Mitigation):
    """Truss-based graph sparsification: thin out the dense regions, once, for training and test alike.

    An edge's trussness is the largest k for which it lies in a subgraph whose edges are each in k - 2 of its
    triangles, and a node's strength is the mean trussness of its edges. The edges of trussness η or more are visited
    from the highest down; one is deleted if both ends have strength δ or more, and the trussness is updated.
    With `stop`, a graph is left alone after its first edge that is kept, as in the authors' code.
    A graph without triangles is unchanged. A clique of n nodes takes O(n³) time.
    """

    name = "tgs"
    paper = "Hossain et al., Tackling Oversmoothing in GNN via Graph Sparsification, ECML-PKDD 2024"
    space = {"delta": sb.Choice(2.5, 3.0, 3.25, 3.5, 3.75, 4.0, 5.0, 7.0)}
    presets = {"NCI1": {"delta": 2.5}, "PTC_MR": {"delta": 2.5}}
    needs = ("structure",)
    exemptions = {"node-order": "Edges of equal trussness are visited in the order of their nodes."}

    def __init__(self, eta: Annotated[int, Ge(2)] = 3, delta: sb.Positive = 3.0, stop: bool = False) -> None:
        super().__init__()
        self.eta = eta
        self.delta = delta
        self.stop = stop

    def build(self, layout: sb.Layout) -> None:
        # A bound on the steps: each edge is lowered at most min(degrees, cap) times, for a scan of two rows each time.
        edges, degree = layout.graph.adjacency, layout.graph.degree.float()
        own = degree.repeat_interleave(layout.graph.degree)
        levels = degree[edges.columns].minimum(own).clamp_(max=trussness_cap(int(degree.max()), self.delta))
        if float(levels @ own) > MAX_STEPS:
            raise ValueError("the dataset is too dense for tgs, which could take over 10^12 steps on it")

    def prepare(self, graph: sb.Graph) -> sb.Graph:
        keep = sb.cached(surviving_entries, graph, eta=self.eta, delta=self.delta, stop=self.stop)
        kept = graph.adjacency.filtered(keep)
        return graph.replace(adjacency=sb.SparseMatrix(kept.pattern, kept.values, symmetric=True))
