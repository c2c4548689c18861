import math
from collections.abc import Sequence
from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.backbones.gcn import GCNLayer


class DGI(sb.Backbone):
    """Deep Graph Infomax: an encoder learned without labels, under a linear classifier.

    H = PReLU(Â X W + b), H~ is the same with the rows of X shuffled, and s = sigmoid(mean(H)).
    Stage 1 tells H from H~ by the logit hᵀ B s, under `lr`, `epochs` and `patience` on its own loss.
    Stage 2 freezes the encoder of lowest loss, and fits the classifier; the fit's epochs are those of this stage.
    """

    name = "dgi"
    paper = "Veličković et al., Deep Graph Infomax, ICLR 2019"
    tasks = ("node",)
    whole_graph = True
    defaults = {
        "depth": 1, "hidden": 512, "dropout": 0.0, "lr": 0.001, "weight_decay": 0.0, "epochs": 1000, "patience": 20,
    }  # fmt: skip
    presets = {"PubMed": {"hidden": 256}}
    training_space = {"lr": sb.Float(3e-4, 1e-2, log=True)}
    space = {"classifier_lr": sb.Float(1e-3, 0.1, log=True)}

    def __init__(self, classifier_lr: sb.Positive = 0.01, classifier_epochs: sb.Count = 100) -> None:
        super().__init__()
        self.classifier_lr = classifier_lr
        self.classifier_epochs = classifier_epochs

    def widths(self, layout: sb.Layout) -> Sequence[int]:
        return [layout.features, *[layout.width] * layout.depth]

    def build(self, layout: sb.Layout) -> None:
        self.layers = nn.ModuleList(GCNLayer(inputs, layout.width) for inputs in self.widths(layout)[:-1])
        self.activations = nn.ModuleList(nn.PReLU() for _ in self.layers)
        # Glorot's bound for torch's Bilinear, as in the authors' code. A plain matrix's is far larger, and worse.
        self.bilinear = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, layout.width, layout.width))[0])

    def forward(self, ctx: sb.Context) -> list[sb.Features]:
        return self._encode(ctx.graph.features, ctx)

    def _encode(self, x: sb.Features, ctx: sb.Context) -> list[sb.Features]:
        states = [x]
        for layer, activation in zip(self.layers, self.activations, strict=True):
            states.append(activation(layer(states[-1], ctx)))
        return states

    def contrastive_loss(self, ctx: sb.Context, order: Tensor) -> Tensor:
        x = ctx.graph.features
        shuffled = x[order] if isinstance(x, Tensor) else x.take_rows(order)
        true, false = (sb.dense(self._encode(features, ctx)[-1]) for features in (x, shuffled))
        direction = self.bilinear @ true.mean(0).sigmoid()
        return (F.softplus(-(true @ direction)).mean() + F.softplus(false @ direction).mean()) / 2

    def fit(self, trainer: sb.Trainer) -> None:
        settings, graph = trainer.settings, trainer.graph
        group = {"params": list(self.parameters()), "lr": settings.lr, "weight_decay": settings.weight_decay}
        optimizer = self.optimizer([group])
        lowest, best_epoch, best_state = math.inf, 0, deepcopy(self.state_dict())
        for epoch in range(settings.epochs):
            optimizer.zero_grad()
            loss = self.contrastive_loss(
                trainer.network.context(graph), torch.randperm(graph.num_nodes, device=trainer.device)
            )
            if loss.item() < lowest:
                lowest, best_epoch, best_state = loss.item(), epoch, deepcopy(self.state_dict())
            elif settings.patience and epoch - best_epoch >= settings.patience:
                break
            loss.backward()
            optimizer.step()
        self.load_state_dict(best_state)
        self.requires_grad_(False)
        trainer.train(lr=self.classifier_lr, weight_decay=0.0, epochs=self.classifier_epochs, patience=0)
