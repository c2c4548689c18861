"""What all components have in common, and what backbones and mitigations share besides."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from smoothbench.graph import Graph
from smoothbench.model.context import Context
from smoothbench.model.layout import Layout
from smoothbench.model.values import Range, Value


class Component(nn.Module):
    """Something that a plugin offers under a name.

    `smoothbench describe` prints the docstring, so put the equation there. The constructor's arguments are
    the parameters: give each a default, and an annotation such as `sb.Share` to refuse bad values.
    """

    name: ClassVar[str]
    paper: ClassVar[str] = ""

    @classmethod
    def defines(cls, hook: str) -> bool:
        """Whether a plugin's class overrides this method."""
        owner = next((base for base in cls.__mro__ if hook in vars(base)), None)
        return owner is not None and not owner.__module__.startswith("smoothbench.model.")


class Part(Component):
    """A part of a method: its backbone or a mitigation. Every hook is optional.

    Attributes:
        tasks: The tasks that it serves.
        space: Where `tune` looks for each parameter.
        presets: Defaults for some datasets, keyed by task ("node", "graph"), by "ego" (every graph has a
            node adjacent to all others) or by dataset name. The more particular key wins.
        needs: What another part must provide. "equal_widths" turns the linear stem on.
        provides: What it offers to the other parts.
        multi_label: Whether it serves tasks with several labels per item.
        whole_graph: Whether, on a node task, it must train on the whole graph, however large.
        exemptions: The conformance checks that it fails by design, each with the reason.
    """

    tasks: ClassVar[Collection[str]] = ("node", "graph")
    space: ClassVar[Mapping[str, Range]] = {}
    presets: ClassVar[Mapping[str, Mapping[str, Value]]] = {}
    needs: ClassVar[Collection[str]] = ()
    provides: ClassVar[Collection[str]] = ()
    multi_label: ClassVar[bool] = True
    whole_graph: ClassVar[bool] = False
    exemptions: ClassVar[Mapping[str, str]] = {}

    def build(self, layout: Layout) -> None:
        """Create the weights. Raise `ValueError` to refuse the layout before any training."""

    def prepare(self, graph: Graph) -> Graph:
        """Preprocess the whole dataset before a fit, with `graph.replace`. Put slow work in `sb.cached`.

        It runs on the CPU. The graph that it returns, and any buffers, are then moved to the fit's device.
        """
        return graph

    def readout(self, states: Sequence[Tensor], ctx: Context) -> Tensor:
        """Combine H(0) ... H(L) into what is classified, after pooling on a graph task. One part at most.

        Without this hook a node task reads the last state, and a graph task all of them side by side.
        """
        raise NotImplementedError

    def readout_width(self, widths: Sequence[int]) -> int:
        """The width of what `readout` returns, given those of the states."""
        return widths[-1]

    def extra_loss(self, logits: Tensor, ctx: Context) -> Tensor | float:
        """A term to add to the loss, after each pass in training. A probe of gradients asks in evaluation mode too."""
        return 0.0

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Weights with their own `lr` or `weight_decay`, as for torch.optim. The rest follow the settings."""
        return []
