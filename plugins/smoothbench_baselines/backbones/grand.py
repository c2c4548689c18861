from collections.abc import Callable
from typing import Annotated, Any, Literal

import torch
from annotated_types import Le
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.linear_propagation import LinearPropagation


class GRAND(LinearPropagation):
    """Graph neural diffusion, solved in equal steps up to the time T = depth × `step`.

    dH/dt = sigmoid(a) (M - I) H + b H(0), with H(0) = Linear(dropout(X)) and logits = Linear(dropout(relu(H(T)))).
    M_ij is the mean over heads of the softmax over j in N(i) + {i} of q_i · k_j / sqrt(head width). It is computed
    once from H(0) (GRAND-l) or, with `nonlinear`, at every evaluation (GRAND-nl).
    `binary` sets each non-zero feature to 1, which undoes the scaling of a bag of words.
    """

    name = "grand"
    paper = "Chamberlain et al., GRAND: Graph Neural Diffusion, ICML 2021"
    presets = {
        "graph": {"input_dropout": 0.0},
        "node": {"depth": 8},
        "Cora": {
            "depth": 19, "step": 0.963, "hidden": 80, "attention_width": 128, "dropout": 0.05, "lr": 0.023,
            "weight_decay": 0.005, "adamax": True, "epochs": 100, "binary": True,
        },
        "CiteSeer": {
            "step": 0.9875, "hidden": 80, "input_dropout": 0.68, "dropout": 0.75, "lr": 0.0086,
            "weight_decay": 0.1, "epochs": 250, "binary": True,
        },
        "PubMed": {
            "depth": 13, "step": 0.992, "hidden": 128, "heads": 1, "attention_width": 16, "dropout": 0.07,
            "lr": 0.015, "weight_decay": 0.0018, "adamax": True, "epochs": 600,
        },
    }  # fmt: skip
    space = {"step": sb.Float(0.25, 1.0), "input_dropout": sb.Float(0.0, 0.8)}
    reads_weights = False

    def __init__(
        self,
        step: Annotated[sb.Positive, Le(1)] = 1.0,
        solver: Literal["euler", "rk4"] = "euler",
        heads: sb.Count = 8,
        attention_width: sb.Count = 32,
        nonlinear: bool = False,
        input_dropout: sb.Rate = 0.5,
        binary: bool = False,
        adamax: bool = False,
    ) -> None:
        super().__init__()
        if attention_width % heads:
            raise ValueError(f"attention_width={attention_width} cannot be shared equally by heads={heads}")
        self.step = step
        self.solver = solver
        self.heads = heads
        self.attention_width = attention_width
        self.nonlinear = nonlinear
        self.input_dropout = input_dropout
        self.binary = binary
        self.adamax = adamax

    def build(self, layout: sb.Layout) -> None:
        self.query, self.key = (sb.Linear(layout.width, self.attention_width) for _ in range(2))
        for linear in (self.query, self.key):
            nn.init.constant_(linear.weight, 1e-5)
        self.a = nn.Parameter(torch.zeros(()))
        self.build_source()

    def build_source(self) -> None:
        self.b = nn.Parameter(torch.zeros(()))

    def prepare(self, graph: sb.Graph) -> sb.Graph:
        x = graph.features
        if not self.binary:
            return graph
        return graph.replace(
            features=x.ne(0).float() if isinstance(x, Tensor) else x.with_values(x.values.ne(0).float())
        )

    def encoder(self, layout: sb.Layout) -> nn.Module:
        return nn.Sequential(sb.Dropout(self.input_dropout), sb.Linear(layout.features, layout.width))

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return _Shared(self.advance)

    def decoder(self, layout: sb.Layout, width: int) -> nn.Module:
        return nn.Sequential(nn.ReLU(), super().decoder(layout, width))

    def optimizer(self, groups: list[dict[str, Any]]) -> Any:
        return torch.optim.Adamax(groups) if self.adamax else super().optimizer(groups)

    def start(self, h: Tensor, ctx: sb.Context) -> tuple[Tensor, Tensor]:
        """The state at time 0, and the source term."""
        return h, self.b * h.detach()

    def advance(self, h: Tensor, ctx: sb.Context) -> Tensor:
        if self not in ctx.carry:
            h, source = self.start(h, ctx)
            ctx.carry[self] = source, None if self.nonlinear else self.attention(h, ctx)
        source, fixed = ctx.carry[self]
        rate, dt = self.a.sigmoid(), self.step

        def slope(h: Tensor) -> Tensor:
            return source.addcmul(rate, ctx.propagate(fixed or self.attention(h, ctx), h) - h)

        k1 = slope(h)
        if self.solver == "euler":
            return h.add(k1, alpha=dt)
        k2 = slope(h + dt / 2 * k1)
        k3 = slope(h + dt / 2 * k2)
        return h + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(h + dt * k3))

    def attention(self, h: Tensor, ctx: sb.Context) -> sb.SparseMatrix:
        edges = ctx.graph.looped
        products = (edges.at_rows(self.query(h)) * edges.at_columns(self.key(h))).unflatten(1, (self.heads, -1))
        return edges.with_values(edges.softmax_rows(products.sum(2) / products.shape[2] ** 0.5).mean(1))


class _Shared(nn.Module):
    """A layer whose weights are the backbone's."""

    def __init__(self, advance: Callable[[Tensor, sb.Context], Tensor]) -> None:
        super().__init__()
        self.advance = advance

    def forward(self, h: Tensor, ctx: sb.Context) -> Tensor:
        return self.advance(h, ctx)
