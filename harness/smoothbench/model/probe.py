"""The base class for measures of smoothness."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from torch import Tensor

from smoothbench.graph import Graph
from smoothbench.model.component import Component


class Probe(Component):
    """A number per state, in evaluation mode. Define one of `measure`, `compare` and `forward`.

    Each returns a number, or one per graph, which the harness averages. NaN stands for no value.

    Attributes:
        default: Whether it runs when no probes are named.
        labelled: Whether it reads `graph.node_data["train_label"]`: the label of each node, or on a graph task of
            its graph, and -1 outside training. A multi-label task has a column per label.
        reads: With "gradients" it gets the training loss's gradient at each state, in place of the state.
    """

    default: ClassVar[bool] = False
    labelled: ClassVar[bool] = False
    reads: ClassVar[Literal["states", "gradients"]] = "states"

    def measure(self, h: Tensor, graph: Graph) -> Tensor | float:
        """One state's value."""
        raise NotImplementedError(f"{type(self).__name__} must define measure, compare or forward.")

    def compare(self, h: Tensor, previous: Tensor | None, graph: Graph) -> Tensor | float:
        """One state's value, given the state before it, which H(0) lacks."""
        return self.measure(h, graph)

    def forward(self, states: Sequence[Tensor], graph: Graph) -> Sequence[Tensor | float]:
        """A value for each of H(0) ... H(L). To define this is to keep all states in memory at once."""
        return [self.compare(h, previous, graph) for h, previous in zip(states, [None, *states], strict=False)]
