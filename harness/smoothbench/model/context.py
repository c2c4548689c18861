"""What a component can see, and leave behind, during one forward pass."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from smoothbench.graph import Features, Graph, Linear, SparseMatrix, dense
from smoothbench.graph.heads import MAX_LANES, HeadProduct
from smoothbench.graph.kernels import is_compiled_for
from smoothbench.graph.linear import affine, finish
from smoothbench.model.exhibits import Exhibit

if TYPE_CHECKING:
    from smoothbench.model.mitigation import Mitigation


class Context:
    """One forward pass over one batch.

    Attributes:
        graph: The batch, after any edge sampling.
        epoch: The training epoch, from 1.
        layer: The index of the current layer, from 0.
        carry: State for later layers of this pass. Use the component itself as the key.
        reports: What `report` was given.
        showing: Whether `show` keeps what it is given, as it does in one pass of the selected model.
        watch: Called with each state as soon as it is made.
        lean: Whether a state may be released once the next one is made.
    """

    def __init__(
        self,
        graph: Graph,
        epoch: int = 1,
        weighers: Sequence["Mitigation"] = (),
        messengers: Sequence["Mitigation"] = (),
    ) -> None:
        self.graph = graph
        self.epoch = epoch
        self.layer = 0
        self.carry: dict[Any, Any] = {}
        self.reports: dict[str, list[Tensor | float]] = {}
        self.stored_h0: Features = graph.features
        self.stored_input: Features = graph.features
        self.showing = False
        self.exhibits: list[Exhibit] = []
        self.watch: Callable[[Features], None] = lambda state: None
        self.lean = self.outputs_were_read = False
        self._outputs: list[Tensor] = []
        self._has_released = False
        self._weighers = weighers
        self._messengers = messengers

    @property
    def h0(self) -> Tensor:
        """H(0), the input of the stack: the encoder's output or, without a stem, the features."""
        return self.dense(self.stored_h0)

    @property
    def input(self) -> Tensor:
        """The state that the current layer starts from, before dropout."""
        return self.dense(self.stored_input)

    @property
    def outputs(self) -> list[Tensor]:
        """H(1), H(2), ... as far as they are computed. To read this is to keep them, also on a large graph."""
        if self._has_released:
            raise RuntimeError("On a large graph, evaluation keeps ctx.outputs only if training reads it too.")
        self.lean, self.outputs_were_read = False, True
        return self._outputs

    def emit(self, h: Tensor) -> None:
        """Record a layer's output."""
        if self.lean and self._outputs:
            self._has_released = True
            self._outputs.clear()
        self._outputs.append(h)
        self.watch(h)

    @property
    def kept_states(self) -> list[Features]:
        return [self.stored_h0, *self._outputs]

    def dense(self, h: Features) -> Tensor:
        """`h` as a tensor. The graph keeps its own features in that form once they are asked for."""
        return self.graph.x if h is self.graph.features else dense(h)

    @property
    def treats_messages(self) -> bool:
        """Whether a mitigation acts on edge weights or messages."""
        return bool(self._weighers or self._messengers)

    def propagate(self, matrix: SparseMatrix, h: Tensor) -> Tensor:
        """`matrix @ h`, open to the mitigations that act on edge weights and messages."""
        if self._messengers:
            return matrix.sum_rows(self.treat(matrix, matrix.at_columns(h)))
        return self._reweighed(matrix) @ h

    def propagate_heads(self, matrix: SparseMatrix, weights: Tensor, h: Tensor) -> Tensor:
        """`propagate` for each head of `h` (nodes × heads × width), with its column of `weights` as the values."""
        fits = weights.shape == (len(matrix.columns), h.shape[1]) and len(h) == matrix.shape[1]
        if (
            fits
            and not self.treats_messages
            and h.shape[1] > 1
            and 0 < h.shape[2] <= MAX_LANES
            and is_compiled_for(weights, h)
        ):
            return HeadProduct.apply(weights.contiguous(), h.contiguous(), matrix.pattern)
        pairs = zip(weights.T.contiguous(), h.unbind(1), strict=True)
        return torch.stack([self.propagate(matrix.with_values(values), rows) for values, rows in pairs], 1)

    def convolve(
        self, matrix: SparseMatrix, h: Features, linear: Linear, bias: Tensor | None = None, relu: bool = False
    ) -> Tensor:
        """`matrix @ h @ W`, for a `linear` without bias; then any `bias`, and a relu if `relu`.

        It propagates at the narrower of the two widths. Mitigations of messages are defined on the input channels,
        and get those unless `h` is sparse.
        """
        if isinstance(h, Tensor) and (self._messengers or h.shape[1] <= linear.weight.shape[1]):
            mixed = self.propagate(matrix, h)
            return linear(mixed) if bias is None and not relu else affine(mixed, linear.weight, bias, relu)
        return finish(self.propagate(matrix, linear(h)), bias, relu)

    def treat(self, matrix: SparseMatrix, messages: Tensor) -> Tensor:
        """One message per entry of `matrix`, weighted by it, as the mitigations leave them."""
        messages = messages * self._reweighed(matrix).values.unsqueeze(1)
        for mitigation in self._messengers:
            messages = mitigation.messages(messages, self)
        return messages

    def _reweighed(self, matrix: SparseMatrix) -> SparseMatrix:
        for mitigation in self._weighers:
            matrix = matrix.with_values(mitigation.edge_weights(matrix, self))
        return matrix

    def report(self, name: str, value: Tensor | float) -> None:
        """Add the mean of `value` to a series that is stored with the fit, from the selected model in evaluation."""
        self.reports.setdefault(name, []).append(value)

    def show(self, exhibit: Exhibit) -> None:
        """Put a drawing in the report. Check `showing` first, so that training does not pay for making it."""
        if self.showing:
            self.exhibits.append(json.loads(json.dumps(exhibit, allow_nan=False)))  # What cannot be stored fails here.
