"""The base class that makes a backbone of any PyTorch Geometric convolution."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from smoothbench.graph import SparseMatrix
from smoothbench.model.backbone import LayeredBackbone
from smoothbench.model.context import Context
from smoothbench.model.layout import Slot


class PyGBackbone(LayeredBackbone):
    """A stack of PyG convolutions. Define `conv`."""

    provides: ClassVar[Collection[str]] = ("edges", "messages")
    reads_weights = False

    def conv(self, slot: Slot) -> nn.Module:
        """A convolution from `slot.inputs` to `slot.outputs` channels, to be called as `conv(x, edge_index)`."""
        raise NotImplementedError(f"{type(self).__name__} must define conv.")

    def make_layer(self, slot: Slot) -> nn.Module:
        conv = self.conv(slot)
        if any(getattr(module, "cached", False) for module in conv.modules()):
            raise ValueError("a convolution with cached=True would ignore every graph but the first; leave it off")
        return _Layer(conv)


class _Layer(nn.Module):
    def __init__(self, conv: nn.Module) -> None:
        super().__init__()
        self.conv = conv

    def forward(self, h: Tensor, ctx: Context) -> Tensor:
        if not ctx.treats_messages:
            return self.conv(h, ctx.graph.edge_index)
        tap = _Tap(ctx)
        passers: list[Any] = [module for module in self.conv.modules() if hasattr(module, "message")]
        with ExitStack() as hooks:
            for passer in passers:
                hooks.enter_context(passer.register_propagate_forward_pre_hook(tap.note_edges))
                hooks.enter_context(passer.register_message_forward_hook(tap.treat))
            out = self.conv(h, ctx.graph.edge_index)
        if tap.edges is None:
            raise ValueError(f"{type(self.conv).__name__} passes no messages for a mitigation to act on.")
        return out


class _Tap:
    """Hands a convolution's messages to the mitigations. Its edges may differ from the graph's, by self-loops."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.edges: Tensor | None = None

    def note_edges(self, module: nn.Module, inputs: tuple[Any, ...]) -> None:
        self.edges = inputs[0]

    def treat(self, module: nn.Module, inputs: Any, messages: Tensor) -> Tensor:
        assert self.edges is not None
        n, (sources, targets) = self.ctx.graph.num_nodes, self.edges
        matrix = SparseMatrix.from_entries(targets, sources, messages.new_ones(len(sources)), (n, n))
        order = torch.argsort(targets, stable=True)  # The matrix's order of entries.
        treated = self.ctx.treat(matrix, messages.flatten(1).index_select(0, order))
        return torch.empty_like(treated).index_copy(0, order, treated).view(messages.shape)
