"""The sizes that a component needs in order to create its weights."""

from dataclasses import dataclass
from typing import Literal

from smoothbench.data.dataset import Task
from smoothbench.graph import Graph

Stem = Literal["none", "linear"]


@dataclass(frozen=True)
class Slot:
    """One place in the layer stack. With `logits`, its output is the prediction and gets no activation.

    With `relu`, the layer ends in a relu of its own. Only a backbone that `fuses_relu` is asked for that.
    """

    index: int
    inputs: int
    outputs: int
    logits: bool = False
    relu: bool = False


@dataclass(frozen=True)
class Layout:
    """A network's sizes.

    Attributes:
        graph: The whole dataset, for a method that must refuse one that is too large.
        classes: The width of the logits: the number of classes or, on a multi-label task, of labels.
        hidden: The setting of that name.
        width: The width of a hidden state: `hidden`, or `classes` where the backbone propagates logits.
        hidden_layers: How many layers are hidden: all, unless the last one gives the logits.
        activated: Whether an activation follows each hidden layer.
        dropout: The rate for node features. It is 0 on graph tasks, where only the read-out has dropout.
        stem: "linear" if an encoder and a decoder surround the layers, which then all have one width.
    """

    task: Task
    graph: Graph
    classes: int
    depth: int
    hidden: int
    width: int
    hidden_layers: int
    activated: bool
    dropout: float
    stem: Stem

    @property
    def features(self) -> int:
        return self.graph.features.shape[1]

    def limit_nodes(self, limit: int, what: str, remedy: str = "") -> None:
        """Refuse a dataset that has a graph of more nodes, on behalf of something quadratic or worse."""
        if (largest := int(self.graph.sizes.max())) > limit:
            reason = f"{what} takes graphs of up to {limit:,} nodes, not {largest:,}"
            raise ValueError(f"{reason}; {remedy}" if remedy else reason)
