"""The training loop, and the choice of epoch."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from smoothbench.data import metrics
from smoothbench.data.labels import UNLABELLED
from smoothbench.graph import Features, Graph
from smoothbench.model import Network
from smoothbench.training.batches import Batch, evaluation_batches, training_batches


class DivergedError(ArithmeticError):
    """The loss or the predictions stopped being finite."""


class PrunedError(BaseException):
    """A trial missed one of its bars. It passes through a plugin's `except Exception`."""


class Trainer:
    """What `Backbone.fit` works with. It is given the training and validation labels, and no others.

    Attributes:
        network: The whole method.
        graph: The prepared dataset. On a node task its `node_data` has `train_label`, -1 outside training.
        epoch: How many times `validate` has been called.
    """

    def __init__(
        self,
        network: Network,
        graph: Graph,
        train: tuple[Tensor, Tensor],
        val: tuple[Tensor, Tensor],
        seed: int,
        metric: str,
        bars: Mapping[int, float],
    ) -> None:
        self.network = network
        self.settings = network.settings
        self.graph = graph
        self.device = graph.sizes.device
        self.epoch = 0
        self.best_epoch = 0
        self.curves: dict[str, list[float]] = {"train_loss": [], "val_loss": [], "val": []}
        self._task = network.layout.task
        self._train = train
        self._val_batches = evaluation_batches(self._task, graph, *val)
        self._val_labels = val[1]
        self._metric = metric
        self._bars = bars
        # Apart from the weights' stream, so that every method sees the same batches under one seed.
        self._order = torch.Generator().manual_seed(seed)
        self._best = (-math.inf, -math.inf)
        self._best_state: dict[str, Tensor] = {}
        self._lowest_loss = math.inf
        self._last_progress = 0

    def batches(self) -> Iterator[Batch]:
        """One epoch of training batches."""
        return training_batches(self._task, self.graph, *self._train, self.settings, self._order)

    def loss(self, batch: Batch, watch: Callable[[Features], None] | None = None) -> Tensor:
        """The cross-entropy, plus the parts' extra losses. `watch` is shown each state."""
        ctx = self.network.context(batch.graph, self.epoch + 1)
        ctx.watch = watch or ctx.watch
        logits = self.network(ctx)
        loss = _cross_entropy(batch.pick(logits), batch.labels)
        for extra in self.network.extra_losses(logits, ctx):
            loss = loss + extra
        return loss

    def train(self, **overrides: Any) -> None:
        """Optimise the weights that require gradients, validating after every epoch.

        Keywords override `lr`, `weight_decay`, `epochs` or `patience` for this stage. With patience, it stops
        once neither the validation score nor the validation loss has improved for that many epochs.
        """
        settings = replace(self.settings, **overrides)
        backbone = self.network.backbone
        optimizer = backbone.optimizer(self.network.parameter_groups(settings))
        rates = [group["lr"] for group in optimizer.param_groups]
        for epoch in range(1, settings.epochs + 1):
            self.network.train()
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * backbone.schedule(epoch)
            losses = []
            for batch in self.batches():
                optimizer.zero_grad()
                loss = self.loss(batch)
                losses.append(loss.item())
                if not math.isfinite(losses[-1]):
                    raise DivergedError(f"Diverged: the training loss was {losses[-1]} in epoch {self.epoch + 1}.")
                loss.backward()
                optimizer.step()
            self.validate(sum(losses) / len(losses))
            if settings.patience and self.epoch - self._last_progress >= settings.patience:
                break

    def validate(self, train_loss: float = math.nan) -> float:
        """End an epoch and return its validation score. The best state is kept; a lower loss breaks a tie."""
        self.epoch += 1
        logits = self.predict(self._val_batches)
        labels = self._val_labels
        score = metrics.score(self._metric, metrics.predictions(self._metric, logits, labels.dim() == 2), labels)
        loss = _cross_entropy(logits, labels).item()
        for curve, value in zip(self.curves.values(), (train_loss, loss, score), strict=True):
            curve.append(value)
        if math.isfinite(loss) and (score, -loss) > self._best:
            self._best = (score, -loss)
            self._best_state = {name: value.clone() for name, value in self.network.state_dict().items()}
            self.best_epoch = self._last_progress = self.epoch
        if loss < self._lowest_loss:
            self._lowest_loss, self._last_progress = loss, self.epoch
        if self._best[0] < self._bars.get(self.epoch, -math.inf):
            raise PrunedError
        return score

    def restore_best(self) -> None:
        if not self.epoch:
            self.validate()
        if not self.best_epoch:
            raise DivergedError("Diverged: the validation loss was never finite.")
        self.network.load_state_dict(self._best_state)
        self.epoch = self.best_epoch

    @torch.no_grad()
    def predict(self, batches: Sequence[Batch]) -> Tensor:
        """The logits that count in these batches, in evaluation mode."""
        network = self.network.eval()
        return torch.cat([batch.pick(network(network.context(batch.graph, self.epoch))) for batch in batches])


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """Over the classes or, with several labels per item, the mean over those that are not missing."""
    if labels.dim() == 1:
        return F.cross_entropy(logits, labels)
    known = (labels != UNLABELLED).to(logits.dtype)
    return F.binary_cross_entropy_with_logits(logits, labels * known, known, reduction="sum") / known.sum()
