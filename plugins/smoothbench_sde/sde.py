from typing import Annotated, Literal

import torch
from annotated_types import Le
from torch import Tensor

import smoothbench as sb
from smoothbench_sde.entropy import most_steps
from smoothbench_sde.gumbel import gumbel_noise, softmax_at
from smoothbench_sde.selection import select_nodes

MAX_STEPS = 1e12
COMPARED_NODES = 256


class SDE(sb.Mitigation):
    """Discretise the features of each graph's high-entropy nodes between layers.

    A node's entropy is that of the degrees in the subgraph within `hops` of it. In each graph of n nodes the
    ceil(k n) highest are selected (or the `low`est, `all`, or `random` ones as a control), and their rows become
        training     softmax((log softmax(h) + g) / τ),  g = -ln(-ln u),  u uniform
        evaluation   softmax(h / max(τ, 1))
    With logits=prob, softmax(h) stands in for its logarithm, as in the authors' code.
    Ties are broken by a fixed lot, and the fit reports the share of selected nodes that it decided.
    """

    name = "sde"
    paper = (
        "Qian et al., Exploring the Over-smoothing Problem of Graph Neural Networks for Graph Classification: "
        "An Entropy-based Viewpoint, IJCAI 2025"
    )
    space = {
        "k": sb.Choice(0.01, 0.1, 0.3, 0.5, 1.0),
        "hops": sb.Choice(1, 2, 3),
        "tau": sb.Choice(0.1, 0.3, 0.6, 1.0, 5.0),
    }
    # Two hops reach the whole of an ego network, so every node would tie.
    presets = {"ego": {"hops": 1}}
    exemptions = {"node-order": "Nodes of equal entropy are chosen by lot."}

    def __init__(
        self,
        k: Annotated[sb.Positive, Le(1)] = 0.1,
        hops: Annotated[sb.Count, Le(1000)] = 2,
        tau: sb.Positive = 0.6,
        select: Literal["high", "low", "all", "random"] = "high",
        logits: Literal["log", "prob"] = "log",
    ) -> None:
        super().__init__()
        self.k = k
        self.hops = hops
        self.tau = tau
        self.select = select
        self.logits = logits

    def build(self, layout: sb.Layout) -> None:
        if self.select in ("high", "low") and most_steps(layout.graph, self.hops, MAX_STEPS) > MAX_STEPS:
            raise ValueError(f"the entropy at {self.hops} hops could take over 10^12 steps here; lower sde.hops")

    def prepare(self, graph: sb.Graph) -> sb.Graph:
        nodes = sb.cached(select_nodes, graph, k=self.k, hops=self.hops, select=self.select)
        self.tied_share = int(nodes["tied"].sum()) / int(nodes["selected"].sum())
        if "entropy" in nodes:
            graph = graph.replace(sde_entropy=nodes["entropy"].float())
        return graph.replace(sde_selected=nodes["selected"])

    def between_layers(self, h: Tensor, ctx: sb.Context) -> Tensor:
        if self not in ctx.carry:
            ctx.carry[self] = ctx.graph.node_data["sde_selected"].nonzero().squeeze(1)
            ctx.report("tied_share", self.tied_share)
            if ctx.showing:
                self._show_selection(ctx)
                self._show_similar_nodes(h.detach(), ctx.carry[self], ctx)
        rows = ctx.carry[self]
        if self.training:
            return self._discretise(h, rows, gumbel_noise(len(rows), h), self.tau)
        return self._discretise(h, rows, h.new_zeros(len(rows), h.shape[1]), max(self.tau, 1.0))

    def _discretise(self, h: Tensor, rows: Tensor, noise: Tensor, tau: float) -> Tensor:
        # log softmax(h) is h less a constant per row, which the outer softmax ignores.
        logits = softmax_at(h, rows, torch.zeros_like(noise), 1.0) if self.logits == "prob" else h
        return softmax_at(logits, rows, noise, tau)

    def _show_selection(self, ctx: sb.Context) -> None:
        selected, entropy = ctx.graph.node_data["sde_selected"], ctx.graph.node_data.get("sde_entropy")
        legend = "" if entropy is None else f"entropy of the {self.hops}-hop subgraph"
        ctx.show(sb.graph_exhibit("The nodes that SDE selects", ctx.graph, selected, entropy, legend))

    def _show_similar_nodes(self, h: Tensor, rows: Tensor, ctx: sb.Context) -> None:
        """The closest two of the first selected nodes, from one graph if any has two."""
        rows = rows[:COMPARED_NODES]
        if len(rows) < 2:
            return
        before, owner = h[rows].softmax(1).cpu(), ctx.graph.batch[rows].cpu()
        pairs = torch.triu_indices(len(rows), len(rows), 1)
        # Distributions lie within √2 of each other, so this puts pairs from different graphs last.
        pair = pairs[:, (torch.pdist(before) + 2 * (owner[pairs[0]] != owner[pairs[1]])).argmin()]
        two = h[rows[pair]].cpu()
        noise = gumbel_noise(2, two, torch.Generator().manual_seed(0))  # Its own stream leaves the pass as it is.
        after = self._discretise(two, torch.arange(2), noise, self.tau)
        names = [f"node {node}" for node in rows[pair].tolist()]
        panels = {"before": dict(zip(names, before[pair], strict=True)), "after": dict(zip(names, after, strict=True))}
        title = f"Two similar selected nodes after layer 1, discretised in the noisy training form (τ = {self.tau:g})"
        ctx.show(sb.lines_exhibit(title, "channel", "probability", panels))
