"""The default optimiser."""

from itertools import compress
from typing import Any, Protocol

import torch
from torch import Tensor


class Optimizer(Protocol):
    """What training asks of an optimiser. Those in torch.optim qualify."""

    param_groups: list[dict[str, Any]]

    def zero_grad(self) -> None: ...

    def step(self) -> Any: ...


class Adam:
    """torch's fused Adam step. Constructing `torch.optim.Adam` would import the compiler: 1.3 s per worker."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        self.param_groups = groups
        self._states = [_State(list(group["params"])) for group in groups]

    def zero_grad(self) -> None:
        for state in self._states:
            for weight in state.weights:
                weight.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for group, state in zip(self.param_groups, self._states, strict=True):
            weights, grads, means, squares, steps = state.advance()
            if weights:
                beta1, beta2 = group.get("betas", (0.9, 0.999))
                torch._fused_adam_(
                    weights, grads, means, squares, [], steps, amsgrad=False, maximize=False,
                    beta1=beta1, beta2=beta2, eps=group.get("eps", 1e-8), lr=group["lr"],
                    weight_decay=group["weight_decay"],
                )  # fmt: skip


class _State:
    """A group's moments. Its step counts are views of one tensor, so that one addition advances them all."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self._counts = torch.zeros(len(weights), device=weights[0].device if weights else None)
        self._moments = [[torch.zeros_like(weight) for weight in weights] for _ in range(2)]
        self._steps = list(self._counts.unbind())

    def advance(self) -> list[list[Any]]:
        """The weights that have a gradient; and those gradients, their moments and their step counts."""
        grads = [weight.grad for weight in self.weights]
        columns: list[list[Any]] = [self.weights, grads, *self._moments, self._steps]
        has_grad = [grad is not None for grad in grads]
        if all(has_grad):
            self._counts += 1
            return columns
        self._counts += self._counts.new_tensor(has_grad)
        return [list(compress(column, has_grad)) for column in columns]
