"""The base classes for models: whole ones, and ones that the harness stacks from layers."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from torch import Tensor, nn

from smoothbench.graph import Dropout, Features, Linear, dropout
from smoothbench.model.adam import Adam, Optimizer
from smoothbench.model.component import Part
from smoothbench.model.context import Context
from smoothbench.model.layout import Layout, Slot, Stem
from smoothbench.model.mitigation import Step
from smoothbench.model.values import Choice, Float, Range, Value

if TYPE_CHECKING:
    from smoothbench.training.trainer import Trainer


class Backbone(Part):
    """A whole model. Define `build` and `forward`; the harness adds the classifier.

    Attributes:
        defaults: Its `depth` and settings (`hidden`, `lr`, ...), where they differ from the harness's.
            Its `presets` may hold these too.
        training_space: Where `tune` looks for the settings.
        provides: "edges" if each pass reads `ctx.graph`; "messages" if it does so through `ctx.propagate`.
            "structure" alone if it reads the edges only in `prepare`.
        propagates_logits: Whether, on a node task, its states are as wide as the logits.
        activated: Whether an activation follows each layer.
        reads_weights: Whether edge weights reach it, as they do through the graph's matrices.
        layout: The layout that it is built for.
    """

    defaults: ClassVar[Mapping[str, Value]] = {}
    training_space: ClassVar[Mapping[str, Range]] = {
        "lr": Float(1e-3, 5e-2, log=True),
        "dropout": Float(0.0, 0.8),
        "weight_decay": Choice(0.0, 5e-5, 5e-4, 5e-3),
    }
    provides: ClassVar[Collection[str]] = ("edges",)
    propagates_logits: ClassVar[bool] = False
    activated: ClassVar[bool] = True
    reads_weights: ClassVar[bool] = True
    layout: Layout

    def forward(self, ctx: Context) -> Sequence[Features]:
        """The states H(0) ... H(L), one row per node of `ctx.graph`."""
        raise NotImplementedError(f"{type(self).__name__} must define forward.")

    def widths(self, layout: Layout) -> Sequence[int]:
        """The widths of the states that `forward` returns."""
        return [layout.width] * (layout.depth + 1)

    def decoder(self, layout: Layout, width: int) -> nn.Module:
        """From the read-out to the logits, on a node task. Graph tasks share one classifier."""
        if self.propagates_logits and width == layout.classes:
            return nn.Identity()
        return nn.Sequential(Dropout(layout.dropout), Linear(width, layout.classes))

    def optimizer(self, groups: list[dict[str, Any]]) -> Optimizer:
        """Any torch optimiser will do. Each group has its `lr` and `weight_decay`."""
        return Adam(groups)

    def schedule(self, epoch: int) -> float:
        """The factor on the learning rate in this epoch, counted from 1."""
        return 1.0

    def fit(self, trainer: "Trainer") -> None:
        """The training procedure. The state that did best in `trainer.validate` is the one that is tested."""
        trainer.train()


class LayeredBackbone(Backbone):
    """A model that the harness stacks, so that every mitigation applies to it. Define `make_layer`.

    Attributes:
        stems: The stems that it works with, the default first.
        sparse_input: Whether its first layer can take a `SparseMatrix`, as `sb.Linear` does.
        fuses_relu: Whether its layers apply the relu themselves where `slot.relu` says so, which saves a pass over
            the state. It holds only for the class that defines `make_layer`.
        stacked: Its layers, once the harness has made them.
        keeps_width: Whether a layer's input must be as wide as its output. Where a mitigation widens the
            input, the harness then puts a linear map in front.
    """

    stems: ClassVar[Sequence[Stem]] = ("none", "linear")
    sparse_input: ClassVar[bool] = False
    fuses_relu: ClassVar[bool] = False
    keeps_width: ClassVar[bool] = False
    stacked: tuple[nn.Module, ...]

    def make_layer(self, slot: Slot) -> nn.Module:
        """One convolution, without dropout or activation. It is called as `layer(h, ctx)`."""
        raise NotImplementedError(f"{type(self).__name__} must define make_layer.")

    def encoder(self, layout: Layout) -> nn.Module:
        """From the features, which may be sparse, to H(0), under the linear stem."""
        return nn.Sequential(Dropout(layout.dropout), Linear(layout.features, layout.width), nn.ReLU())

    def drop(self, h: Features) -> Features:
        """The dropout on each layer's input."""
        return dropout(h, self.layout.dropout, self.training)

    def activation(self, h: Tensor) -> Tensor:
        return h.relu() if self.activated else h

    def update(self, h: Tensor, step: Step, ctx: Context) -> Tensor:
        """As `Mitigation.update`, for a backbone with dynamics of its own."""
        return step(h)
