"""Runs the probes on a network. They see each state as it is made, so a large graph's states need not all be kept."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache

import torch
from torch import Tensor

from smoothbench.data import Dataset, Split
from smoothbench.data.cache import remembered
from smoothbench.data.labels import UNLABELLED
from smoothbench.digest import digest
from smoothbench.graph import Features, Graph, SparseMatrix, dense
from smoothbench.graph.randomness import seeded
from smoothbench.model import Context, Probe
from smoothbench.training.batches import Batch, training_batches
from smoothbench.training.spec import NUMERICS_VERSION, Failure
from smoothbench.training.trainer import Trainer

PROBED_NODES = 50_000
"""Of a dataset with more nodes, the probes see a fixed random sample of graphs that has about this many."""
MAX_DENSE_VALUES = 2**28
"""Sparse features that would be larger as a tensor are not probed."""


@dataclass
class Series:
    """One probe's values so far, or why it gives none."""

    probe: Probe
    version: str
    graph: Graph
    values: list[float | None] = field(default_factory=list)
    error: str | None = None


def known_labels(dataset: Dataset, split: Split) -> Tensor:
    """The labels of the training items, and UNLABELLED for all others."""
    return torch.full_like(dataset.labels, UNLABELLED).index_copy_(0, split.train, dataset.labels[split.train])


@torch.no_grad()
def run_probes(
    trainer: Trainer, dataset: Dataset, split: Split, probes: Mapping[type[Probe], str]
) -> tuple[list[Series], Context]:
    """Each probe's series, and the pass that they watched. They see the dataset's own edges, for every method."""
    graph, original, known = trainer.graph, dataset.graph, known_labels(dataset, split)
    keeps_features = graph.features is original.features
    if dataset.task == "graph" and graph.num_nodes > PROBED_NODES:
        sample = _sample(original, torch.arange(graph.num_graphs))
        graph, original, known = graph.select(sample.to(trainer.device)), original.select(sample), known[sample]
    labelled = original
    if any(probe.labelled for probe in probes):
        labelled = original.replace(train_label=known if dataset.task == "node" else original.spread(known))
    found = [Series(probe(), version, labelled if probe.labelled else original) for probe, version in probes.items()]

    of_states = [series for series in found if series.probe.reads == "states"]
    watcher = _Watcher(of_states, graph.features if keeps_features else None)
    ctx = trainer.network.eval().context(graph, max(1, trainer.epoch))
    ctx.watch, ctx.showing = watcher.see, True
    trainer.network(ctx)
    watcher.finish()
    if of_gradients := [series for series in found if series.probe.reads == "gradients"]:
        _probe_gradients(trainer, _gradient_batch(trainer, dataset, split), of_gradients)
    return found, ctx


def _sample(graph: Graph, graphs: Tensor) -> Tensor:
    order = graphs[torch.randperm(len(graphs), generator=torch.Generator().manual_seed(0))]
    return order[: max(1, int((graph.sizes[order].cumsum(0) <= PROBED_NODES).sum()))]


class _Watcher:
    """Hands each state to the probes, on the CPU. `features` are the dataset's own, whose values all fits share."""

    def __init__(self, found: list[Series], features: Features | None) -> None:
        self._found = found
        self._features = features
        self._content = cache(lambda graph: graph.replace(features=graph.features).digest)  # As it is now, if edited.
        self._compares = any(series.probe.defines("compare") for series in found)
        self._keeps_all = any(series.probe.defines("forward") for series in found)
        self._previous: Tensor | None = None
        self._states: list[Features] = []

    def see(self, state: Features) -> None:
        if self._keeps_all:
            self._states.append(state)
        tensor, too_large = cache(lambda: dense(state).cpu()), _is_too_large(state)
        for series in self._found:
            if not series.probe.defines("forward"):
                series.values += [None] if too_large else self._measured(series, tensor, state is self._features)
        self._previous = tensor() if self._compares and not too_large else None

    def _measured(self, series: Series, tensor: Callable[[], Tensor], is_features: bool) -> list[float | None]:
        def measure() -> list[float | None]:
            return numbers([series.probe.compare(tensor(), self._previous, series.graph)])

        with _attempt(series):
            if is_features and not series.values:  # Often far wider than any layer, and the same in every fit.
                return remembered(digest(NUMERICS_VERSION, series.version, self._content(series.graph)), measure)
            return measure()
        return []

    def finish(self) -> None:
        for series in self._found:
            if series.probe.defines("forward"):
                with _attempt(series):
                    series.values = numbers(series.probe([dense(h).cpu() for h in self._states], series.graph))


def _is_too_large(state: Features) -> bool:
    return isinstance(state, SparseMatrix) and math.prod(state.shape) > MAX_DENSE_VALUES


@contextmanager
def _attempt(series: Series) -> Iterator[None]:
    try:
        with seeded(0):  # A probe that samples gives the same value whichever others run.
            yield
    except Exception as error:
        series.error = series.error or Failure.raised(error).message


def _gradient_batch(trainer: Trainer, dataset: Dataset, split: Split) -> Batch:
    """A fixed training batch: a sample of the graphs; or on a node task the whole graph, or one part of it."""
    items = split.train if dataset.task == "node" else _sample(dataset.graph, split.train)
    settings, order = replace(trainer.settings, batch_size=len(items)), torch.Generator().manual_seed(0)
    items, labels = items.to(trainer.device), dataset.labels[items].to(trainer.device)
    return next(training_batches(dataset.task, trainer.graph, items, labels, settings, order))


def _probe_gradients(trainer: Trainer, batch: Batch, found: list[Series]) -> None:
    for series in found:
        with _attempt(series):
            watcher = _Watcher([series], None)
            series.graph = batch.graph.to("cpu")
            for gradient in _gradients(trainer, batch):
                if gradient is None:
                    series.values.append(None)
                else:
                    watcher.see(gradient)
            watcher.finish()


@torch.enable_grad()
def _gradients(trainer: Trainer, batch: Batch) -> list[Tensor | None]:
    """The loss's gradient at each state; None where the loss does not depend on it through autograd."""
    graph = batch.graph
    if not _is_too_large(graph.features):
        graph = graph.replace(features=dense(graph.features).detach().requires_grad_())
    states: list[Features] = []
    loss = trainer.loss(replace(batch, graph=graph), states.append)
    tracked = [h for h in states if isinstance(h, Tensor) and h.requires_grad and loss.requires_grad]
    found = dict(zip(tracked, torch.autograd.grad(loss, tracked, allow_unused=True) if tracked else [], strict=True))
    return [found.get(h) if isinstance(h, Tensor) else None for h in states]


def numbers(values: Iterable[Tensor | float]) -> list[float | None]:
    """The mean of each value, in a form that JSON can hold."""
    means = (value.double().mean().item() if isinstance(value, Tensor) else float(value) for value in values)
    return [mean if math.isfinite(mean) else None for mean in means]
