"""A method as one module: backbone, mitigations, read-out and classifier."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from smoothbench.graph import Dropout, Features, Graph, Linear
from smoothbench.model.backbone import Backbone, LayeredBackbone
from smoothbench.model.component import Part
from smoothbench.model.context import Context
from smoothbench.model.layout import Layout
from smoothbench.model.mitigation import Mitigation
from smoothbench.model.settings import Settings
from smoothbench.model.stack import Stack, defining


class Network(nn.Module):
    """Maps a batch to logits, one row per node or per graph."""

    def __init__(
        self, backbone: Backbone, mitigations: Sequence[Mitigation], layout: Layout, settings: Settings
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.mitigations = nn.ModuleList(mitigations)
        self.layout = backbone.layout = layout
        self.settings = settings
        self._parts: list[Part] = [backbone, *mitigations]
        self._samplers = defining("sample_edges", mitigations)
        self._weighers = defining("edge_weights", mitigations)
        self._messengers = defining("messages", mitigations)
        self._readers = defining("readout", self._parts)
        self._penalties = defining("extra_loss", self._parts)
        self._reads_last_state = layout.task == "node" and not self._readers

        backbone.build(layout)
        self.stack = Stack(backbone, mitigations, layout) if isinstance(backbone, LayeredBackbone) else None
        self.classifier = self._classifier(backbone.widths(layout) if self.stack is None else self.stack.widths)
        # Last, so that under one seed a method starts from the same weights as its plain backbone.
        for mitigation in mitigations:
            mitigation.build(layout)

    def _classifier(self, widths: Sequence[int]) -> nn.Module:
        layout = self.layout
        if self._readers:
            widths = [self._readers[0].readout_width(widths)]
        if layout.task == "graph":
            return nn.Sequential(Dropout(self.settings.dropout), Linear(sum(widths), layout.classes))
        if self.stack is not None and layout.stem == "none" and not self._readers:
            return nn.Identity()
        return self.backbone.decoder(layout, widths[-1])

    def prepare(self, graph: Graph) -> Graph:
        """The dataset as the method wants it. The backbone goes last, to see the mitigations' edges."""
        for part in [*self._parts[1:], self.backbone]:
            graph = part.prepare(graph)
        return graph

    def context(self, graph: Graph, epoch: int = 1) -> Context:
        """Begin a forward pass."""
        for mitigation in self._samplers:
            graph = mitigation.sample_edges(graph)
        ctx = Context(graph, epoch, self._weighers, self._messengers)
        # A graph that is too large to train on whole is evaluated whole, but layer by layer.
        ctx.lean = self._reads_last_state and self.settings.parts > 1 and not torch.is_grad_enabled()
        return ctx

    def states(self, ctx: Context) -> Sequence[Features]:
        """H(0) ... H(L), or in a lean pass just those two."""
        if self.stack is not None:
            states: Sequence[Features] = self.stack(ctx)
            self._reads_last_state &= not ctx.outputs_were_read
            return states
        states = self.backbone(ctx)
        for h in states:
            ctx.watch(h)
        return states

    def forward(self, ctx: Context) -> Tensor:
        return self.classify(self.states(ctx), ctx)

    def classify(self, states: Sequence[Features], ctx: Context) -> Tensor:
        if self._readers:
            states = [self._readers[0].readout([ctx.dense(h) for h in states], ctx)]
        if self.layout.task == "node":
            return self.classifier(states[-1])
        layers = [h for h in states if isinstance(h, Tensor)]
        pooled = [ctx.graph.pool(h) for h in states if not isinstance(h, Tensor)]
        pooled += [ctx.graph.pool_each(layers)] if layers else []
        return self.classifier(torch.cat(pooled, 1) if len(pooled) > 1 else pooled[0])

    def extra_losses(self, logits: Tensor, ctx: Context) -> list[Tensor | float]:
        return [part.extra_loss(logits, ctx) for part in self._penalties]

    def parameter_groups(self, settings: Settings) -> list[dict[str, Any]]:
        """Every trainable weight, once: in the first group that claims it, or else in the last."""
        claims = [group for part in self._parts for group in part.parameter_groups()]
        free = {weight for weight in self.parameters() if weight.requires_grad}
        groups = []
        for claim in [*claims, {"params": self.parameters()}]:
            if weights := [weight for weight in dict.fromkeys(claim["params"]) if weight in free]:
                free.difference_update(weights)
                groups.append({"lr": settings.lr, "weight_decay": settings.weight_decay, **claim, "params": weights})
        return groups
